"""The Python clients when servers fall silent and primaries change.

`make test-redis-py` runs this file on each of several versions of redis-py.
"""

import asyncio
import gc
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from redis import VERSION

import bloomswap.asyncio
from bloomswap import AddError, Answer
from bloomswap._format import journal_key
from support.certificates import Authority
from support.cluster import Cluster
from support.endpoint import Endpoint
from support.native import CAPTURE_FLAG_AT
from support.python_client import (
    MEMBERS,
    assert_works,
    create,
    filled,
    only_asyncio,
    slow_on_asyncio,
)
from support.python_servers import README, master_for, one_for_each_shard, owner_of
from support.redis_server import RedisServer
from support.sample import names
from support.sentinel import SentinelGroup
from support.wait import wait_for

LONG_BATCH = names(1, 17_000)  # three pipelines
PROTOCOLS = [{"protocol": 2}, {"protocol": 3}] if VERSION >= (5,) else [{}]


@only_asyncio
def test_unused_cluster_client_outlives_its_only_seed(kind, cluster, network):
    seed = cluster.owner("users")
    near = next(member for member in MEMBERS if owner_of(cluster, member) is seed)
    far = next(member for member in MEMBERS if owner_of(cluster, member) is not seed)
    python = kind.Filter(kind.RedisCluster("127.0.0.1", seed.port, **README), "users")
    assert python.contains(near) is Answer.ABSENT
    network.freeze([seed])

    assert python.contains(far) is Answer.ABSENT
    assert network.waits == []


def connections_of(servers):
    return [c for each in servers for c in each.client.client_list() if c["name"] == "watched"]


@only_asyncio
def test_connections_close_with_each_event_loop(each):
    python = bloomswap.asyncio.Filter(each.connect(client_name="watched"), "users")

    async def add():
        return await python.add_many(MEMBERS) and connections_of(each.servers)

    for _ in range(2):
        assert asyncio.run(add())
        wait_for(lambda: not connections_of(each.servers), "the connections to close")


def test_connections_close_quietly_when_the_client_is_collected(kind, single):
    python = filled(kind, single.connect(client_name="watched"))
    assert connections_of(single.servers)
    gc.collect()

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        del python
        wait_for(lambda: (gc.collect(), not connections_of(single.servers))[1], "them to close")

    assert caught == []


@pytest.mark.parametrize("protocol", PROTOCOLS, ids=str)
def test_protocol_and_decoding_change_no_answer(kind, each, protocol):
    python = filled(kind, each.connect(decode_responses=True, **protocol))

    assert python.last_error is None


@pytest.mark.parametrize(("options", "timeout"), [(README, 1), ({}, 5)], ids=["readme", "defaults"])
@slow_on_asyncio
def test_outage_costs_each_call_one_timeout(kind, each, network, options, timeout):
    python = filled(kind, each.connect(**options))
    network.freeze(each.servers)

    for members in (["nobody"], LONG_BATCH, ["nobody"]):
        assert set(python.contains_many(members)) == {Answer.UNAVAILABLE}
        assert network.waits == [timeout]
        network.waits.clear()
    with pytest.raises(AddError, match="Timeout"):
        python.add_many(MEMBERS)
    assert network.waits == [timeout]

    network.thaw()
    assert_works(python)


@slow_on_asyncio
def test_server_that_refuses_is_dialled_once_a_call(kind, single, network):
    python = filled(kind, single.connect())
    single.servers[0].kill()
    network.connects = 0

    assert set(python.contains_many(LONG_BATCH)) == {Answer.UNAVAILABLE}
    assert network.connects == 1


def test_connection_that_was_closed_while_idle_costs_no_answer(kind, each):
    python = filled(kind, each.connect())

    for server in each.servers:
        server.client.client_kill_filter(_type="normal", skipme=True)

    assert_works(python)


@slow_on_asyncio
def test_silent_node_costs_one_timeout_and_only_its_own_members(kind, cluster, clustered, network):
    python = filled(kind, clustered.connect(**README))
    silent = owner_of(cluster, MEMBERS[0])
    lost = [owner_of(cluster, member) is silent for member in MEMBERS]
    network.freeze([silent])

    for _ in range(2):
        found = python.contains_many(LONG_BATCH + MEMBERS)[-len(MEMBERS) :]
        assert found == [Answer.UNAVAILABLE if is_lost else Answer.MAYBE for is_lost in lost]
        assert network.waits == [1]
        network.waits.clear()


def test_silent_sentinel_costs_one_timeout_and_no_answer(kind, watched, network):
    network.freeze([watched.servers[1]])

    filled(kind, watched.connect(**README))

    assert network.waits == [1]


@slow_on_asyncio
def test_primary_is_kept_while_every_sentinel_is_silent(kind, watched, network):
    python = filled(kind, watched.connect(**README))
    network.freeze(watched.servers[1:])

    wait_for(lambda: assert_works(python) or network.waits, "a Sentinel to be asked again")

    assert network.waits == [1]


