"""Each client answers "absent" only when a whole filter says so."""

import pytest

from bloomswap._format import Header
from support.clients import RefusedError
from support.conformance import filled, shard
from support.native import Answer, Status, shard_keys
from support.python_client import MEMBERS, create
from support.sample import names


def test_client_and_worker_read_each_others_adds(users, worker, handle):
    users.publish(10, shards=3, capacity=3_000)

    assert handle.add(b"one\0") == Status.OK
    assert handle.add("", "用户😀", *names(11, 1_500)) == Status.OK
    worker.add("users", names(1_501, 1_700))

    members = ["", "用户😀", *names(1, 1_700)]
    assert set(worker.contains("users", [b"one\0", *members])) == {"maybe"}
    assert handle.answers(members) == {Answer.MAYBE}
    assert handle.answers(["one", *names(1_701, 1_900)]) == {Answer.ABSENT}
    assert handle.may_contain("user1", "nobody") == [True, False]
    assert handle.may_contain("user1") + handle.may_contain("nobody") == [True, False]
    assert handle.error == ""


def test_long_batch_keeps_its_order_and_its_duplicates(users, worker, handle):
    users.publish(5_000, shards=2, error_rate=0.2)
    members = names(1, 9_000) + names(4_990, 5_010)

    found = [answer.name.lower() for answer in handle.contains_many(members)]

    assert found == worker.contains("users", members)
    assert handle.contains_many([]) == []
    assert handle.add() == Status.OK


def test_missing_filter_is_unavailable_until_it_is_built(users, handle, redis):
    assert handle.contains("nobody") == Answer.UNAVAILABLE
    assert "users" in handle.error
    assert handle.may_contain("nobody") + handle.may_contain("a", "b") == [True] * 3
    assert handle.add("alice") == handle.add("alice", "bob") == Status.NO_FILTER
    assert redis.dbsize() == 0

    users.publish(10)

    assert handle.contains_many(["user1", "nobody"]) == [Answer.MAYBE, Answer.ABSENT]


def test_flushed_filter_is_unavailable_until_it_is_repaired(users, worker, handle, redis):
    users.publish(100, shards=3)
    assert handle.answers(MEMBERS) == {Answer.MAYBE}

    redis.flushall()
    users.insert(101, 101)

    assert handle.add("user101") == Status.NO_FILTER
    assert handle.answers(names(1, 101)) == {Answer.UNAVAILABLE}
    assert redis.dbsize() == 0
    worker.rebuild("users")
    assert handle.answers(names(1, 101)) == {Answer.MAYBE}


DAMAGE = {
    "cut short": ["SET", "users", Header(128, 7, 0, 1).packed],
    "a native filter": ["SET", "users", bytes(10_000)],
    "upgrade": ["SET", "users", b"BSWP\2" + bytes(999)],
    "WRONGTYPE": ["RENAME", "list", "users"],
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_damaged_filter_is_unavailable_to_old_and_new_clients(connect, redis, reason):
    redis.set("users", Header(1 << 16, 7, 0, 1).packed + bytes(1 << 13) + b"\xa5")
    old = filled(connect())
    redis.rpush("list", "x")

    redis.execute_command(*DAMAGE[reason])

    before = redis.dump("users")
    for handle in (old, connect()):
        assert handle.answers(MEMBERS) == {Answer.UNAVAILABLE}
        assert reason in handle.error
        if reason != "cut short":
            assert handle.add("alice") == Status.ERROR
            assert "alice" not in handle.error
    assert redis.dump("users") == before


@pytest.mark.parametrize("evicted", [0, 2])
def test_evicted_shard_affects_only_its_own_members(connect, redis_server, redis, evicted):
    create(lambda _: redis_server)
    old = filled(connect())
    key = shard_keys("users", 8)[evicted]

    redis.delete(key)

    for handle, added in ((old, names(101, 150)), (connect(), names(151, 200))):
        assert handle.add(*added) == Status.NO_FILTER
        members = MEMBERS + added
        lost = [shard(member, 8) == evicted for member in members]
        expected = [Answer.UNAVAILABLE if is_lost else Answer.MAYBE for is_lost in lost]
        assert handle.contains_many(members) == expected
    assert not redis.exists(key)


def test_new_client_adds_to_the_shards_that_an_eviction_left(users, connect, handle, redis):
    users.publish(100, shards=12, capacity=1_000)
    assert handle.answers(MEMBERS) == {Answer.MAYBE}
    redis.delete(*shard_keys("users", 8))

    assert connect().add(*names(101, 200)) == Status.NO_FILTER

    assert handle.answers(names(101, 200)) == {Answer.MAYBE, Answer.UNAVAILABLE}


def test_add_fails_if_an_error_hides_whether_its_shard_still_counts(connect, redis_server, redis):
    create(lambda _: redis_server)
    handle = filled(connect())
    member = next(member for member in MEMBERS if shard(member, 8) == 7)

    redis.flushall()
    redis.rpush("users", "x")

    assert handle.add(member) == Status.ERROR


def test_empty_key_is_refused(connect):
    with pytest.raises(RefusedError, match="key"):
        connect(key="")
