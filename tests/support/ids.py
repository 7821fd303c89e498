"""The filter that tests of capture start from: `ids`, a bitmap, which hides no lost member."""

from collections.abc import Iterable
from typing import Any

from psycopg2.extensions import connection
from redis import Redis

from support.postgres import Database
from support.wait import wait_for
from support.worker import Worker

COLUMNS = "id bigint, live boolean DEFAULT true, at timestamptz DEFAULT now()"
BY_COLUMN = {"column": "at", "overlap": "5m"}
CAPTURES = {
    "journal": {"capture": "journal", "format": "native", "error_rate": 1e-9},
    "trigger": {"capture": "trigger"},
    "column": {"capture": BY_COLUMN},
    "reread": {"capture": "reread"},
}
HOME = "bloomswap_ids"
LOG = f"{HOME}.bloomswap_ids_log"
FUNCTION = f"{HOME}.bloomswap_ids"

# A frozen worker's fence lasts for max_pause, so only the tests about that want a short one.
SETTINGS = {
    "table": "ids",
    "member": "id",
    "where": "live",
    "format": "bitmap",
    "capture": "trigger",
    "max_pause": "1m",
}

# The sessions that hold, or else wait for, an exclusive advisory lock: only a worker takes one.
CONTROL = """
    SELECT DISTINCT pid FROM pg_locks JOIN pg_database ON oid = database
    WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND granted = %s
      AND datname = current_database()"""


class BitmapApplication:
    """An application that knows only SETBIT and GETBIT."""

    def __init__(self, url: str, key: str = "ids") -> None:
        self._redis = Redis.from_url(url)
        self._key = key

    def add(self, member: int) -> None:
        self._redis.setbit(self._key, member, 1)

    def contains(self, members: list[int]) -> list[bool | None]:
        reads = [word for member in members for word in ("GET", "u1", member)]
        return [bit == 1 for bit in self._redis.execute_command("BITFIELD", self._key, *reads)]

    def close(self) -> None:
        self._redis.close()


class Ids:
    def __init__(self, db: Database, worker: Worker, redis: Redis, **settings: Any) -> None:
        self._db = db
        self._worker = worker
        self._redis = redis
        self._settings = SETTINGS
        self.configure(**settings)

    def configure(self, **settings: Any) -> None:
        """Changes these settings, and keeps the rest. None removes one."""
        merged = self._settings | settings
        self._settings = {name: value for name, value in merged.items() if value is not None}
        self._worker.configure({"ids": self._settings})

    def create(self, schema: str = f"CREATE TABLE ids ({COLUMNS})") -> "Ids":
        """Creates the table, with members 1 to 10."""
        self._db.execute(schema)
        self.insert(*range(1, 11))
        return self

    def publish(self, **settings: Any) -> "Ids":
        """Installs what the capture needs, and builds the filter."""
        self.configure(**settings)
        if self._settings["capture"] == "trigger":
            self._worker.run("install").expect(0)
        self._worker.rebuild("ids")
        return self

    def insert(self, *members: int) -> None:
        self._db.execute("INSERT INTO ids (id) SELECT unnest(%s)", [list(members)])

    def begin_insert(self, member: int) -> connection:
        return self._db.begin("INSERT INTO ids (id) VALUES (%s)", [member])

    def add(self, member: int) -> None:
        """As the application does."""
        self._redis.setbit("ids", member, 1)

    def absent(self, members: Iterable[int]) -> list[int]:
        return [member for member in members if not self._redis.getbit("ids", member)]

    def missing(self) -> list[int]:
        """The committed members that the live filter lacks."""
        return self.absent(self._db.column("SELECT id FROM ids WHERE live ORDER BY id"))

    def plant_stale(self) -> None:
        """Sets a bit that has no row, so that `swapped` can tell this filter from the next."""
        self.add(0)

    @property
    def swapped(self) -> bool:
        return self.absent([0]) == [0]

    @property
    def logged(self) -> int:
        return self._db.value(f"SELECT count(*) FROM {LOG}")

    def control_pids(self, granted: bool = True) -> list[int]:
        return self._db.column(CONTROL, [granted])

    def wait_for_capture_to_end(self) -> None:
        wait_for(lambda: not self.control_pids(), "PostgreSQL to end the capture")

    def wait_for_lock_request(self) -> None:
        wait_for(lambda: self.control_pids(granted=False), "the worker to wait for a lock")
