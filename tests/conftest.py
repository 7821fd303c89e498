"""Each pytest process has one PostgreSQL and one Redis. Each test finds them empty."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import pytest
from redis import Redis

from support.cron import Cron
from support.formats import SETTINGS as FORMATS
from support.kvrocks import Kvrocks
from support.native import Client
from support.postgres import Database, Postgres
from support.redis_server import RedisServer
from support.sample import Users
from support.worker import Worker

pytest.register_assert_rewrite("support.python_client", "support.suites")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--one-case", action="store_true", help="one case of each parametrized test")
    parser.addoption(
        "--sampled", action="store_true", help="cases that only vary the format are slow"
    )
    parser.addoption("--kvrocks", action="store_true", help="Kvrocks as the shared Redis")


def pytest_configure(config: pytest.Config) -> None:
    if not config.inipath:
        raise pytest.UsageError("name a path under tests/, or add -c tests/pytest.ini")
    # The default suite. `testpaths` would count only when pytest starts in this directory.
    if not config.getoption("file_or_dir"):
        config.args = [str(Path(__file__).parent / "integration")]


def by_test(items: list[pytest.Item]) -> Iterator[list[pytest.Item]]:
    """Each test's cases. Its name decides which comes first, so that every format and phase gets
    its turn."""
    tests: dict[str, list[pytest.Item]] = {}
    for item in items:
        tests.setdefault(item.nodeid.partition("[")[0], []).append(item)
    for name, cases in tests.items():
        first = zlib.crc32(name.encode()) % len(cases)
        yield cases[first:] + cases[:first]


def by_format(items: list[pytest.Item]) -> Iterator[list[pytest.Item]]:
    """The cases that differ only in their format. The default one comes first."""
    groups: dict[str, list[pytest.Item]] = {}
    for item in items:
        name, _, case = item.nodeid.removesuffix("]").partition("[")
        rest = [word for word in case.split("-") if word not in FORMATS]
        group = groups.setdefault(f"{name}{rest}", [])
        group.insert(0 if "native" in case.split("-") else len(group), item)
    return iter(groups.values())


@pytest.hookimpl(hookwrapper=True)  # around the choice that -m and -k make
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Iterator[None]:
    if config.getoption("--sampled"):
        for cases in by_format([item for item in items if not item.get_closest_marker("slow")]):
            for case in cases[1:]:
                case.add_marker(pytest.mark.slow)
    yield
    if config.getoption("--one-case"):
        tests = list(by_test(items))
        items[:] = [cases[0] for cases in tests]
        config.hook.pytest_deselected(items=[case for cases in tests for case in cases[1:]])


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def shared_redis_server(pytestconfig: pytest.Config) -> Iterator[RedisServer]:
    with Kvrocks() if pytestconfig.getoption("--kvrocks") else RedisServer() as server:
        yield server


@pytest.fixture
def db(postgres: Postgres) -> Iterator[Database]:
    with postgres.create_database() as database:
        yield database


@pytest.fixture(scope="session")
def other_postgres() -> Iterator[Postgres]:
    with Postgres() as server:
        yield server


@pytest.fixture
def other_db(other_postgres: Postgres) -> Iterator[Database]:
    """On a second server."""
    with other_postgres.create_database() as database:
        yield database


@pytest.fixture
def redis_server(shared_redis_server: RedisServer) -> RedisServer:
    shared_redis_server.reset()
    return shared_redis_server


@pytest.fixture
def redis(redis_server: RedisServer) -> Redis:
    return redis_server.client


@pytest.fixture
def worker(tmp_path: Path, db: Database, redis_server: RedisServer) -> Iterator[Worker]:
    with Worker(tmp_path, db.url, redis_server.url) as worker:
        yield worker


@pytest.fixture
def cron(worker: Worker, redis: Redis) -> Cron:
    return Cron(worker, redis)


@pytest.fixture
def users(db: Database, worker: Worker) -> Users:
    return Users(db, worker)


@pytest.fixture
def client(redis_server: RedisServer) -> Iterator[Client]:
    """libbloomswap, open on the key `users`."""
    with Client(redis_server.url, "users") as client:
        yield client
