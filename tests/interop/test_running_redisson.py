"""A Redisson application that knows nothing of bloomswap stays up while its filter is rebuilt."""

import pytest

from support.any_order import AnyOrder
from support.java import JavaError
from support.traffic import Order, Traffic

SETTINGS = {"table": "members", "member": "id", "format": "redisson", "codec": "kryo5"}
# Nearly every "maybe" is a member, so that a loss cannot hide behind a false positive.
ERROR_RATE = 1e-4
FIRST_TWO_ORDERS = 4 * (Order.ADD_AFTER_COMMIT, Order.ADD_BEFORE_COMMIT)


@pytest.fixture
def start(java, db, redis_server):
    """Starts an application whose filter holds the Longs from -rows to -1."""

    def start(rows, capacity):
        db.execute(f"CREATE TABLE members AS SELECT generate_series({-rows}, -1)::bigint AS id")
        size = {"capacity": capacity, "error_rate": ERROR_RATE}
        application = java.redisson(redis_server.port, "members", "Long", **size)
        application.add(*range(-rows, 0))
        return application

    return start


def install(worker):
    # On a loaded machine the usual max_pause would end the fence, and fail the rebuild.
    worker.configure({"members": SETTINGS | {"capture": "trigger", "max_pause": "5s"}})
    worker.run("install").expect(0)


def test_deleted_members_vanish_and_the_rest_stay_over_20_rebuilds(start, db, worker):
    application = start(rows=1000, capacity=200_000)
    install(worker)

    with Traffic(db, lambda: application, writers=FIRST_TWO_ORDERS[:2]) as traffic:
        for first in range(-1000, -600, 20):
            deleted = range(first, first + 20)
            db.execute("DELETE FROM members WHERE id <= %s", [deleted[-1]])
            assert all(application.contains(deleted))
            traffic.wait_for_writes(5)
            worker.rebuild("members")
            traffic.sweep()
            assert set(application.contains(deleted)) == {False}

    assert traffic.tally.false_negatives == set()
    assert traffic.tally.unavailable == 0
    assert all(application.contains(range(-600, 0)))


def rebuild_under_writers(application, db, worker, rebuilds, writes):
    """Stops early if a member is lost."""
    reports = []
    with Traffic(db, lambda: application, writers=FIRST_TWO_ORDERS) as traffic:
        while not traffic.tally.false_negatives and (
            len(reports) < rebuilds or len(traffic.members) < writes
        ):
            traffic.wait_for_writes(8)
            reports.append(worker.rebuild("members"))
            traffic.sweep()
    print(traffic.tally, f"rebuilds={len(reports)}")
    return traffic.tally, reports


@pytest.mark.parametrize(
    ("rebuilds", "writes"), [(20, 2000), pytest.param(200, 100_000, marks=pytest.mark.slow)]
)
def test_trigger_capture_loses_nothing_under_8_writers(start, db, worker, rebuilds, writes):
    application = start(rows=1000, capacity=4 * writes + 100_000)
    install(worker)

    tally, reports = rebuild_under_writers(application, db, worker, rebuilds, writes)

    assert tally.false_negatives == set()
    assert tally.unavailable == 0
    assert all(tally.written[order] > writes / 10 for order in FIRST_TWO_ORDERS)
    assert sum(report["caught_up"] for report in reports) > 0


def test_the_same_writers_lose_members_without_capture(start, db, worker):
    application = start(rows=1000, capacity=500_000)
    worker.configure({"members": SETTINGS | {"capture": "none"}})

    tally, _ = rebuild_under_writers(application, db, worker, rebuilds=200, writes=0)

    assert tally.false_negatives


@pytest.fixture
def monitored(start, db, worker):
    application = start(rows=1000, capacity=500_000)
    return AnyOrder(db, worker, lambda: application, format="redisson", codec="kryo5")


@pytest.mark.parametrize(
    ("rebuilds", "writes"), [(10, 1000), pytest.param(200, 100_000, marks=pytest.mark.slow)]
)
def test_monitor_loses_nothing_in_any_order(monitored, rebuilds, writes):
    monitored.loses_nothing(rebuilds, writes)


def test_the_same_writers_lose_members_without_the_count(monitored):
    monitored.loses_members_without_the_count()


def test_the_wrong_codec_is_refused_and_the_right_one_named(start, worker, redis):
    application = start(rows=1000, capacity=10_000)
    before = redis.get("members")
    worker.configure({"members": SETTINGS | {"codec": "string", "capture": "none"}})

    assert "kryo5" in worker.run("run", "--rebuild", "members").expect(3).stderr
    assert redis.get("members") == before

    worker.rebuild("members", "--allow", "encoding")
    assert set(application.contains(range(-100, 0))) == {False}


def test_a_resize_is_refused_because_it_breaks_the_application(start, worker):
    application = start(rows=1000, capacity=10_000)
    worker.configure({"members": SETTINGS | {"capacity": 20_000, "capture": "none"}})

    assert "resize" in worker.run("run", "--rebuild", "members").expect(3).stderr
    assert all(application.contains(range(-100, 0)))

    worker.rebuild("members", "--allow", "resize")
    assert set(application.contains(range(-100, 0))) == {False}
    with pytest.raises(JavaError, match="config has been changed"):
        application.add(1)


def test_the_application_and_the_command_line_read_each_others_adds(start, worker):
    application = start(rows=10, capacity=1000)
    worker.configure({"members": SETTINGS | {"type": "Long", "capture": "none"}})
    worker.rebuild("members")

    application.add(1)
    worker.add("members", ["2"])

    assert worker.contains("members", ["1", "2", "3"]) == ["maybe", "maybe", "absent"]
    assert application.contains([1, 2, 3]) == [True, True, False]


def test_daemon_repairs_a_flushed_filter_in_the_size_that_the_client_holds(
    start, db, worker, redis
):
    application = start(rows=1000, capacity=200_000)
    worker.configure({"members": SETTINGS | {"capture": "reread", "grace": "1s"}})
    worker.rebuild("members")
    daemon = worker.start("--json", "--daemon")
    daemon.wait_for_outcome("members", "not_due")

    redis.flushall()
    with pytest.raises(JavaError):
        application.add(1)
    daemon.wait_for_outcome("members", "rebuilt")

    assert all(application.contains(range(-1000, 0)))
