"""A small native filter for the tests of the Python client's connections."""

from collections.abc import Callable
from typing import Any

from redis import Redis
from redis.cluster import RedisCluster

from bloomswap import Answer, Filter
from bloomswap._format import Header
from support.native import shard_keys
from support.redis_server import RedisServer
from support.sample import names

KEYS = shard_keys("users", 8)
MEMBERS = names(1, 100)


def create(server_of: Callable[[Any], RedisServer]) -> None:
    """Writes an empty filter, so that no test needs the worker or PostgreSQL."""
    for shard, key in enumerate(KEYS):
        value = Header(1 << 16, 2, shard, len(KEYS)).packed + bytes(1 << 13) + b"\xa5"
        server_of(key).client.set(key, value)


def filled(client: Redis | RedisCluster) -> Filter:
    python = Filter(client, "users")
    assert python.add_many(MEMBERS)
    assert_works(python)
    return python


def assert_works(python: Filter) -> None:
    found = python.contains_many([*MEMBERS, "nobody"])
    assert found == [Answer.MAYBE] * len(MEMBERS) + [Answer.ABSENT], python.last_error
