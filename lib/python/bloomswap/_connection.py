"""All that lookups and adds need of Redis: a function that sends commands."""

import functools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from bloomswap._driver import Command, Driver
from bloomswap._server import Call, Loss, describe
from bloomswap._topology import Cluster, Sentinels, Single

Send: TypeAlias = Callable[[Sequence[Command]], Awaitable[list[Any]]]
"""Returns the reply to each command, undecoded, or a Problem in its place."""


@dataclass(frozen=True)
class Problem:
    """Why a shard cannot be used. `missing` means that Redis said that it has no such key."""

    text: str
    missing: bool = False


def check_client(driver: type[Driver], redis: Any) -> None:
    if not isinstance(redis, (driver.client_class, driver.cluster_class)):
        raise TypeError(driver.wrong_client)
    if any(getattr(redis, n, None) for n in ("read_from_replicas", "load_balancing_strategy")):
        raise ValueError(
            "a replica can miss a recent add: pass a client that reads from the primaries"
        )


def begin_call(driver: type[Driver], redis: Any) -> Send:
    """The connections hang on the application's pool or cluster, so that all its filters share
    them and they end with it. A forked child opens its own, and so does another event loop."""
    owner = redis if isinstance(redis, driver.cluster_class) else redis.connection_pool
    connections = getattr(owner, "_bloomswap", None)
    if not connections or connections.scope != driver.scope():
        connections = owner._bloomswap = _Connections(driver, owner)
    return functools.partial(connections.send, Call(connections.driver))


class _Connections:
    def __init__(self, driver: type[Driver], owner: Any) -> None:
        clustered = isinstance(owner, driver.cluster_class)
        pool = driver.node_pool(owner) if clustered else owner
        self.scope = driver.scope()
        self.driver = driver(pool)
        self._topology: Single | Sentinels | Cluster
        if clustered:
            self._topology = Cluster(self.driver, owner, pool)
        elif isinstance(pool, driver.sentinel_pool_class):
            self._topology = Sentinels(self.driver, pool)
        else:
            self._topology = Single(self.driver, pool)

    async def send(self, call: Call, commands: Sequence[Command]) -> list[Any]:
        if not commands:
            return []
        replies = await self.driver.in_turn(lambda: self._topology.send(call, commands))
        if replies is None:
            return [Problem("no connection to Redis came free")] * len(commands)
        return [_value(reply) for reply in replies]


def _value(reply: Any) -> Any:
    if isinstance(reply, Loss):
        return Problem(reply.error)
    return Problem(describe(reply)) if isinstance(reply, Exception) else reply
