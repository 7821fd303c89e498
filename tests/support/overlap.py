"""Writers whose transactions overlap, so that the table never has a moment with none open."""

import itertools
import threading
from collections import deque

from support.postgres import Database


class OverlappingWriters:
    """Keeps `count` transactions open, each for about `seconds`. A context manager."""

    def __init__(self, db: Database, table: str, count: int = 4, seconds: float = 0.2) -> None:
        self._insert = f"INSERT INTO {table} (id) VALUES (%s)"
        self._ids = itertools.count(100_000)
        self._pause = seconds / count
        self._spare = db.connect()
        self._open = deque(db.begin(self._insert, [next(self._ids)]) for _ in range(count))
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._write)

    def _write(self) -> None:
        while not self._stop.wait(self._pause):
            self._spare.cursor().execute(self._insert, [next(self._ids)])
            self._open.append(self._spare)
            self._spare = self._open.popleft()
            self._spare.commit()

    def __enter__(self) -> "OverlappingWriters":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        for session in self._open:
            session.rollback()
