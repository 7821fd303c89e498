"""Under `monitor`, readers see no false negative, in whatever order the application adds."""

import pytest

from support.any_order import AnyOrder
from support.ids import BY_COLUMN, COLUMNS, BitmapApplication

pytestmark = pytest.mark.needs_redis


@pytest.fixture
def start(db, worker, redis_server):
    def start(**settings):
        db.execute(f"CREATE TABLE members ({COLUMNS}); CREATE INDEX ON members (at)")
        db.insert("members", range(1, 11))
        return AnyOrder(
            db,
            worker,
            lambda: BitmapApplication(redis_server.url, "members"),
            format="bitmap",
            **settings,
        )

    return start


@pytest.mark.parametrize(
    "capture", ["trigger", BY_COLUMN, "reread"], ids=["trigger", "column", "reread"]
)
def test_no_false_negative_beside_any_capture(start, capture):
    start(capture=capture).loses_nothing(rebuilds=5, writes=500, without=())


@pytest.mark.slow
def test_no_false_negative_in_200_rebuilds(start):
    start().loses_nothing(rebuilds=200, writes=100_000)


def test_the_same_traffic_sees_false_negatives_without_the_count(start):
    start().loses_members_without_the_count()
