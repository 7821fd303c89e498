"""The servers that all of a process's trials share. Each starts when a trial first needs it."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from support.cluster import Cluster
from support.postgres import Postgres, Standby
from support.redis_server import RedisServer
from support.sentinel import SentinelGroup

SCHEMA = """
    CREATE TABLE members (id bigint, updated_at timestamptz DEFAULT clock_timestamp());
    CREATE INDEX ON members (updated_at);
    CREATE TABLE part_1 (id bigint);
    CREATE TABLE part_2 (id bigint);
    CREATE TABLE churn AS SELECT 0 AS n;
    -- Always true, but waits while a test holds the lock on the server that runs it.
    CREATE FUNCTION gate(id bigint) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
    BEGIN
        IF id = 100 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
        RETURN true;
    END $$"""


@dataclass
class Site:
    """One arrangement of Redis servers, and how the worker and the library reach it."""

    primaries: Callable[[], list[RedisServer]]
    config: dict[str, Any]
    client_fields: dict[str, Any] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return str(self.config.get("url", "redis://"))


class Servers(ExitStack):
    def __init__(self, postgres: Postgres, redis: RedisServer) -> None:
        super().__init__()
        self.postgres = postgres
        self.redis = redis
        self.db = self.enter_context(postgres.create_database())
        self.db.execute(SCHEMA)

    @cached_property
    def standby(self) -> Standby:
        return self.enter_context(Standby(self.postgres, {"max_standby_streaming_delay": "0"}))

    @cached_property
    def cluster(self) -> Cluster:
        return self.enter_context(Cluster(replicas=True))

    @cached_property
    def group(self) -> SentinelGroup:
        return self.enter_context(SentinelGroup())

    def site(self, name: str) -> Site:
        if name == "cluster":
            return Site(lambda: list(self.cluster.primaries), {"url": self.cluster.url})
        if name == "sentinel":
            return Site(lambda: [self.group.primary], self.group.config, self.group.client_fields)
        return Site(lambda: [self.redis], {"url": self.redis.url})
