"""Whatever may have hidden an add from the monitor ends the rebuild, with no swap."""

import threading

import pytest

from support.cluster import Cluster
from support.ids import Ids
from support.keys import transient_keys
from support.proxy import Proxy
from support.redis_server import RedisServer
from support.sentinel import SentinelGroup

pytestmark = pytest.mark.needs_redis

# Soon after it opens, and when only the swap's script can still notice anything.
STOPS = ["monitoring", "swap_script"]
IMPATIENT = {"timeout": "2s"}


def publish(db, worker, redis):
    ids = Ids(db, worker, redis, monitor=True).create().publish()
    ids.plant_stale()
    return ids


def fails_with_no_swap(rebuild, redis):
    """Returns the error."""
    report = rebuild.finish().expect(1).report
    assert redis.getbit("ids", 0) == 1
    assert "did not settle" not in report["error"]
    assert report["monitor_ms"] > 0
    assert transient_keys(redis) == []
    return report["error"]


@pytest.mark.parametrize("stop", STOPS)
def test_dropped_monitor(db, worker, redis, stop):
    ids = publish(db, worker, redis)
    rebuild = worker.frozen_at(stop, "ids")

    assert redis.client_kill_filter(_type="pubsub") == 1

    assert "the monitor was lost" in fails_with_no_swap(rebuild, redis)
    worker.rebuild("ids")
    assert ids.swapped


@pytest.mark.parametrize("stop", STOPS)
def test_reset_statistics_even_if_the_count_comes_back(db, worker, redis, stop):
    redis.config_resetstat()  # to repeat the adds of earlier tests would overflow the monitor
    ids = publish(db, worker, redis)
    rebuild = worker.frozen_at(stop, "ids")
    calls = redis.info("commandstats")["cmdstat_setbit"]["calls"]

    redis.config_resetstat()
    unseen = redis.pipeline(transaction=False)
    for _ in range(calls):
        unseen.setbit("ids", 11, 1)
    unseen.execute()

    assert "RESETSTAT" in fails_with_no_swap(rebuild, redis)
    assert ids.absent([11]) == []


@pytest.mark.parametrize(
    "command",
    [
        "SETRANGE ids 5 secret",
        "APPEND ids secret",
        "BITFIELD ids SET u8 40 255",
        "BITFIELD ids INCRBY u1 40 1",
        "BITOP OR ids ids secret",
        "COPY secret ids REPLACE",
    ],
)
def test_write_that_is_no_plain_add(db, worker, redis, command):
    publish(db, worker, redis)
    redis.setbit("secret", 0, 1)
    rebuild = worker.frozen_at("monitoring", "ids")

    redis.execute_command(*command.split())

    error = fails_with_no_swap(rebuild, redis)
    assert f"a client ran {command.split()[0]} on the key" in error
    assert "secret" not in rebuild.stdout + rebuild.stderr


def test_commands_that_only_read_or_name_the_key_raise_no_doubt(db, worker, redis):
    publish(db, worker, redis)
    rebuild = worker.frozen_at("monitoring", "ids")

    publish_command = "PUBLISH" if redis.info()["redis_version"].startswith("6.") else "SPUBLISH"
    commands = ["BITOP AND tmp ids other", "COPY ids backup", "MSET x ids"]
    for command in [*commands, f"{publish_command} ids x"]:
        redis.execute_command(*command.split())

    rebuild.finish().expect(0)


@pytest.mark.parametrize("stop", STOPS)
def test_sentinel_failover(db, worker, stop):
    with SentinelGroup() as group:
        worker.redis = group.config | IMPATIENT
        publish(db, worker, group.primary.client)
        rebuild = worker.frozen_at(stop, "ids")
        group.replica.catch_up(group.primary)

        group.fail_over(crash=False)
        group.demote()

        assert "monitor" in fails_with_no_swap(rebuild, group.primary.client)


def test_failover_there_and_back(db, worker):
    """The add changes no bit, so it need not reach the monitored node."""
    with RedisServer() as first, RedisServer() as second:
        second.follow(first)
        worker.redis = first.url
        publish(db, worker, first.client)
        rebuild = worker.frozen_at("swap_script", "ids")
        second.catch_up(first)

        second.promote()
        first.follow(second)
        second.client.setbit("ids", 0, 1)
        first.promote()

        assert "monitor" in fails_with_no_swap(rebuild, first.client)


@pytest.mark.parametrize("stop", STOPS)
def test_slot_that_moves(db, worker, stop):
    with Cluster() as cluster:
        worker.redis = {"url": cluster.url} | IMPATIENT
        publish(db, worker, cluster.owner("ids").client)
        rebuild = worker.frozen_at(stop, "ids")

        cluster.begin_migration("ids").finish()

        assert "the slot has moved" in fails_with_no_swap(rebuild, cluster.owner("ids").client)


@pytest.mark.slow
def test_adds_that_never_pause(db, worker, redis, redis_server):
    done = threading.Event()

    def add_to_another_key():
        while not done.is_set():
            redis.setbit("visits", 1, 1)

    adder = threading.Thread(target=add_to_another_key)
    with Proxy(redis_server.port) as proxy:
        worker.redis = f"redis://127.0.0.1:{proxy.port}"
        publish(db, worker, redis)
        redis.config_resetstat()
        rebuild = worker.frozen_at("swap", "ids")
        proxy.delay = 0.4
        adder.start()
        try:
            error = fails_with_no_swap(rebuild, redis)
        finally:
            done.set()
            adder.join()

    assert "never paused" in error
    assert redis.info("commandstats")["cmdstat_monitor"]["calls"] == 3
