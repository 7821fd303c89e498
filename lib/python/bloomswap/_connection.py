"""Everything that depends on redis-py: one round trip, with failures as values."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from redis import Redis
from redis.client import NEVER_DECODE
from redis.cluster import RedisCluster
from redis.exceptions import RedisClusterException, RedisError

Command: TypeAlias = list[str | bytes | int]

_FAILURES = (RedisError, RedisClusterException, OSError)


@dataclass(frozen=True)
class Problem:
    """Why a shard cannot be used. `missing` means that Redis said that it has no such key."""

    text: str
    missing: bool = False


class Connection:
    def __init__(self, redis: Redis | RedisCluster) -> None:
        if not isinstance(redis, Redis | RedisCluster):
            raise TypeError("pass a redis.Redis or a redis.RedisCluster, not of redis.asyncio")
        if any(getattr(redis, n, None) for n in ("read_from_replicas", "load_balancing_strategy")):
            raise ValueError(
                "a replica can miss a recent add: pass a client that reads from the primaries"
            )
        self._redis: Any = redis  # execute_command has no annotations

    def send(self, commands: Sequence[Command]) -> list[Any]:
        """The reply to each command, undecoded, or a Problem in its place."""
        if not commands:
            return []
        try:
            with self._redis.pipeline(transaction=False) as pipeline:
                for command in commands:
                    pipeline.execute_command(*command, **{NEVER_DECODE: True})
                replies = pipeline.execute(raise_on_error=False)
        except _FAILURES as error:
            replies = [error] * len(commands)
            self._find_primaries()
        return [_problem(r) if isinstance(r, Exception) else r for r in replies]

    def _find_primaries(self) -> None:
        """A pipeline of redis-py 4.3 would go on dialling a dead node after its failover."""
        if isinstance(self._redis, RedisCluster):
            nodes: Any = self._redis.nodes_manager
            with contextlib.suppress(*_FAILURES):
                nodes.initialize()


def _problem(error: Exception) -> Problem:
    return Problem(f"{type(error).__name__} from Redis: {error}")
