"""What is particular to libbloomswap. tests/clients has what every client must do."""

import os

from support.cluster import Cluster
from support.native import Answer, Client
from support.sample import names


def test_error_is_that_of_the_latest_call(users, client):
    assert client.contains("user1") == Answer.UNAVAILABLE
    assert client.error

    users.publish(10)

    assert client.contains("user1") == Answer.MAYBE
    assert client.error == ""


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
