"""The driver for the connections of redis.asyncio."""

import asyncio
import os
import weakref
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from typing import Any

from redis import exceptions
from redis.asyncio import Redis
from redis.asyncio.cluster import ClusterNode, RedisCluster
from redis.asyncio.sentinel import SentinelConnectionPool

from bloomswap._driver import Command, Driver, T, Work, finish
from bloomswap._server import DEFAULT_TIMEOUT_SECONDS

# An event loop holds its tasks and its generators only weakly.
_tasks: set[asyncio.Task[Any]] = set()
_closers: weakref.WeakKeyDictionary[object, object] = weakref.WeakKeyDictionary()


class AsyncioDriver(Driver):
    client_class = Redis
    cluster_class = RedisCluster
    sentinel_pool_class = SentinelConnectionPool
    wrong_client = (
        "pass a redis.asyncio.Redis or a redis.asyncio.RedisCluster; "
        "for a blocking client, use bloomswap.Filter"
    )

    def __init__(self, pool: Any) -> None:
        # Tasks come by the thousand and a cluster has no blocking pool, so any limit counts.
        self._turns = asyncio.Semaphore(pool.max_connections)
        self._patience = getattr(pool, "timeout", DEFAULT_TIMEOUT_SECONDS)

    @staticmethod
    def scope() -> object:
        return os.getpid(), asyncio.get_running_loop()

    @staticmethod
    def node_pool(cluster: Any) -> Any:
        return ClusterNode("", 0, **cluster.connection_kwargs)

    async def in_turn(self, work: Callable[[], Work[T]]) -> T | None:
        """Once begun, the work goes on if the caller is cancelled. Otherwise callers with a
        deadline under the timeout would never find out that a server is silent, and never turn to
        another. redis.asyncio can also swallow a cancellation that comes while it writes."""
        if not await self._take_turn():
            return None
        task = asyncio.create_task(work())
        _tasks.add(task)
        task.add_done_callback(self._end_turn)
        return await asyncio.shield(task)

    async def _take_turn(self) -> bool:
        if not self._turns.locked():
            return await self._turns.acquire()
        # Before Python 3.12, wait_for loses a cancellation that comes together with the turn.
        waiting = asyncio.create_task(self._turns.acquire())
        try:
            await asyncio.wait([waiting], timeout=self._patience)
        except asyncio.CancelledError:
            if not waiting.cancel():
                self._turns.release()
            raise
        return not waiting.cancel()

    def _end_turn(self, task: asyncio.Task[Any]) -> None:
        _tasks.remove(task)
        self._turns.release()

    async def side_by_side(self, trips: Iterable[Work[None]]) -> None:
        first, *others = trips
        await (asyncio.gather(first, *others) if others else first)

    async def exchange(
        self, connection: Any, commands: Sequence[Command], count_timeouts: Callable[[], int]
    ) -> list[Any]:
        await connection.connect()
        # Under uvloop, a write to a connection that was reset while idle raises RuntimeError.
        if connection._writer.is_closing():
            raise exceptions.ConnectionError("Connection closed by server.")
        await connection.send_packed_command(connection.pack_commands(commands))
        return [await _read(connection) for _ in commands]

    def close(self, connection: Any) -> None:
        """`disconnect` would wait for a silent server to take what is unsent, or to end TLS."""
        if connection._writer:
            connection._writer.transport.abort()
        connection._reader = connection._writer = None

    def close_at_end(self, owner: object, idle: list[Any]) -> None:
        """An event loop finishes a suspended generator when that is dropped, and before the loop
        itself ends. It offers no other way to hear of its end."""

        async def closer() -> AsyncGenerator[None, None]:
            try:
                yield
            finally:
                while idle:
                    self.close(idle.pop())

        _closers[owner] = generator = closer()
        finish(generator.asend(None))

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def stub(self, value: object) -> Callable[[], Any]:
        async def fetch() -> object:
            return value

        return fetch

    async def result(self, returned: Any) -> Any:
        return await returned


async def _read(connection: Any) -> Any:
    try:
        return await connection.read_response()
    except exceptions.ResponseError as error:
        return error
