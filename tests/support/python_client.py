"""Both Python clients behind one blocking interface, and a small native filter to try them on."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import pytest
import redis.asyncio.cluster
import redis.asyncio.sentinel
import redis.cluster
import redis.sentinel

import bloomswap.asyncio
from bloomswap import Answer
from bloomswap._format import Header
from support.loop_network import LoopNetwork
from support.native import shard_keys
from support.network import Network
from support.redis_server import RedisServer
from support.sample import names
from support.wait import PATIENCE

KEYS = shard_keys("users", 8)
MEMBERS = names(1, 100)


class Blocking:
    """A kind of client, with the classes that go with it. A context manager."""

    Redis = redis.Redis
    RedisCluster = redis.cluster.RedisCluster
    Sentinel = redis.sentinel.Sentinel
    BlockingConnectionPool = redis.BlockingConnectionPool
    Network = Network
    Filter = bloomswap.Filter

    def wait(self, returned: Any) -> Any:
        """The value of a call to one of these classes."""
        return returned

    @contextmanager
    def interrupter(self, error: type[BaseException]) -> Iterator[Callable[[], None]]:
        """Gives a function that makes the call under way raise `error`, as a signal handler would.
        It sends no real signal, since xdist may run a test on a thread that cannot take one."""

        def strike() -> None:
            raise error

        yield strike

    def replace_sleep(self, monkeypatch: pytest.MonkeyPatch, sleep: Callable[[], None]) -> None:
        monkeypatch.setattr(time, "sleep", lambda _: sleep())

    def __enter__(self) -> "Blocking":
        return self

    def __exit__(self, *_: object) -> None:
        pass


class Asyncio:
    """The same for asyncio. A thread runs the loop, so calls from several threads are concurrent
    tasks."""

    Redis = redis.asyncio.Redis
    RedisCluster = redis.asyncio.cluster.RedisCluster
    Sentinel = redis.asyncio.sentinel.Sentinel
    BlockingConnectionPool = redis.asyncio.BlockingConnectionPool
    Network = LoopNetwork

    def Filter(self, client: Any, key: str) -> "Awaited":
        return Awaited(self, bloomswap.asyncio.Filter(client, key))

    def wait(self, returned: Coroutine[Any, Any, Any]) -> Any:
        if os.getpid() != self._pid:  # a fork leaves the thread behind
            return asyncio.run(returned)
        return asyncio.run_coroutine_threadsafe(self._track(returned), self._loop).result(
            2 * PATIENCE
        )

    @contextmanager
    def interrupter(self, _: type[BaseException]) -> Iterator[Callable[[], Any]]:
        """The function cancels the call under way."""
        yield lambda: self._loop.call_soon_threadsafe(self._latest.cancel)

    def replace_sleep(self, monkeypatch: pytest.MonkeyPatch, sleep: Callable[[], None]) -> None:
        async def replacement(_: float) -> None:
            sleep()

        monkeypatch.setattr(asyncio, "sleep", replacement)

    async def _track(self, call: Coroutine[Any, Any, Any]) -> Any:
        self._latest = asyncio.current_task()
        return await call

    async def _serve(self, started: Future[None]) -> None:
        self._loop, self._end = asyncio.get_running_loop(), asyncio.Event()
        started.set_result(None)
        await self._end.wait()

    def __enter__(self) -> "Asyncio":
        started: Future[None] = Future()
        self._pid = os.getpid()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(started),))
        self._thread.start()
        started.result(PATIENCE)
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._end.set)
        self._thread.join()


class Awaited:
    """Looks like the blocking Filter. `filter` is the asyncio one behind it."""

    def __init__(self, kind: Asyncio, filter: bloomswap.asyncio.Filter) -> None:
        self._kind = kind
        self.filter = filter

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.filter, name)
        return (lambda argument: self._kind.wait(found(argument))) if callable(found) else found

    def __contains__(self, member: bloomswap.Member) -> bool:
        return bool(self.contains(member))


def kinds(*params: Any) -> pytest.MarkDecorator:
    """Chooses what the fixture `kind` is for a test. Without this, it is each in turn."""
    return pytest.mark.parametrize("kind", params, indirect=True)


only_asyncio = kinds(Asyncio)
slow_on_asyncio = kinds(Blocking, pytest.param(Asyncio, marks=pytest.mark.slow))


def create(server_of: Callable[[Any], RedisServer]) -> None:
    """Writes an empty filter, so that no test needs the worker or PostgreSQL."""
    for shard, key in enumerate(KEYS):
        value = Header(1 << 16, 2, shard, len(KEYS)).packed + bytes(1 << 13) + b"\xa5"
        server_of(key).client.set(key, value)


def filled(kind: Blocking | Asyncio, client: Any) -> Any:
    python = kind.Filter(client, "users")
    assert python.add_many(MEMBERS), python.last_error
    assert_works(python)
    return python


def assert_works(python: Any) -> None:
    found = python.contains_many([*MEMBERS, "nobody"])
    assert found == [Answer.MAYBE] * len(MEMBERS) + [Answer.ABSENT], python.last_error
