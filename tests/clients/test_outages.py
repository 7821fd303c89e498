"""Each client on its Redis client's default settings, when Redis is down, silent or slow."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from support.clients import Target
from support.conformance import drivers, every_version, filled, frozen, shard, works
from support.native import Answer, Status
from support.proxy import Proxy
from support.python_client import KEYS, MEMBERS, create
from support.sample import names
from support.wait import wait_for

pytestmark = every_version

LONG_BATCH = names(1, 10_000)  # ten pipelines, for the clients with the shortest


def patience(driver):
    """The client's default timeout, and room for a loaded machine. Left to themselves, the Redis
    clients would take from ten seconds to for ever."""
    return (5 if driver.name.startswith("redis-py") else 1) + 4


@contextmanager
def down(servers):
    for server in servers:
        server.client.save()
    for server in servers:
        server.kill()
    try:
        yield
    finally:
        for server in servers:
            server.start()


@pytest.fixture(params=["single", "cluster", "sentinel"])
def deployment(request, redis_server):
    """Where to connect, and the primaries."""
    if request.param == "cluster":
        cluster = request.getfixturevalue("cluster")
        return Target(cluster.url, "cluster"), cluster.nodes
    if request.param == "sentinel":
        group = request.getfixturevalue("group")
        return Target(group.sentinel.url, "sentinel"), [group.primary]
    create(lambda _: redis_server)
    return Target(redis_server.url), [redis_server]


@pytest.mark.parametrize("outage", [down, frozen])
def test_outage_costs_a_call_one_timeout_and_then_passes(driver, deployment, connect, outage):
    target, servers = deployment
    handle = filled(connect(target, timeout=0))
    newcomer = connect(target, timeout=0)

    with ThreadPoolExecutor(6) as threads, outage(servers):
        deadline = time.monotonic() + patience(driver)
        lookups = [
            threads.submit(each.answers, members)
            for each, members in [(handle, ["nobody"]), (handle, LONG_BATCH), (newcomer, ["x"])]
        ]
        adds = [threads.submit(each.add, "late") for each in (handle, newcomer)]
        may = threads.submit(handle.may_contain, "nobody")
        results = [call.result(deadline - time.monotonic()) for call in [*lookups, *adds, may]]

    assert results == [*[{Answer.UNAVAILABLE}] * 3, Status.ERROR, Status.ERROR, [True]]
    assert newcomer.error
    wait_for(lambda: handle.add("late") == Status.OK and works(handle), "the client to come back")
    assert handle.contains("late") == Answer.MAYBE


@pytest.mark.parametrize("outage", [down, frozen])
def test_node_that_fails_takes_only_its_own_members(connect, cluster, outage):
    target = Target(cluster.url, "cluster")
    handle = filled(connect(target, timeout=0))
    failing = cluster.other_than(cluster.owner("users"))
    lost = {number for number, key in enumerate(KEYS) if cluster.owner(key) is failing}
    expected = [Answer.UNAVAILABLE if shard(m, 8) in lost else Answer.MAYBE for m in MEMBERS]
    assert len(set(expected)) == 2

    with outage([failing]), ThreadPoolExecutor(1) as thread:
        add = thread.submit(handle.add, *MEMBERS)
        wait_for(lambda: handle.contains_many(MEMBERS) == expected, "the other nodes' answers")
        assert add.result() == Status.ERROR

    wait_for(lambda: works(handle), "the client to come back")


@drivers("lettuce", "go-redis", "ioredis", "node-redis")
@pytest.mark.parametrize("outage", [down, frozen])
def test_application_can_start_during_an_outage(driver, connect, redis_server, outage):
    create(lambda _: redis_server)

    with outage([redis_server]):
        started = time.monotonic()
        handle = connect(timeout=0, option="unconnected")
        assert handle.contains("nobody") == Answer.UNAVAILABLE
        assert time.monotonic() - started < patience(driver)

    filled(handle)


@drivers("lettuce", "ioredis", "node-redis")
def test_calls_do_not_pile_up_on_a_shared_connection(connect, redis_server, redis):
    """The other clients take a connection for each call, and close it after a timeout."""
    create(lambda _: redis_server)
    handle = filled(connect(timeout=0))
    redis.config_resetstat()

    with frozen([redis_server]), ThreadPoolExecutor(50) as threads:
        started = time.monotonic()
        assert handle.contains("nobody") == Answer.UNAVAILABLE
        assert set(threads.map(handle.contains, ["nobody"] * 200)) == {Answer.UNAVAILABLE}
        timeouts = time.monotonic() - started

    wait_for(lambda: handle.contains("nobody") == Answer.ABSENT, "the client to come back")
    assert redis.info("commandstats")["cmdstat_bitfield_ro"]["calls"] <= timeouts + 10


def test_late_reply_reaches_no_later_call(connect, redis_server):
    create(lambda _: redis_server)
    absent = next(m for m in names(101, 200) if shard(m, 8) == shard(MEMBERS[0], 8))
    with Proxy(redis_server.port) as proxy:
        handle = filled(connect(Target(f"redis://127.0.0.1:{proxy.port}"), timeout=0.5))
        assert handle.contains(absent) in (Answer.ABSENT, Answer.UNAVAILABLE)

        proxy.silence()
        assert handle.contains(absent) == Answer.UNAVAILABLE
        proxy.restore()

        assert handle.contains(MEMBERS[0]) != Answer.ABSENT
        wait_for(lambda: works(handle), "the client to come back")


def test_add_whose_reply_was_lost_can_be_repeated(connect, redis_server):
    create(lambda _: redis_server)
    with Proxy(redis_server.port) as proxy:
        handle = filled(connect(Target(f"redis://127.0.0.1:{proxy.port}"), timeout=0.5))

        proxy.drop_reply_to(b"SETBIT", refuse=True)
        assert handle.add("late") == Status.ERROR
        proxy.restore()

        wait_for(lambda: handle.add("late") == Status.OK, "the add to succeed")
        wait_for(lambda: works(handle) and handle.contains("late") == Answer.MAYBE, "answers")
        assert proxy.dropped_replies == 1


@drivers("go-redis", "go-redis-9.7")
def test_go_call_ends_with_its_context(connect, redis_server):
    create(lambda _: redis_server)
    handle = filled(connect())

    with frozen([redis_server]):
        assert handle.ask("hurry", ["nobody"]) == ["unavailable"]

    assert "context deadline exceeded" in handle.error
