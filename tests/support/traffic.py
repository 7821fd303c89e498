"""An application that keeps writing and reading, and notes every false negative that it sees."""

import itertools
import math
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from enum import Enum
from typing import Protocol

import psycopg2
from psycopg2.extensions import connection

from support.postgres import Database
from support.wait import wait_for

OVERLAP = 0.05  # seconds, and longer than a fence waits by default


class Order(Enum):
    """The three places where an application can put its add."""

    ADD_AFTER_COMMIT = ("insert", "commit", "add")
    ADD_BEFORE_COMMIT = ("insert", "add", "commit")
    ADD_BEFORE_INSERT = ("add", "insert", "commit")


class Application(Protocol):
    """One thread's way to the filter. Members are integers, which every format can hold."""

    def add(self, member: int) -> None: ...

    def contains(self, members: list[int]) -> list[bool | None]:
        """None stands for "unavailable"."""

    def close(self) -> None: ...


@dataclass
class Tally:
    written: Counter[Order] = field(default_factory=Counter)
    late: int = 0  # inserted too long after their add to be promised anything
    lookups: int = 0
    unavailable: int = 0
    seen_absent: set[int] = field(default_factory=set)  # at any moment
    absent_at_end: set[int] = field(default_factory=set)

    @property
    def false_negatives(self) -> set[int]:
        return self.seen_absent | self.absent_at_end


class Traffic:
    """Runs for the length of a `with` block, after which `tally` is complete.

    Readers ask only for members whose commit and add have both returned, so any "absent" is a
    broken promise. A lost member comes back with the next rebuild, so they favour the newest;
    `sweep` between two rebuilds leaves nothing to chance.
    """

    def __init__(
        self,
        db: Database,
        connect: Callable[[], Application],
        *,
        insert: str = "INSERT INTO members VALUES (%s)",
        first_member: int = 1,
        writers: Sequence[Order] = tuple(Order),
        overlapping: Sequence[Order] = (),
        readers: int = 2,
        pause: float = 0.002,
        grace: float = math.inf,
        seed: int = 1,
        url: str | None = None,
    ) -> None:
        """Each thread rests for up to `pause` seconds between steps, to widen the races.

        Pass the filter's `grace`, in seconds. A loaded machine can stall a writer for longer
        than that between its add and its INSERT, and nobody asks for such a member.
        `overlapping` are two or more further writers, of whom one always has a transaction open.
        `url` is another way to the database, such as a pooler.
        """
        self.tally = Tally()
        self.members: list[int] = []
        self._url = url or db.url
        self._connect = connect
        self._insert = insert
        self._pause = pause
        self._grace = grace
        self._serial = itertools.count(first_member)
        self._swept = 0
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._errors: list[BaseException] = []
        self._relay = threading.Condition()
        self._newest_open: object = None
        jobs = [(self._write, order) for order in writers] + [(self._read,)] * readers
        jobs += [(self._write, order, True) for order in overlapping]
        self._threads = [
            threading.Thread(target=self._run, args=(random.Random(f"{seed}/{index}"), *job))
            for index, job in enumerate(jobs)
        ]

    def wait_for_writes(self, count: int) -> None:
        """Waits until `count` more members are written."""
        goal = len(self.members) + count
        wait_for(lambda: self._errors or len(self.members) >= goal, f"{count} more writes")
        self._raise_errors()

    def sweep(self) -> None:
        """Asks for every member written since the last sweep."""
        members = self.members[self._swept :]
        self._swept += len(members)
        with closing(self._connect()) as application:
            self._ask(application, members, self.tally.seen_absent)

    def _commit_after_another_began(self, session: connection) -> None:
        with self._relay:
            self._newest_open = session
            self._relay.notify_all()
            while self._newest_open is session and not self._stop.is_set():
                self._relay.wait(OVERLAP)
        self._stop.wait(OVERLAP)
        session.commit()

    def _write(
        self, application: Application, rng: random.Random, order: Order, overlaps: bool = False
    ) -> None:
        commit = self._commit_after_another_began if overlaps else connection.commit
        with closing(psycopg2.connect(self._url)) as session:
            steps = {
                "insert": lambda member: session.cursor().execute(self._insert, [member]),
                "commit": lambda _: commit(session),
                "add": application.add,
            }
            while not self._stop.is_set():
                member = next(self._serial)
                began, ended = {}, {}
                for step in order.value:
                    self._stop.wait(rng.uniform(0, self._pause))
                    began[step] = time.monotonic()
                    steps[step](member)
                    ended[step] = time.monotonic()
                with self._lock:
                    if ended["insert"] - began["add"] > self._grace:
                        self.tally.late += 1
                    else:
                        self.members.append(member)
                        self.tally.written[order] += 1

    def _read(self, application: Application, rng: random.Random) -> None:
        while not self._stop.wait(rng.uniform(0, 2 * self._pause)):
            if newest := self.members[-16:]:
                members = newest + rng.choices(self.members, k=4)
                self._ask(application, members, self.tally.seen_absent)

    def _ask(self, application: Application, members: list[int], absent: set[int]) -> None:
        answers = application.contains(members)
        with self._lock:
            self.tally.lookups += len(members)
            self.tally.unavailable += answers.count(None)
            absent.update(m for m, answer in zip(members, answers, strict=True) if answer is False)

    def _run(self, rng: random.Random, job: Callable[..., None], *arguments: object) -> None:
        try:
            with closing(self._connect()) as application:
                job(application, rng, *arguments)
        except BaseException as error:
            self._errors.append(error)

    def _raise_errors(self) -> None:
        if self._errors:
            raise self._errors[0]

    def __enter__(self) -> "Traffic":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()
        if failure is None:
            self._raise_errors()
            with closing(self._connect()) as application:
                self._ask(application, self.members, self.tally.absent_at_end)
