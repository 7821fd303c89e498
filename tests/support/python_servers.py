"""The servers that the Python clients' tests connect to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from bloomswap._format import hash_member, shard_of
from support.cluster import Cluster
from support.python_client import KEYS
from support.redis_server import RedisServer
from support.sentinel import MASTER, Sentinel

README = {"socket_timeout": 1, "socket_connect_timeout": 1}


@dataclass
class SetUp:
    servers: list[RedisServer]
    connect: Any  # takes redis-py's options, and returns its client


def one_for_each_shard(members: Iterable[str]) -> list[str]:
    by_shard = {shard_of(hash_member(member), len(KEYS)): member for member in members}
    return [by_shard[shard] for shard in range(len(KEYS))]


def owner_of(cluster: Cluster, member: str) -> RedisServer:
    return cluster.owner(KEYS[shard_of(hash_member(member), len(KEYS))])


def master_for(kind: Any, sentinels: Iterable[Sentinel], **options: Any) -> Any:
    addresses = [("127.0.0.1", each.port) for each in sentinels]
    return kind.Sentinel(addresses, **options).master_for(MASTER)
