"""The Python client when calls are interrupted, servers fall silent and primaries change.

`make test-redis-py` runs this file on each of several versions of redis-py.
"""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pytest
from redis import BlockingConnectionPool, Redis
from redis.cluster import RedisCluster
from redis.sentinel import Sentinel

from bloomswap import AddError, Answer, Filter
from bloomswap._format import hash_member, journal_key, shard_of
from support import sentinel
from support.certificates import Authority
from support.cluster import Cluster
from support.endpoint import Endpoint
from support.native import CAPTURE_FLAG_AT
from support.network import Network
from support.python_client import KEYS, MEMBERS, assert_works, create, filled
from support.redis_server import RedisServer
from support.sample import names
from support.sentinel import MASTER, SentinelGroup
from support.wait import wait_for

README = {"socket_timeout": 1, "socket_connect_timeout": 1}
LONG_BATCH = names(1, 17_000)  # three pipelines


def one_for_each_shard(members):
    by_shard = {shard_of(hash_member(member), len(KEYS)): member for member in members}
    return [by_shard[shard] for shard in range(len(KEYS))]


def owner_of(cluster, member):
    return cluster.owner(KEYS[shard_of(hash_member(member), len(KEYS))])


def master_for(sentinels, **options):
    return Sentinel([("127.0.0.1", each.port) for each in sentinels], **options).master_for(MASTER)


@pytest.fixture
def network(monkeypatch):
    network = Network(monkeypatch)
    yield network
    network.thaw()


@dataclass
class SetUp:
    servers: list[RedisServer]
    connect: Any  # takes redis-py's options, and returns its client


@pytest.fixture(scope="module")
def shared_cluster():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    create(shared_cluster.owner)
    return shared_cluster


@pytest.fixture
def single(redis_server):
    create(lambda _: redis_server)
    return SetUp([redis_server], lambda **o: Redis("127.0.0.1", redis_server.port, **o))


@pytest.fixture
def watched(single):
    (primary,) = single.servers
    with sentinel.Sentinel(primary) as a, sentinel.Sentinel(primary) as b:
        yield SetUp([primary, a, b], lambda **o: master_for([a, b], **o))


@pytest.fixture
def clustered(cluster):
    return SetUp(cluster.nodes, lambda **o: RedisCluster("127.0.0.1", cluster.nodes[0].port, **o))


@pytest.fixture(params=["single", "watched", "clustered"])
def each(request):
    return request.getfixturevalue(request.param)


def interrupt(network, servers, error, call):
    """A signal handler raises while `call` waits. Each server replies once it is awaited again."""

    def handler(*_):
        network.before_wait = network.thaw
        raise error

    network.freeze(servers)
    network.before_wait = lambda _: signal.raise_signal(signal.SIGUSR1)
    previous = signal.signal(signal.SIGUSR1, handler)
    try:
        with pytest.raises(error):
            call()
    finally:
        signal.signal(signal.SIGUSR1, previous)


class TaskTimeout(Exception):
    pass


@pytest.mark.parametrize("error", [TaskTimeout, SystemExit])
def test_interrupted_lookup_leaves_no_reply_for_the_next(each, network, error):
    python = filled(each.connect(**README))
    absent, present = one_for_each_shard(names(101, 200)), one_for_each_shard(MEMBERS)

    interrupt(network, each.servers, error, lambda: python.contains_many(absent))

    assert python.contains_many(present) == [Answer.MAYBE] * len(KEYS)


def test_applications_interrupted_command_leaves_no_reply_for_a_lookup(single, network):
    client = single.connect(**README)
    python = filled(client)

    interrupt(network, single.servers, SystemExit, lambda: client.get("other"))

    assert_works(python)


@pytest.mark.parametrize(("options", "timeout"), [(README, 1), ({}, 5)], ids=["readme", "defaults"])
def test_outage_costs_each_call_one_timeout(each, network, options, timeout):
    python = filled(each.connect(**options))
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


def test_server_that_refuses_is_dialled_once_a_call(single, network):
    python = filled(single.connect())
    single.servers[0].kill()
    network.connects = 0

    assert set(python.contains_many(LONG_BATCH)) == {Answer.UNAVAILABLE}
    assert network.connects == 1


def test_connection_that_was_closed_while_idle_costs_no_answer(each):
    python = filled(each.connect())

    for server in each.servers:
        server.client.client_kill_filter(_type="normal", skipme=True)

    assert_works(python)


