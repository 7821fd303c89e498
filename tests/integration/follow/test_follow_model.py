"""Concurrent writers mix every kind of change under a follower, while a reader checks a model."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg2
import pytest

from support.follower import Followed
from support.native import NativeApplication

WRITERS = 4
MEMBERS_EACH = 30


class BitmapApplication:
    def __init__(self, redis):
        self._redis = redis

    def add(self, member):
        self._redis.setbit("members", member, 1)

    def contains(self, members):
        reads = [word for member in members for word in ("GET", "u1", member)]
        return [bool(bit) for bit in self._redis.execute_command("BITFIELD_RO", "members", *reads)]

    def close(self):
        pass


def present(rows):
    return {member for member, active in rows.values() if active}


class Writer:
    """Owns some members, so it knows at every moment which of them must read as present."""

    def __init__(self, number, seed, promised):
        self.members = range(number * MEMBERS_EACH, (number + 1) * MEMBERS_EACH)
        self.rng = random.Random(f"{seed}/{number}")
        self.rows = {}  # row: (member, active)
        self.promised = promised  # member: a token that lasts while the promise does
        self.rolled_back_adds = set()

    def change(self, cursor, rows):
        rng = self.rng
        kind = rng.choice(["insert", "delete", "move", "toggle"]) if rows else "insert"
        if kind == "insert" and len(rows) < MEMBERS_EACH // 2:
            member = rng.choice(self.members)
            cursor.execute("INSERT INTO members (id) VALUES (%s) RETURNING row", [member])
            rows[cursor.fetchone()[0]] = (member, True)
            return
        row = rng.choice(sorted(rows))
        member, active = rows.pop(row)
        if kind in ("insert", "delete"):
            cursor.execute("DELETE FROM members WHERE row = %s", [row])
            return
        rows[row] = (rng.choice(self.members), active) if kind == "move" else (member, not active)
        cursor.execute("UPDATE members SET id = %s, active = %s WHERE row = %s", [*rows[row], row])

    def transaction(self, session, application, rest):
        rows = dict(self.rows)
        for _ in range(self.rng.randint(1, 3)):
            self.change(session.cursor(), rows)
        came, went = present(rows) - present(self.rows), present(self.rows) - present(rows)
        add_first = self.rng.random() < 0.5
        for member in came if add_first else ():
            application.add(member)
        rest(self.rng.uniform(0, 0.004))
        if self.rng.random() < 0.15:
            session.rollback()
            self.rolled_back_adds |= came if add_first else set()
            return
        for member in went:
            del self.promised[member]
        session.commit()
        for member in () if add_first else came:
            application.add(member)
        self.promised.update({member: object() for member in came})
        self.rows = rows

    def run(self, url, connect, transactions):
        with closing(psycopg2.connect(url)) as session, closing(connect()) as application:
            for _ in range(transactions):
                self.transaction(session, application, threading.Event().wait)


def read(connect, promised, done):
    """Returns the lookups made, and the members seen absent while they were promised."""
    lookups, absent = 0, set()
    with closing(connect()) as application:
        while not done.wait(0.001):
            if before := dict(promised):
                answers = application.contains(list(before))
                lookups += len(answers)
                for (member, token), answer in zip(before.items(), answers, strict=True):
                    if not answer and promised.get(member) is token:
                        absent.add(member)
    return lookups, absent


@pytest.mark.parametrize(
    ("format", "transactions", "seed"),
    [
        ("bitmap", 400, 1),
        ("native", 400, 2),
        pytest.param("bitmap", 2_500, 3, marks=pytest.mark.slow),
        pytest.param("native", 2_500, 4, marks=pytest.mark.slow),
    ],
)
def test_no_present_member_reads_absent_and_the_filter_ends_as_a_rebuild_would(
    db, worker, redis_server, format, transactions, seed
):
    def connect():
        if format == "bitmap":
            return BitmapApplication(redis_server.client)
        return NativeApplication(redis_server.url, "members")

    followed = Followed(db, worker, redis_server.client)
    followed.insert(1_000, 1_100)
    daemon = followed.start(format)
    promised, done = {}, threading.Event()
    writers = [Writer(number, seed, promised) for number in range(WRITERS)]

    with ThreadPoolExecutor(WRITERS + 1) as pool:
        reader = pool.submit(read, connect, promised, done)
        try:
            for job in [pool.submit(w.run, db.url, connect, transactions) for w in writers]:
                job.result()
        finally:
            done.set()
    lookups, absent = reader.result()

    assert lookups > 1_000
    assert absent == set()

    # The follower never saw these adds. A row that comes and goes takes their bits with it.
    for member in set().union(*(writer.rolled_back_adds for writer in writers)):
        db.execute("INSERT INTO members (id, note) VALUES (%s, 'passing')", [member])
    db.execute("DELETE FROM members WHERE note = 'passing'")
    followed.wait_until_equal_to_a_rebuild()
    assert daemon.outcomes("members") == ["rebuilt"]
