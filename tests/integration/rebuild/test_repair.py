"""Nothing but a real lack of room keeps a lost filter from being repaired."""

import pytest

from support.cron import SOON
from support.formats import Subject
from support.ids import Ids
from support.keys import helper_keys, set_state
from support.strict_proxy import StrictProxy, hiding

BREAKAGES = {
    "disabled": "ALTER TABLE ids DISABLE TRIGGER ALL; ALTER TABLE ids ENABLE TRIGGER ALL",
    "recreated": "ALTER TABLE ids RENAME TO old; CREATE TABLE ids (LIKE old INCLUDING ALL);"
    "INSERT INTO ids TABLE old",
}


@pytest.fixture(params=BREAKAGES)
def broken(request, db, worker, redis):
    """A filter of 100 ids whose trigger no longer works."""
    ids = Ids(db, worker, redis).create()
    ids.insert(*range(11, 101))
    ids.publish(**SOON)
    db.execute(BREAKAGES[request.param])
    return ids


@pytest.mark.parametrize("add", [False, True], ids=["missing", "made anew"])
def test_lost_filter_is_repaired_without_its_trigger(broken, cron, redis, add):
    redis.flushall()
    if add:
        broken.add(100)

    warnings = cron.run("--quiet").expect(0).stderr

    assert broken.missing() == []
    assert "as under `capture: reread`" in warnings
    assert "bloomswap install ids" in warnings


def test_broken_trigger_stops_only_the_dropping(broken, db, worker, cron):
    broken.plant_stale()
    broken.insert(101)
    report = worker.rebuild("ids", status=1)
    assert ("trigger" in report["error"], report["restored"]) == (True, 1)
    broken.insert(102)
    db.flush_statistics()

    cron.tick(status=1, retry=False)

    assert (broken.missing(), broken.swapped) == ([], False)
    assert worker.status(1)["health"] == "failed"


@pytest.mark.needs_redis
def test_hidden_maxmemory_stops_neither_a_repair_nor_a_small_filter(db, worker, redis_server):
    with StrictProxy(redis_server.port, hiding("maxmemory")) as proxy:
        worker.redis = proxy.url
        subject = Subject("bitmap", db, worker, redis_server.client)
        subject.publish(1_000)
        worker.rebuild("users")
        subject.insert(100_000_000, 100_000_000)
        subject.refused("memory")

        subject.redis.delete("users")

        assert worker.tick()["outcome"] == "rebuilt"
        assert subject.answers(1, 1_000) == {"maybe"}


def test_repair_is_told_even_when_quiet(users, worker, redis):
    users.publish(100)
    redis.delete("users")

    assert "warning: users: repaired the filter" in worker.run("--quiet").expect(0).stderr


def test_failure_of_an_older_worker_does_not_hold_this_one_back(users, db, worker, redis):
    users.publish(100)
    db.execute("ALTER TABLE users RENAME TO away")
    worker.rebuild("users", status=1)
    db.execute("ALTER TABLE away RENAME TO users")
    set_state(redis, failures=20)
    assert worker.tick(status=1)["outcome"] == "not_due"

    # Version 0.2.0 records its failure, and not its version.
    redis.hincrby(*helper_keys(redis, "state"), "failed_ms", 1)

    assert worker.tick()["outcome"] == "rebuilt"
