"""All that lookups and adds need of Redis: a function that sends commands."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from redis import BlockingConnectionPool, Redis
from redis.cluster import RedisCluster
from redis.sentinel import SentinelConnectionPool

from bloomswap._server import Call, Command, Loss, describe
from bloomswap._topology import Cluster, Sentinels, Single

Send: TypeAlias = Callable[[Sequence[Command]], list[Any]]
"""Returns the reply to each command, undecoded, or a Problem in its place."""


@dataclass(frozen=True)
class Problem:
    """Why a shard cannot be used. `missing` means that Redis said that it has no such key."""

    text: str
    missing: bool = False


def check_client(redis: Redis | RedisCluster) -> None:
    if not isinstance(redis, Redis | RedisCluster):
        raise TypeError("pass a redis.Redis or a redis.RedisCluster, not of redis.asyncio")
    if any(getattr(redis, n, None) for n in ("read_from_replicas", "load_balancing_strategy")):
        raise ValueError(
            "a replica can miss a recent add: pass a client that reads from the primaries"
        )


def begin_call(redis: Redis | RedisCluster) -> Send:
    """The connections hang on the application's pool or cluster, so that all its filters share
    them and they end with it. A forked child opens its own."""
    owner: Any = redis if isinstance(redis, RedisCluster) else redis.connection_pool
    connections = getattr(owner, "_bloomswap", None)
    if not connections or connections.pid != os.getpid():
        connections = owner._bloomswap = _Connections(owner)
    return functools.partial(connections.send, Call())


class _Connections:
    def __init__(self, owner: Any) -> None:
        self.pid = os.getpid()
        self._topology: Single | Sentinels | Cluster
        pool = owner
        if isinstance(owner, RedisCluster):
            cluster: Any = owner
            pool = cluster.get_redis_connection(cluster.get_nodes()[0]).connection_pool
            self._topology = Cluster(cluster, pool)
        elif isinstance(pool, SentinelConnectionPool):
            self._topology = Sentinels(pool)
        else:
            self._topology = Single(pool)
        # A blocking pool is how an application keeps many threads to a few connections.
        self._turns = None
        if isinstance(pool, BlockingConnectionPool):
            self._turns, self._patience = threading.Semaphore(pool.max_connections), pool.timeout

    def send(self, call: Call, commands: Sequence[Command]) -> list[Any]:
        if not commands:
            return []
        if self._turns and not self._turns.acquire(timeout=self._patience):
            return [Problem("no connection to Redis came free")] * len(commands)
        try:
            return [_value(reply) for reply in self._topology.send(call, commands)]
        finally:
            if self._turns:
                self._turns.release()


def _value(reply: Any) -> Any:
    if isinstance(reply, Loss):
        return Problem(reply.error)
    return Problem(describe(reply)) if isinstance(reply, Exception) else reply
