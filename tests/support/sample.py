"""The filter that most tests start from: `users`, over a table of the same name."""

from typing import Any

from psycopg2.extensions import connection

from support.postgres import Database
from support.worker import Worker

# At this rate a test can take "maybe" for present.
SETTINGS = {"table": "users", "member": "name", "error_rate": 1e-9}


def names(first: int, last: int) -> list[str]:
    return [f"user{number}" for number in range(first, last + 1)]


class Users:
    def __init__(self, db: Database, worker: Worker) -> None:
        self._db = db
        self._worker = worker
        db.execute("CREATE TABLE users (id bigint, name text)")
        self.configure()

    def configure(self, **settings: Any) -> None:
        """Makes it the only filter, with `settings` over the usual ones."""
        self._worker.configure({"users": SETTINGS | settings})

    def insert(self, first: int, last: int) -> None:
        self._db.execute(
            "INSERT INTO users SELECT n, 'user' || n FROM generate_series(%s, %s) n", [first, last]
        )

    def delete(self, first: int, last: int) -> None:
        self._db.execute("DELETE FROM users WHERE id BETWEEN %s AND %s", [first, last])

    def publish(self, rows: int, **settings: Any) -> dict[str, Any]:
        """Inserts users 1 to `rows`, and builds the filter for the first time."""
        self.configure(**settings)
        self.insert(1, rows)
        return self._worker.rebuild("users")

    def block_scan_at(self, row: int, **settings: Any) -> connection:
        """Makes a scan wait at that row until the returned session closes.

        The capacity is fixed unless given, or the count that sizes the filter would wait instead.
        """
        self._db.execute(f"""
            CREATE FUNCTION gated(id bigint, name text) RETURNS text LANGUAGE plpgsql AS $$
            BEGIN
                IF id >= {row} THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
                RETURN name;
            END $$""")
        self.configure(**{"member": "gated(id, name)", "capacity": 100_000} | settings)
        # A session lock, since the worker would wait for an open transaction before it scans.
        gate = self._db.connect(autocommit=True)
        gate.cursor().execute("SELECT pg_advisory_lock(1)")
        return gate