def test_silent_node_costs_one_timeout_and_only_its_own_members(cluster, clustered, network):
    python = filled(clustered.connect(**README))
    silent = owner_of(cluster, MEMBERS[0])
    lost = [owner_of(cluster, member) is silent for member in MEMBERS]
    network.freeze([silent])

    for _ in range(2):
        found = python.contains_many(LONG_BATCH + MEMBERS)[-len(MEMBERS) :]
        assert found == [Answer.UNAVAILABLE if is_lost else Answer.MAYBE for is_lost in lost]
        assert network.waits == [1]
        network.waits.clear()


def test_silent_sentinel_costs_one_timeout_and_no_answer(watched, network):
    network.freeze([watched.servers[1]])

    filled(watched.connect(**README))

    assert network.waits == [1]


def test_primary_is_kept_while_every_sentinel_is_silent(watched, network):
    python = filled(watched.connect(**README))
    network.freeze(watched.servers[1:])

    wait_for(lambda: assert_works(python) or network.waits, "a Sentinel to be asked again")

    assert network.waits == [1]


def test_client_that_only_reads_follows_the_endpoint():
    with Endpoint() as endpoint:
        create(lambda _: endpoint.old)
        python = filled(Redis.from_url(endpoint.url))

        endpoint.move()
        assert Filter(endpoint.new.client, "users").add("late")

        assert python.contains_many(["late", "nobody"]) == [Answer.MAYBE, Answer.ABSENT]

        endpoint.old.client.config_set("replica-read-only", "no")
        astray = Filter(endpoint.old.client, "users")
        assert astray.contains("late") is Answer.UNAVAILABLE
        with pytest.raises(AddError, match="replica"):
            astray.add("later")


@pytest.mark.parametrize("crash", [False, True])
def test_client_that_only_reads_follows_sentinel(crash):
    with SentinelGroup() as group:
        create(lambda _: group.primary)
        python = filled(master_for([group.sentinel]))
        group.replica.catch_up(group.primary)

        group.fail_over(crash)
        assert Filter(group.primary.client, "users").add("late")

        wait_for(lambda: python.contains("late") is Answer.MAYBE, "the client to move")
        assert python.last_error is None
        assert crash or group.replica.is_primary  # so it moved on Sentinel's word alone


def test_client_follows_a_clusters_slots_and_failovers(network):
    with Cluster(replicas=True) as cluster:
        create(cluster.owner)
        python = filled(RedisCluster.from_url(cluster.url, **README))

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


def test_add_waits_for_a_shard_and_its_journal_to_finish_moving(cluster, clustered, monkeypatch):
    python = filled(clustered.connect())
    journal = journal_key(b"users", 0)
    cluster.owner("users").client.rpush(journal, "first")
    cluster.owner("users").client.setrange("users", CAPTURE_FLAG_AT, b"\1")
    migration = cluster.begin_migration("users")
    migration.move("users")

    def finish(_):
        monkeypatch.undo()
        migration.finish()

    monkeypatch.setattr(time, "sleep", finish)
    assert python.add(one_for_each_shard(MEMBERS)[0])

    assert migration.target.client.llen(journal) == 2


def test_documented_acl_and_the_clients_settings_are_enough(tmp_path):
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

        filled(Redis.from_url(f"unix://app:secret@{path}?db=3"))
        trust = {"ssl_ca_certs": str(authority.certificate)}
        filled(Redis.from_url(f"rediss://app:secret@localhost:{port}/3", **trust))


def test_filters_share_connections_but_a_forked_child_does_not(single, redis):
    pool = single.connect().connection_pool
    python = filled(Redis(connection_pool=pool))
    connections = redis.info("stats")["total_connections_received"]

    child = os.fork()
    if child == 0:
        with suppress(BaseException):
            assert_works(python)
            os._exit(0)
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert_works(Filter(Redis(connection_pool=pool), "users"))

    assert redis.info("stats")["total_connections_received"] == connections + 1


def test_blocking_pool_limits_the_connections(single, redis_server, network):
    pool = BlockingConnectionPool.from_url(redis_server.url, max_connections=2)
    python = filled(Redis(connection_pool=pool))
    network.connects = 0

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(assert_works, [python] * 40))

    assert network.connects <= 1
