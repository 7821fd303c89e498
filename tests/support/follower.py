"""A daemon that follows the filter `members`, over a table of the same name."""

import itertools
import signal
from typing import Any

from redis import Redis

from support.native import shard_keys
from support.postgres import Database
from support.wait import wait_for
from support.worker import Process, Result, Worker

LOG = "bloomswap_members.bloomswap_members_log"
SETTINGS = {
    "table": "members",
    "member": "id",
    "where": "active",
    "capture": "trigger",
    "follow": "100ms",
    "max_pause": "10s",
}
BLOOM = {"capacity": 1_000, "error_rate": 0.05}
FORMATS = {
    "native": BLOOM | {"shards": 3},
    "redisson": BLOOM | {"codec": "kryo5"},
    "guava": BLOOM,
    "bitmap": {},
    "gozero": {"bits": 20_000},
}


class Followed:
    def __init__(self, db: Database, worker: Worker, redis: Redis) -> None:
        self._db = db
        self._worker = worker
        self._redis = redis
        self._markers = itertools.count(90_000)
        self.format = "bitmap"
        db.execute("""
            CREATE TABLE members (
                row serial PRIMARY KEY, id bigint, active bool NOT NULL DEFAULT true, note text)""")

    def configure(self, format: str = "bitmap", **settings: Any) -> None:
        """Also writes fresh.yaml: the same set under another key, for rebuilds on demand."""
        self.format = format
        ours = SETTINGS | {"format": format} | FORMATS[format] | settings
        fresh = ours | {"capture": "none", "follow": "off", "schedule": "none"}
        self._worker.configure({"fresh": fresh | {"allow": ["shrink", "empty"]}})
        self._worker.config.rename(self._worker.directory / "fresh.yaml")
        self._worker.configure({"members": ours})

    def start(self, format: str = "bitmap", **settings: Any) -> Process:
        """Installs the trigger, and returns once the daemon follows."""
        self.configure(format, **settings)
        self._worker.run("install").expect(0)
        return self.wait_until_following(self.start_daemon())

    def start_daemon(self, **options: Any) -> Process:
        return self._worker.start("--json", "--daemon", **options)

    def wait_until_following(self, daemon: Process, times: int = 1) -> Process:
        def following() -> bool:
            assert daemon.running, daemon.wait()
            return daemon.stderr.count("following changes") >= times

        wait_for(following, "the daemon to follow")
        return daemon

    def stop(self, daemon: Process) -> Result:
        daemon.send(signal.SIGTERM)
        return daemon.wait().expect(0)

    def insert(self, first: int, last: int | None = None) -> None:
        query = "INSERT INTO members (id) SELECT generate_series(%s, %s)"
        self._db.execute(query, [first, last or first])

    def delete(self, first: int, last: int | None = None) -> None:
        self._db.execute("DELETE FROM members WHERE id BETWEEN %s AND %s", [first, last or first])

    def has(self, member: int) -> bool:
        """For the bitmap format."""
        return bool(self._redis.getbit("members", member))

    def wait_for_intervals(self, count: int = 2) -> None:
        """For the bitmap format: shows the passing of intervals by a new member in each."""
        for marker in itertools.islice(self._markers, count):
            self.insert(marker)
            wait_for(lambda marker=marker: self.has(marker), "an insert to reach the filter")

    def bits(self, key: str) -> list[bytes]:
        shards = FORMATS[self.format].get("shards", 1)
        return [(self._redis.get(name) or b"").rstrip(b"\0") for name in shard_keys(key, shards)]

    def wait_until_equal_to_a_rebuild(self) -> None:
        self._worker.rebuild("fresh", "--config", "fresh.yaml")
        fresh = self.bits("fresh")
        wait_for(lambda: self.bits("members") == fresh, "the live filter to equal a fresh one")
