"""When a plain `run` rebuilds, and when it leaves a filter alone."""

import pytest

from support.keys import dump_all, set_state
from support.sample import SETTINGS, names
from support.wait import wait_for

YEARLY = {"schedule": "@yearly", "shards": 2}


@pytest.fixture
def fresh(users, worker):
    """A scheduled filter that has just been built, because it never was."""
    users.configure(**YEARLY)
    users.insert(1, 100)
    assert worker.tick()["outcome"] == "rebuilt"
    return users


def test_fresh_filter_is_left_alone_in_silence(fresh, worker, redis):
    before = dump_all(redis)

    assert worker.tick()["outcome"] == "not_due"
    result = worker.run().expect(0)

    assert (result.stdout, result.stderr) == ("", "")
    assert dump_all(redis) == before


def test_filter_that_is_not_due_needs_no_database(fresh, worker, postgres):
    postgres.stop()

    assert worker.tick()["outcome"] == "not_due"


def test_filter_without_a_schedule_is_built_once_and_then_only_on_demand(users, worker, client):
    users.insert(1, 100)
    assert worker.tick()["outcome"] == "rebuilt"
    users.delete(1, 10)

    assert worker.tick()["outcome"] == "not_due"
    assert client.holds(names(1, 100))


def test_filter_is_due_once_its_time_has_passed(users, worker, client):
    users.publish(100, schedule="every 1s")
    users.delete(1, 10)

    wait_for(lambda: worker.tick()["outcome"] == "rebuilt", "the next second")

    assert client.count_maybe(names(1, 10)) == 0


@pytest.mark.parametrize(
    "change", [{"where": "id > 3"}, {"member": "lower(name)"}, {"error_rate": 0.1}], ids=str
)
def test_change_to_what_the_filter_holds_makes_it_due_once(fresh, worker, change):
    fresh.configure(**YEARLY, **change)

    report = worker.tick()

    assert report["outcome"] == "rebuilt"
    assert "settings" in report["reason"]
    assert worker.tick()["outcome"] == "not_due"


def test_change_to_how_it_is_built_does_not(fresh, worker):
    fresh.configure(**YEARLY, timeout="5m", jobs=3)

    assert worker.tick()["outcome"] == "not_due"


@pytest.mark.parametrize("key", ["users", "users:shard:1"])
@pytest.mark.parametrize("damage", ["deleted", "cut short"])
def test_damaged_live_key_makes_the_filter_due(fresh, worker, client, redis, key, damage):
    if damage == "deleted":
        redis.delete(key)
    else:
        redis.set(key, redis.get(key)[:100])

    assert worker.tick()["outcome"] == "rebuilt"
    assert client.holds(names(1, 100))


@pytest.mark.parametrize("schedule", ["@yearly", "none"])
@pytest.mark.needs_redis
def test_restart_that_lost_adds_makes_the_filter_due(fresh, worker, client, redis_server, schedule):
    fresh.configure(**YEARLY | {"schedule": schedule})
    redis_server.client.save()
    fresh.insert(101, 101)
    client.add("user101")
    redis_server.kill()
    redis_server.start()
    assert client.count_maybe(["user1", "user101"]) == 1
    assert worker.status(1)["health"] == "missing"

    report = worker.tick()

    assert report["outcome"] == "rebuilt"
    assert "restart" in report["reason"]
    assert client.holds(names(1, 101))


def test_swap_that_never_settled_makes_even_an_unscheduled_filter_due(users, worker, redis):
    users.publish(100)
    # A journal's swap is settled at once, so no kill can leave this mark behind.
    set_state(redis, unsettled=1)

    assert worker.tick()["outcome"] == "rebuilt"
    assert worker.tick()["outcome"] == "not_due"


def test_filter_that_another_worker_holds_is_busy(users, worker, client):
    users.configure(**YEARLY)
    users.insert(1, 100)
    holder = worker.frozen_at("upload", "users")

    assert worker.rebuild("users", status=4)["outcome"] == "busy"
    assert worker.tick(status=0)["outcome"] == "busy"

    holder.resume().wait().expect(0)
    assert client.holds(names(1, 100))


def test_workers_that_start_together_rebuild_a_due_filter_once(users, worker):
    users.configure(**YEARLY)
    users.insert(1, 100)

    runs = [worker.start("--json") for _ in range(6)]

    outcomes = [run.wait().expect(0).report["outcome"] for run in runs]
    assert outcomes.count("rebuilt") == 1


def test_one_failing_filter_does_not_stop_the_others(users, worker, client):
    users.insert(1, 100)
    broken = SETTINGS | {"where": "1 / (id - 50) > 0"}
    worker.configure({"broken": broken | YEARLY, "users": SETTINGS | YEARLY})

    reports = worker.run("--json").expect(1).reports

    assert (reports["broken"]["outcome"], reports["users"]["outcome"]) == ("failed", "rebuilt")
    assert client.holds(names(1, 100))
