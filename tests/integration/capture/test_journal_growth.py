"""The journal is taken out of Redis as it fills, however long the scan is."""

import random

import pytest

from support.keys import helper_keys
from support.native import Status
from support.sample import names
from support.wait import wait_for

pytestmark = pytest.mark.needs_redis

HELD = 1 << 20  # entries, past which the worker puts them into the filter that it is building


def push(redis, entries):
    """As so many adds would, but far faster. Waits for the worker to take them."""
    (journal,) = helper_keys(redis, "journal")
    hashes = random.Random(1)
    script = (
        "for at = 1, #ARGV[1], 16 do redis.call('RPUSHX', KEYS[1], ARGV[1]:sub(at, at + 15)) end"
    )
    for done in range(0, entries, 20_000):
        redis.eval(script, 1, journal, hashes.randbytes(16 * min(20_000, entries - done)))
    wait_for(lambda: redis.llen(journal) <= 1, "the journal to be drained")


@pytest.mark.parametrize("without", [[], ["journal_collector"]], ids=["drained", "without"])
@pytest.mark.parametrize("adds", [100_000, pytest.param(400_000, marks=pytest.mark.slow)])
def test_adds_during_a_scan_evict_no_session(users, db, worker, redis, client, adds, without):
    users.publish(10, capacity=500_000, error_rate=0.1)
    gate = users.block_scan_at(1, capacity=500_000, error_rate=0.1, lease="1h")
    sessions = [f"session:{number}" for number in range(1000)]
    for session in sessions:
        redis.set(session, "x" * 100, ex=600)
    rebuild = worker.start_rebuild("users", without=without)
    db.wait_for_blocked_by(gate)
    redis.config_set("maxmemory-policy", "volatile-ttl")
    redis.config_set("maxmemory", redis.info("memory")["used_memory"] + 15 * adds)

    for first in range(0, adds, 1000):
        # A journal that is not drained can evict every session, and then Redis refuses the adds.
        assert client.add_many(names(first, first + 999)) == Status.OK or without
    redis.config_set("maxmemory", 0)
    gate.close()

    assert (redis.exists(*sessions) == 1000) == (not without)
    if not without:
        rebuild.wait().expect(0)
        assert client.holds(names(0, adds - 1)[::101])


@pytest.mark.slow
def test_more_adds_than_the_worker_holds_are_all_kept(users, db, worker, redis, client):
    size = {"capacity": 2 * HELD, "error_rate": 1e-3}
    users.publish(10, **size)
    gate = users.block_scan_at(1, **size)
    rebuild = worker.start_rebuild("users")
    db.wait_for_blocked_by(gate)

    assert client.add("first") == Status.OK
    push(redis, HELD + 1000)
    assert client.add("last") == Status.OK
    gate.close()

    report = rebuild.wait().expect(0).report
    assert report["caught_up"] == pytest.approx(HELD, rel=0.01)
    assert client.holds(["first", "last", *names(1, 10)])


@pytest.mark.slow
@pytest.mark.parametrize("without", [[], ["rows_before_scan"]], ids=["waits", "without"])
def test_second_scan_waits_for_the_adds_that_went_into_the_first(
    users, db, worker, redis, client, without
):
    users.insert(1, 10)
    gate = users.block_scan_at(1, capacity="auto")
    gate.cursor().execute("SELECT pg_advisory_unlock(1)")
    worker.rebuild("users")
    users.insert(11, 5000)  # far more than the last rebuild leads it to expect
    gate.cursor().execute("SELECT pg_advisory_lock(1)")
    rebuild = worker.start_rebuild("users", stop_at=["waiting"], without=without)
    db.wait_for_blocked_by(gate)

    writer = db.begin("INSERT INTO users VALUES (0, 'first')")
    assert client.add("first") == Status.OK
    push(redis, HELD - 1)
    gate.close()
    if without:
        rebuild.wait()
    else:
        rebuild.wait_stopped("waiting")
    writer.commit()

    assert "scanning again" in rebuild.finish().expect(0).stderr
    assert client.holds(["first"]) == (not without)
