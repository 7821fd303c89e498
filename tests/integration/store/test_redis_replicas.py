"""Uploads keep pace with Redis's replicas."""

import signal

import pytest

from support.native import Client
from support.redis_server import RedisServer
from support.sample import names
from support.wait import wait_for

MB = 1 << 20


@pytest.fixture
def pair(worker):
    """A primary, and a replica that it drops as soon as that one is 8 MB behind."""
    with RedisServer() as primary, RedisServer() as replica:
        primary.client.config_set("client-output-buffer-limit", "replica 8mb 0 0")
        replica.follow(primary)
        worker.redis = primary.url
        yield primary, replica


def syncs(primary):
    stats = primary.client.info("stats")
    return stats["sync_full"] + stats["sync_partial_ok"]


@pytest.mark.slow
@pytest.mark.parametrize("shards", [1, "auto"])
def test_large_filter_reaches_a_slow_replica_with_no_disconnect(pair, users, worker, shards):
    primary, replica = pair
    users.insert(1, 200_000)
    users.configure(capacity=57_000_000, error_rate=0.01, shards=shards)
    rebuild = worker.frozen_at("upload", "users")

    # On loopback a running replica is as fast as its primary, and would need no pacing.
    replica.process.send_signal(signal.SIGSTOP)
    rebuild.resume()

    def waits():
        return primary.client.info("commandstats").get("cmdstat_wait", {}).get("calls", 0)

    wait_for(lambda: waits() >= 5 or not rebuild.running, "the worker to wait for the replica")
    replica.process.send_signal(signal.SIGCONT)

    assert rebuild.wait().expect(0).report["bytes"] >= 64 * MB
    replica.catch_up(primary)
    assert syncs(primary) == 1
    replica.promote()
    keys = list(primary.client.scan_iter("users*"))
    assert all(replica.client.get(key) == primary.client.get(key) for key in keys)
    with Client(replica.url, "users") as client:
        assert client.holds(names(1, 200_000))


def test_replica_that_has_gone_does_not_hold_up_the_swap(pair, users, worker):
    primary, replica = pair
    users.publish(100)
    rebuild = worker.frozen_at("upload", "users")

    replica.kill()

    rebuild.resume().wait().expect(0)
    with Client(primary.url, "users") as client:
        assert client.holds(names(1, 100))
