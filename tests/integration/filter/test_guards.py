"""Each guard leaves the live key as it was, exits 3, and names the --allow that lifts it."""

import pytest

from support.keys import transient_keys
from support.native import shard_content
from support.sample import names

MB = 1 << 20


@pytest.fixture
def assert_refused(worker, redis):
    def assert_refused(guard, *args):
        report = worker.rebuild("users", *args, status=3)
        assert (report["outcome"], report["guard"]) == ("refused", guard)
        assert f"--allow {guard}" in report["remedy"]
        assert transient_keys(redis) == []

    return assert_refused


def test_empty_source_does_not_replace_a_filter_with_members(users, worker, client, assert_refused):
    users.publish(100)
    users.delete(1, 100)

    assert_refused("empty")
    assert client.holds(names(1, 100))

    assert worker.rebuild("users", "--allow", "empty", "--allow", "shrink")["rows"] == 0
    assert client.count_maybe(names(1, 100)) == 0


def test_empty_source_may_start_and_stay_empty(users, worker, client):
    assert worker.rebuild("users")["rows"] == 0
    assert worker.rebuild("users")["rows"] == 0
    assert client.count_maybe(names(1, 100)) == 0


def test_empty_guard_sees_members_that_only_the_application_added(
    users, worker, client, assert_refused
):
    worker.rebuild("users")
    client.add_many(names(1, 11))

    assert_refused("empty")
    assert client.holds(names(1, 11))


@pytest.mark.parametrize(("before", "after"), [(5, 2), (1, 0), (12, 2), (10, 0)])
def test_ten_members_or_fewer_may_always_be_dropped(users, worker, client, before, after):
    users.publish(before)
    users.delete(after + 1, before)

    assert worker.rebuild("users")["rows"] == after
    assert client.count_maybe(names(1, before)) == after


def test_eleven_may_not(users, assert_refused):
    users.publish(13)
    users.delete(3, 13)

    assert_refused("shrink")


@pytest.mark.parametrize("last_try", [9_600, 7_000], ids=["nearly whole", "no longer climbing"])
def test_retry_does_not_publish_a_table_that_is_still_being_loaded(
    users, db, worker, cron, client, last_try
):
    users.publish(10_000)
    db.execute("TRUNCATE users")
    users.insert(1, 1_000)
    worker.rebuild("users", status=3)
    for first, last in ((1_001, 5_500), (5_501, 7_000)):
        users.insert(first, last)
        assert f"climbed from {first - 1:,} rows" in cron.tick(status=3)["error"]
    assert client.holds(names(1, 10_000))

    users.insert(7_001, last_try)

    assert cron.tick()["rows"] == last_try


def test_set_that_shrank_by_more_than_half_is_refused(users, worker, client, redis, assert_refused):
    users.publish(1_000)
    before = shard_content(redis, "users")
    users.delete(1, 501)

    assert_refused("shrink")
    assert_refused("shrink", "--allow", "empty")
    assert shard_content(redis, "users") == before

    worker.rebuild("users", "--allow", "shrink")
    assert client.count_maybe(names(1, 501)) == 0
    assert worker.rebuild("users")["rows"] == 499


def test_max_shrink_sets_the_limit(users, worker, assert_refused):
    users.publish(1_000, max_shrink="10%")

    users.delete(1, 100)
    assert worker.rebuild("users")["rows"] == 900

    users.delete(101, 191)
    assert_refused("shrink")


def test_allow_in_the_config_lifts_a_guard(users, worker):
    users.publish(1_000, allow=["shrink"])
    users.delete(1, 990)

    assert worker.rebuild("users")["rows"] == 10


@pytest.mark.parametrize("key", ["users", "users:shard:1"])
@pytest.mark.parametrize(
    "command",
    [["SET", "someone's session"], ["SET", "BSWP" + "?" * 100], ["HSET", "name", "alice"]],
    ids=["string", "lookalike", "hash"],
)
def test_foreign_value_is_not_overwritten(
    users, worker, client, redis, assert_refused, key, command
):
    users.configure(shards=2)
    users.insert(1, 100)
    redis.execute_command(command[0], key, *command[1:])
    before = redis.dump(key)

    assert_refused("overwrite")
    assert redis.dump(key) == before

    worker.rebuild("users", "--allow", "overwrite")
    assert client.holds(names(1, 100))


@pytest.mark.needs_redis
def test_shadow_that_would_not_fit_in_redis_is_refused(
    users, worker, client, redis, assert_refused
):
    users.publish(100)
    # Cache entries expire before any helper key, so this policy evicts them first.
    for entry in range(200):
        redis.set(f"cache:{entry}", bytes(100_000), ex=90)
    redis.config_set("maxmemory-policy", "volatile-ttl")
    redis.config_set("maxmemory", redis.info("memory")["used_memory"] + 2 * MB)
    users.configure(capacity=1_000_000)

    assert_refused("memory")
    assert len(redis.keys("cache:*")) == 200
    assert client.holds(names(1, 100))

    assert worker.rebuild("users", "--allow", "memory")["bytes"] > 5 * MB
    assert len(redis.keys("cache:*")) < 200
    assert client.holds(names(1, 100))


@pytest.mark.needs_redis
def test_shadow_that_fits_under_maxmemory_is_published(users, redis):
    redis.config_set("maxmemory", redis.info("memory")["used_memory"] + 50 * MB)

    assert users.publish(100, capacity=1_000_000)["bytes"] > 5 * MB


def test_foreign_value_that_appears_after_the_guard_is_not_overwritten(users, worker, redis):
    users.insert(1, 100)
    rebuild = worker.frozen_at("capture", "users")

    redis.set("users", "someone's session")
    rebuild.resume().wait().expect(1)

    assert redis.get("users") == b"someone's session"


def test_unattended_run_says_that_a_guard_was_lifted(users, worker, redis):
    users.configure(schedule="@yearly", allow=["overwrite"])
    users.insert(1, 100)
    redis.set("users", "someone's session")

    assert "guard overwrite is lifted" in worker.run().expect(0).stderr


def test_timeout_while_the_rows_are_counted_names_the_phase(users, db, worker):
    users.configure(timeout="1s")
    db.begin("LOCK users")

    assert "in the plan phase" in worker.rebuild("users", status=1)["error"]
