"""When no fence can succeed, the run says why, and `max_pause: 0s` is the way out."""

import re

import pytest

from support.ids import Ids
from support.overlap import OverlappingWriters
from support.proxy import Proxy


@pytest.fixture
def ids(db, worker, redis):
    ids = Ids(db, worker, redis).create().publish()
    ids.plant_stale()
    return ids


def test_failure_says_how_many_writers_overlap_and_for_how_long(ids, db, worker):
    ids.configure(max_pause="200ms", max_wait="1s")
    rebuild = worker.frozen_at("swap", "ids")

    with OverlappingWriters(db, "ids", seconds=0.6):
        error = rebuild.resume().wait().expect(1).report["error"]

    assert re.search(r"overlap: [45] were open at once, for (over )?\d+ ms more", error), error
    assert not ids.swapped


def test_failure_names_a_single_transaction_that_stays_open(ids, worker):
    ids.configure(max_pause="40ms", max_wait="200ms")
    rebuild = worker.frozen_at("swap", "ids")
    writer = ids.begin_insert(100)

    error = rebuild.resume().wait().expect(1).report["error"]

    assert f"process {writer.get_backend_pid()} stays open" in error


def test_failure_blames_a_long_round_trip(ids, db, worker):
    with Proxy(db.server.port) as proxy:
        worker.postgres = db.url.replace(f":{proxy.target}/", f":{proxy.port}/")
        ids.configure(max_pause="40ms", max_wait="200ms")
        rebuild = worker.frozen_at("swap", "ids")
        proxy.delay = 0.07

        error = rebuild.resume().wait().expect(1).report["error"]

    assert "a round trip to PostgreSQL and Redis takes" in error


def test_failure_blames_another_worker_on_the_same_trigger(ids, worker):
    worker.frozen_at("upload", "ids")
    ids.configure(key="elsewhere", max_wait="200ms")

    report = worker.rebuild("ids", status=1)

    assert "another worker has used this filter's trigger" in report["error"]


def test_without_a_pause_the_busy_table_is_rebuilt_and_nothing_is_missing(ids, db, worker):
    ids.configure(max_pause="0s")
    worker.run("install").expect(0)

    with OverlappingWriters(db, "ids"):
        rebuild = worker.frozen_at("swap_script", "ids")
        ids.insert(100)  # which a fence would hold
        ids.add(100)
        report = rebuild.finish().expect(0).report

    assert report["pause_ms"] == 0
    assert ids.swapped
    assert ids.absent([100, *range(100_000, 100_004)]) == []


def test_lost_filter_waits_for_no_fence(ids, db, worker, redis):
    ids.configure(max_pause="100ms", max_wait="20s", schedule="@yearly")
    redis.delete("ids")

    with OverlappingWriters(db, "ids", count=30, seconds=0.6):
        report = worker.tick()
        assert ids.absent(range(1, 11)) == []

    assert (report["outcome"], report["pause_ms"]) == ("rebuilt", 0)
