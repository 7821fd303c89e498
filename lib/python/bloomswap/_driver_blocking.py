"""The driver for redis-py's blocking connections."""

import contextlib
import os
import threading
import time
import types
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

from redis import BlockingConnectionPool, Redis, exceptions
from redis.cluster import RedisCluster
from redis.sentinel import SentinelConnectionPool

from bloomswap._driver import Command, Driver, T, Work, finish


class BlockingDriver(Driver):
    client_class = Redis
    cluster_class = RedisCluster
    sentinel_pool_class = SentinelConnectionPool
    wrong_client = (
        "pass a redis.Redis or a redis.RedisCluster; "
        "for a client of redis.asyncio, use bloomswap.asyncio.Filter"
    )

    def __init__(self, pool: Any) -> None:
        # A blocking pool is how an application keeps many threads to a few connections.
        self._turns = None
        if isinstance(pool, BlockingConnectionPool):
            self._turns, self._patience = threading.Semaphore(pool.max_connections), pool.timeout

    @staticmethod
    def scope() -> object:
        return os.getpid()

    @staticmethod
    def node_pool(cluster: Any) -> Any:
        return cluster.get_redis_connection(cluster.get_nodes()[0]).connection_pool

    async def in_turn(self, work: Callable[[], Work[T]]) -> T | None:
        if self._turns and not self._turns.acquire(timeout=self._patience):
            return None
        try:
            return await work()
        finally:
            if self._turns:
                self._turns.release()

    async def side_by_side(self, trips: Iterable[Work[None]]) -> None:
        """Every trip writes before any reads."""
        written = []
        for trip in trips:
            with contextlib.suppress(StopIteration):
                trip.send(None)
                written.append(trip)
        for trip in written:
            finish(trip)

    async def exchange(
        self, connection: Any, commands: Sequence[Command], count_timeouts: Callable[[], int]
    ) -> list[Any]:
        connection.connect()
        connection.send_packed_command(connection.pack_commands(commands))
        timeouts = count_timeouts()
        await _let_others_write()
        if count_timeouts() > timeouts and not connection.can_read():
            raise exceptions.TimeoutError("Timeout while waiting for several nodes")
        return [_read(connection) for _ in commands]

    def close(self, connection: Any) -> None:
        connection.disconnect()

    def close_at_end(self, owner: object, idle: list[Any]) -> None:
        """These connections close themselves when they are collected."""

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def stub(self, value: object) -> Callable[[], Any]:
        return lambda: value

    async def result(self, returned: Any) -> Any:
        return returned


@types.coroutine
def _let_others_write() -> Generator[None, None, None]:
    """Suspends a trip, back to `side_by_side`."""
    yield


def _read(connection: Any) -> Any:
    try:
        return connection.read_response()
    except exceptions.ResponseError as error:
        return error
