"""A model of all that can befall a table and its filter, with only cron to mend it."""

import random
from typing import Any

from support.cron import SOON, Cron
from support.days import shuffled_forever
from support.formats import Subject
from support.keys import dump_all
from support.postgres import Database
from support.worker import Worker

ROWS, CAPACITY = 1_000, 30_000


class Life:
    """A row with a negative id is marked as deleted. The seed decides whether the filter has a
    schedule, and whether the application adds at all."""

    def __init__(self, subject: Subject, db: Database, worker: Worker, seed: int) -> None:
        self._subject = subject
        self._db = db
        self._worker = worker
        self._cron = Cron(worker, subject.redis)
        self._rng = random.Random(f"{seed}/{subject.format}")
        self._history: list[str] = []
        self._settings: dict[str, Any] = SOON | subject.sized(CAPACITY, 1e-9)
        self._settings |= {"capture": "reread", "where": "id > 0"}
        self._settings["schedule"] = self._rng.choice(["@yearly", "none"])
        self._adds = True
        events = [
            self.sign_ups,
            self.import_without_adds,
            self.reload_with_a_rebuild_halfway,
            self.purge_that_is_refused,
            self.undelete,
            self.nightly_rebuild,
            self.postgres_restored,
            self.redis_restored,
            self.flush,
            self.flush_and_churn,
            self.eviction,
            self.application_starts_or_stops_adding,
        ]
        self._events = shuffled_forever(self._rng, events)
        self._mistakes = shuffled_forever(self._rng, self._list_mistakes())
        self._last = ROWS
        subject.publish(ROWS, **self._settings)
        self._back_up()

    def live_through(self, count: int) -> None:
        """Cron may or may not run between two events."""
        for _ in range(count):
            event = next(self._events)
            self._history.append(event.__name__)
            event()
            if self._rng.random() < 0.5:
                self._tick()

    def check_that_no_row_is_absent(self) -> None:
        self._tick()
        self._tick()
        answers = self._answers()
        # Where a guard keeps a lost native filter from being built, its clients ask the database.
        safe = [{"maybe"}, {"unavailable"}] if self._subject.format == "native" else [{"maybe"}]
        assert answers in safe, f"{answers} after {self._history}\n{self._last_run}"

    def check_that_a_mistake_stays_refused(self) -> None:
        """Only an operator's rebuild can show that it is the mistake that is refused."""
        allow = ["--allow", "shrink", "--allow", "encoding"]
        self._worker.rebuild("users", *allow)
        self._back_up()
        before = self._subject.redis.dump("users")
        self._subject.configure(**self._settings | {"schedule": "@yearly"} | next(self._mistakes))

        for _ in range(3):
            assert self._tick() == 3, f"a mistake was published after {self._history}"

        assert self._subject.redis.dump("users") == before
        self._subject.configure(**self._settings)

    def sign_ups(self) -> None:
        self._db.execute("DELETE FROM users WHERE id %% 20 = %s", [self._rng.randrange(20)])
        self._join(self._rng.randint(50, 150), self._adds)

    def import_without_adds(self) -> None:
        self._join(self._rng.randint(1, 400), added=False)

    def reload_with_a_rebuild_halfway(self) -> None:
        self._db.execute("CREATE TABLE export AS TABLE users; TRUNCATE users")
        self._db.execute("INSERT INTO users SELECT * FROM export WHERE id % 20 < 11")
        self.nightly_rebuild()
        self._db.execute("INSERT INTO users SELECT * FROM export WHERE id % 20 >= 11")
        self._db.execute("DROP TABLE export")

    def purge_that_is_refused(self) -> None:
        self._db.execute(
            "UPDATE users SET id = -id WHERE id > 0 "
            "AND hashint8(id + %s) %% 10 NOT BETWEEN -1 AND 1",
            [self._last],
        )
        self.nightly_rebuild()
        self._join(100, added=False)

    def undelete(self) -> None:
        self._db.execute("UPDATE users SET id = -id WHERE id > 0 AND id % 3 = 0")
        self.nightly_rebuild()
        self._db.execute("UPDATE users SET id = -id WHERE id < 0")

    def nightly_rebuild(self) -> None:
        """Cron may have a line of its own for that. It lifts no guard."""
        assert self._worker.run("run", "--rebuild", "users").status in (0, 3), self._history

    def postgres_restored(self) -> None:
        self._db.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        self._db.psql(self._db.url, script=self._dump)

    def redis_restored(self) -> None:
        for key, value in self._snapshot.items():
            self._subject.redis.restore(key, 0, value, replace=True)

    def flush(self) -> None:
        self._subject.redis.flushall()

    def flush_and_churn(self) -> None:
        self._tick()  # the application needs a filter to make anew
        self._subject.flush()
        count = len(self._members()) // 8
        self._join(count, added=True)
        self._subject.delete(self._last - count + 1, self._last)

    def eviction(self) -> None:
        self._subject.redis.delete("users")
        self._subject.add_to_nothing()

    def application_starts_or_stops_adding(self) -> None:
        self._adds = not self._adds

    def _join(self, count: int, added: bool) -> None:
        first, self._last = self._last + 1, self._last + count
        self._subject.insert(first, self._last)
        if added:  # which fails while there is no filter
            self._worker.run("add", "users", *self._subject.members(first, self._last))

    def _back_up(self) -> None:
        self._dump = self._db.dump()
        self._snapshot = dump_all(self._subject.redis)

    def _tick(self) -> int:
        self._db.flush_statistics()
        result = self._last_run = self._cron.run("--verbose")
        assert result.status in (0, 3), f"after {self._history}\n{result}"
        return result.status

    def _members(self) -> list[str]:
        column = "id::text" if self._subject.format == "bitmap" else "name"
        return self._db.column(f"SELECT {column} FROM users WHERE id > 0")

    def _answers(self) -> set[str]:
        return set(self._worker.contains("users", self._members()))

    def _list_mistakes(self) -> list[dict[str, Any]]:
        exact = self._subject.format == "bitmap"
        usual, other = ("id", "id + 1000000") if exact else ("name", "initcap(name)")
        mistakes: list[dict[str, Any]] = [
            {"member": f"CASE WHEN id % 2 = 0 THEN {other} ELSE {usual} END"},
            {"member": other if exact else "md5(name)"},
            {"where": "id > 0 AND id % 16 = 3"},
        ]
        hashing = {"redisson": {"codec": "jackson"}, "guava": {"strategy": "mitz32"}}
        return mistakes + [hashing[name] for name in hashing if name == self._subject.format]
