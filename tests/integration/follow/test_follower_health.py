"""A follower that gets nowhere says so, and one that works is not mistaken for trouble."""

import time
from contextlib import ExitStack

import pytest

from support.cron import SOON
from support.keys import helper_keys, set_state
from support.overlap import OverlappingWriters
from support.wait import wait_for


def test_follower_that_has_cleared_a_bit_is_not_due(followed, worker):
    followed.start()
    followed.delete(7)
    wait_for(lambda: not followed.has(7), "the delete")

    seen = worker.status(0, "members")

    assert (seen["health"], seen["due"]) == ("ok", False)


def test_follow_without_a_daemon_is_not_ok(followed, worker, redis):
    followed.configure(schedule="@yearly")
    worker.run("install").expect(0)

    assert "needs `bloomswap run --daemon`" in worker.run().expect(0).stderr

    set_state(redis, finished_ms=int(1000 * (time.time() - 11)))
    seen = worker.status(1, "members")
    assert seen["health"] == "stalled"
    assert "--daemon" in seen["remedy"]


@pytest.mark.slow
def test_follower_that_finds_no_moment_for_its_fence_says_why(followed, db, worker):
    daemon = followed.start(max_pause="100ms")

    with OverlappingWriters(db, "members", seconds=0.4):
        followed.delete(7)
        wait_for(lambda: "write transactions overlap" in daemon.stderr, "the warning")
        assert worker.status(1, "members")["health"] == "stalled"

    wait_for(lambda: "forgotten again" in daemon.stderr, "the follower to go on")
    assert (followed.has(7), worker.status(0, "members")["health"]) == (False, "ok")
    assert daemon.stderr.count("deleted members linger") == 1


def test_growing_table_without_headroom_is_not_rebuilt_for_each_row(followed, worker):
    followed.insert(101, 2_000)
    daemon = followed.start("native", capacity="auto", headroom=0)

    for member in range(2_001, 2_006):
        followed.insert(member)
        wait_for(lambda m=member: worker.status(0, "members")["rows"] == m, "the insert")

    assert daemon.outcomes("members") == ["rebuilt"]


def test_following_that_fails_each_time_backs_off(followed, db):
    daemon = followed.start()

    for times in range(1, 6):
        followed.wait_until_following(daemon, times)
        db.execute("TRUNCATE members; INSERT INTO members (id) SELECT generate_series(1, 100)")

    daemon.wait_for_outcome("members", "not_due")
    assert "rebuilds keep being called for" in daemon.stdout
    assert daemon.outcomes("members")[:5] == 5 * ["rebuilt"]


def test_filter_that_rolled_back_adds_have_filled_is_rebuilt(followed, worker):
    daemon = followed.start("guava")

    worker.add("members", map(str, range(10_000, 12_000)))

    followed.wait_until_following(daemon, times=2)
    assert "outgrown" in daemon.stderr
    followed.wait_until_equal_to_a_rebuild()


def test_rows_with_no_add_are_named_and_rechecked_while_nothing_follows(
    followed, worker, cron, redis
):
    followed.start(**SOON).kill()
    redis.delete(*helper_keys(redis, "lease"))
    long_ago_ms = int(1000 * (time.time() - 11))
    set_state(redis, finished_ms=long_ago_ms, followed_ms=long_ago_ms)
    followed.insert(101)

    assert "does not add read as absent" in worker.status(1, "members")["error"]
    cron.run()
    assert followed.has(101)


@pytest.mark.parametrize("obstacle", ["open writer", "overlapping writers"])
def test_inserts_reach_the_live_filter_while_a_rebuild_waits(followed, db, worker, redis, obstacle):
    followed.start(max_pause="20ms")
    with ExitStack() as stack:
        if obstacle == "open writer":
            stack.callback(db.begin("INSERT INTO members (id) VALUES (500)").commit)
        else:
            stack.enter_context(OverlappingWriters(db, "members", seconds=0.4))
        rebuild = worker.start_rebuild("members")
        (lease,) = helper_keys(redis, "lease")
        owner = f":{rebuild.pid}".encode()
        wait_for(lambda: (redis.hget(lease, "owner") or b"").endswith(owner), "the handover")

        followed.wait_for_intervals(3)

        assert redis.hget(*helper_keys(redis, "state"), "generation") == b"1"
    rebuild.wait().expect(0)


def test_old_keys_that_are_restored_under_a_follower(followed, redis):
    daemon = followed.start()
    backup = {key: redis.dump(key) for key in [b"members", *helper_keys(redis, "state")]}
    (state,) = helper_keys(redis, "state")
    followed_ms = redis.hget(state, "followed_ms")
    followed.wait_for_intervals(1)
    wait_for(lambda: redis.hget(state, "followed_ms") != followed_ms, "the follower's record")

    with redis.pipeline() as at_once:
        for key, value in backup.items():
            at_once.restore(key, 0, value, replace=True)
        at_once.execute()

    followed.wait_until_following(daemon, times=2)
    assert followed.has(90_000)