def test_client_that_only_reads_follows_the_endpoint(kind):
    with Endpoint() as endpoint:
        create(lambda _: endpoint.old)
        python = filled(kind, kind.Redis.from_url(endpoint.url))

        endpoint.move()
        assert kind.Filter(kind.Redis.from_url(endpoint.new.url), "users").add("late")

        assert python.contains_many(["late", "nobody"]) == [Answer.MAYBE, Answer.ABSENT]

        endpoint.old.client.config_set("replica-read-only", "no")
        astray = kind.Filter(kind.Redis.from_url(endpoint.old.url), "users")
        assert astray.contains("late") is Answer.UNAVAILABLE
        with pytest.raises(AddError, match="replica"):
            astray.add("later")


@pytest.mark.parametrize("crash", [False, True])
@slow_on_asyncio
def test_client_that_only_reads_follows_sentinel(kind, crash):
    with SentinelGroup() as group:
        create(lambda _: group.primary)
        python = filled(kind, master_for(kind, [group.sentinel]))
        group.replica.catch_up(group.primary)

        group.fail_over(crash)
        assert kind.Filter(kind.Redis.from_url(group.primary.url), "users").add("late")

        wait_for(lambda: python.contains("late") is Answer.MAYBE, "the client to move")
        assert python.last_error is None
        assert crash or group.replica.is_primary  # so it moved on Sentinel's word alone


@slow_on_asyncio
def test_client_follows_a_clusters_slots_and_failovers(kind, network):
    with Cluster(replicas=True) as cluster:
        create(cluster.owner)
        python = filled(kind, kind.RedisCluster.from_url(cluster.url, **README))

        migration = cluster.begin_migration("users")
        migration.move("users")
        assert python.add_many(MEMBERS)
        assert_works(python)
        migration.finish()
        assert_works(python)

        primary = cluster.owner("users")
        cluster.replica_of[primary].catch_up(primary)
        cluster.fail_over(primary, crash=False)
        assert_works(python)

        silent = cluster.owner("users")
        network.freeze([silent])
        primary.cluster("FAILOVER", "TAKEOVER")
        running = [node for node in cluster.nodes if node is not silent]
        wait_for(
            lambda: all(port != silent.port for node in running for *_, port in node.slot_map()),
            "the other nodes to hear of the failover",
        )
        assert Answer.ABSENT not in python.contains_many(MEMBERS)
        assert_works(python)
        assert network.waits == [1]


def test_add_waits_for_a_shard_and_its_journal_to_finish_moving(
    kind, cluster, clustered, monkeypatch
):
    python = filled(kind, clustered.connect())
    journal = journal_key(b"users", 0)
    cluster.owner("users").client.rpush(journal, "first")
    cluster.owner("users").client.setrange("users", CAPTURE_FLAG_AT, b"\1")
    migration = cluster.begin_migration("users")
    migration.move("users")

    def finish():
        monkeypatch.undo()
        migration.finish()

    kind.replace_sleep(monkeypatch, finish)
    assert python.add(one_for_each_shard(MEMBERS)[0])

    assert migration.target.client.llen(journal) == 2


def test_documented_acl_and_the_clients_settings_are_enough(kind, tmp_path):
    rules = "~users ~users:shard:* +getrange +bitfield_ro"
    rules += " ~bloomswap:*:journal +eval +setbit +setrange +rpushx +select"
    server = RedisServer()
    authority = Authority(tmp_path / "authority")
    certificate, key, _ = authority.equip(server, "DNS:localhost")
    port, path = server.new_port(), server.directory / "socket"
    server.settings |= {
        "unixsocket": str(path),
        "tls-port": str(port),
        "tls-cert-file": certificate,
        "tls-key-file": key,
        "tls-auth-clients": "no",
    }
    with server:
        create(lambda _: server)
        server.client.swapdb(0, 3)
        server.client.execute_command("ACL SETUSER", "app", "on", ">secret", *rules.split())

        filled(kind, kind.Redis.from_url(f"unix://app:secret@{path}?db=3"))
        trust = {"ssl_ca_certs": str(authority.certificate)}
        python = filled(
            kind, kind.Redis.from_url(f"rediss://app:secret@localhost:{port}/3", **trust)
        )

        server.client.client_kill_filter(_type="normal", skipme=True)
        assert_works(python)


def test_filters_share_connections_but_a_forked_child_does_not(kind, single, redis):
    pool = single.connect().connection_pool
    python = filled(kind, kind.Redis(connection_pool=pool))
    connections = redis.info("stats")["total_connections_received"]

    child = os.fork()
    if child == 0:
        with suppress(BaseException):
            assert_works(python)
            os._exit(0)
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert_works(kind.Filter(kind.Redis(connection_pool=pool), "users"))

    assert redis.info("stats")["total_connections_received"] == connections + 1


def test_blocking_pool_limits_the_connections(kind, single, redis_server, network):
    pool = kind.BlockingConnectionPool.from_url(redis_server.url, max_connections=2)
    python = filled(kind, kind.Redis(connection_pool=pool))
    network.connects = 0

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(assert_works, [python] * 40))

    assert network.connects <= 1
