"""A test that opens a filter runs once for each client."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest

from support.clients import CURRENT, Driver, Handle, Target, running
from support.cluster import Cluster
from support.python_client import create
from support.redis_server import RedisServer
from support.sentinel import SentinelGroup


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "driver" in metafunc.fixturenames:
        chosen = metafunc.definition.get_closest_marker("drivers")
        metafunc.parametrize("driver", chosen.args[0] if chosen else CURRENT, indirect=True)


@pytest.fixture(scope="session")
def start_driver() -> Iterator[Callable[[str], Driver]]:
    """Each driver starts once, when a test first needs it."""
    started: dict[str, Driver] = {}
    with ExitStack() as stack:
        yield (
            lambda name: (
                started.get(name) or started.setdefault(name, stack.enter_context(running(name)))
            )
        )


@pytest.fixture
def driver(request: pytest.FixtureRequest, start_driver: Callable[[str], Driver]) -> Driver:
    return start_driver(request.param)


@pytest.fixture
def connect(driver: Driver, redis_server: RedisServer) -> Iterator[Callable[..., Handle]]:
    """Opens a filter on a new Redis client. By default that is `users`, on the shared server."""
    with ExitStack() as stack:

        def connect(target: Target | None = None, key: str = "users", **options: Any) -> Handle:
            handle = driver.open(target or Target(redis_server.url), key, **options)
            stack.callback(handle.close)
            return handle

        yield connect


@pytest.fixture
def handle(connect: Callable[..., Handle]) -> Handle:
    return connect()


@pytest.fixture(scope="session")
def shared_cluster() -> Iterator[Cluster]:
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster: Cluster) -> Cluster:
    """Three primaries, with an empty filter `users` over all of them."""
    shared_cluster.reset()
    shared_cluster.await_agreement()
    create(shared_cluster.owner)
    return shared_cluster


@pytest.fixture
def group() -> Iterator[SentinelGroup]:
    """A Sentinel that knows its primary's replica, with an empty filter `users`."""
    with SentinelGroup() as group:
        create(lambda _: group.primary)
        group.replica.catch_up(group.primary)
        yield group
