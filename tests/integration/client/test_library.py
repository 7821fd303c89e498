"""libbloomswap answers "absent" only when a whole filter says so."""

import os

import pytest

from support.cluster import Cluster
from support.native import Answer, Client, Status, shard_keys
from support.sample import names


def test_missing_filter_is_unavailable_and_an_add_creates_nothing(client, redis):
    assert client.contains("alice") == Answer.UNAVAILABLE
    assert client.error
    assert client.add("alice") == Status.NO_FILTER
    assert client.add_many(["alice", "bob"]) == Status.NO_FILTER
    assert redis.dbsize() == 0


def test_client_opened_before_the_first_build_finds_the_filter(users, client):
    assert client.contains("user1") == Answer.UNAVAILABLE

    users.publish(10)

    assert [client.contains("user1"), client.contains("nobody")] == [Answer.MAYBE, Answer.ABSENT]
    assert client.error == ""


def test_library_and_program_read_each_others_adds(users, worker, client):
    users.publish(10, shards=3, capacity=1_000)

    assert client.add(b"one\0") == Status.OK
    assert client.add_many(names(11, 200)) == Status.OK
    worker.add("users", names(201, 400))

    assert set(worker.contains("users", [b"one\0", *names(1, 400)])) == {"maybe"}
    assert client.contains_many(["user400", "one", "user1"]) == [1, 0, 1]


DAMAGE = {
    "evicted": lambda redis: redis.delete("users"),
    "cut short": lambda redis: redis.set("users", redis.get("users")[:64]),
    "another string": lambda redis: redis.set("users", bytes(10_000)),
    "another type": lambda redis: (redis.delete("users"), redis.rpush("users", "x")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_filter_is_unavailable_to_old_and_new_clients(
    users, client, redis_server, redis, damage
):
    users.publish(100)
    assert client.holds(names(1, 100))

    DAMAGE[damage](redis)

    with Client(redis_server.url, "users") as newcomer:
        for each in (client, newcomer):
            assert set(each.contains_many(names(1, 100))) == {Answer.UNAVAILABLE}


@pytest.mark.parametrize("damage", ["evicted", "another string", "another type"])
def test_add_does_not_write_to_what_is_not_a_filter(users, client, redis, damage):
    users.publish(100)
    assert client.add("user1") == Status.OK
    DAMAGE[damage](redis)
    before = redis.dump("users")

    assert client.add("alice") != Status.OK
    assert redis.dump("users") == before


def test_evicted_shard_makes_only_its_own_members_unavailable(users, client, redis):
    users.publish(300, shards=3)

    redis.delete("users:shard:2")

    answers = client.contains_many(names(1, 300))
    assert Answer.ABSENT not in answers
    assert 60 < answers.count(Answer.UNAVAILABLE) < 140


def test_client_rides_out_an_outage(users, client, redis_server):
    users.publish(100)
    assert client.add("user1") == Status.OK
    redis_server.client.save()

    redis_server.stop()
    assert client.contains("nobody") == Answer.UNAVAILABLE
    assert client.add("alice") == Status.ERROR

    redis_server.start()
    assert client.add("alice") == Status.OK
    assert client.contains_many(["alice", "nobody"]) == [Answer.MAYBE, Answer.ABSENT]


def test_client_follows_a_filter_that_was_rebuilt_with_other_shards(users, worker, client, redis):
    users.publish(300, shards=4)
    assert client.holds(names(1, 300))

    redis.flushall()
    users.configure(shards=2)
    worker.rebuild("users")

    assert client.holds(names(1, 300))


def test_new_client_adds_to_the_shards_that_an_eviction_left(users, client, redis_server, redis):
    users.publish(100, shards=12)
    assert client.holds(names(1, 100))
    redis.delete(*shard_keys("users", 8))

    with Client(redis_server.url, "users") as newcomer:
        assert newcomer.add_many(names(101, 200)) == Status.NO_FILTER

    assert set(client.contains_many(names(101, 200))) == {Answer.MAYBE, Answer.UNAVAILABLE}


def test_forked_child_opens_its_own_connection_and_leaves_its_parents(users, client, redis):
    users.publish(100)
    assert client.holds(names(1, 100))
    connections = redis.info("stats")["total_connections_received"]

    child = os.fork()
    if child == 0:
        try:
            os._exit(client.contains_many(["nobody", "user1"]) != [Answer.ABSENT, Answer.MAYBE])
        finally:
            os._exit(2)

    assert os.waitpid(child, 0)[1] == 0
    assert client.contains("user1") == Answer.MAYBE
    assert redis.info("stats")["total_connections_received"] == connections + 1


def test_long_batch_tries_a_failed_node_no_more_often_than_a_short_one(users, worker):
    with Cluster() as cluster:
        worker.redis = cluster.url
        users.publish(100, shards=8)
        failing = cluster.other_than(cluster.owner("users"))
        with Client(cluster.owner("users").url, "users") as client:
            assert client.holds(names(1, 100))
            failing.client.config_set("maxclients", 1)
            failing.client.client_kill_filter(_type="normal", skipme=True)

            def tries(count):
                failing.client.config_resetstat()
                assert set(client.contains_many(names(1, count))) == set(Answer)
                return failing.client.info("stats")["rejected_connections"]

            assert tries(50_000) <= tries(1_000)
