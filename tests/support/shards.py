"""Numbered tables, spread over any number of databases."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from support.postgres import Database
from support.traffic import Application, Order, Traffic
from support.worker import Worker

PATTERN = "t_link_[0-9]+"
TABLES = 16
GRACE_MS = 100


def create_shards(databases: Sequence[Database], rows: int, tables: int = TABLES) -> None:
    """Each id up to `rows` lies in the table of its remainder, and the tables take turns among the
    databases. `insert_link(id)` writes to some table of that database."""
    for index, db in enumerate(databases):
        numbers = range(index, tables, len(databases))
        for number in numbers:
            db.execute(f"""
                CREATE TABLE t_link_{number} AS
                SELECT n::bigint AS id, 'code' || n AS code FROM generate_series(1, {rows}) AS n
                WHERE n % {tables} = {number}""")
        db.execute(f"""
            CREATE FUNCTION insert_link(id bigint) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
                EXECUTE format('INSERT INTO t_link_%s VALUES ($1, ''code'' || $1)',
                               {index} + {len(databases)} * (id % {len(numbers)})) USING id;
            END $$""")


@contextmanager
def sharded_traffic(
    databases: Sequence[Database], connect: Callable[[], Application], **options: Any
) -> Iterator[list[Traffic]]:
    """Writers on each database, with ids of their own."""
    with ExitStack() as stack:
        yield [
            stack.enter_context(
                Traffic(
                    db,
                    connect,
                    insert="SELECT insert_link(%s)",
                    first_member=1_000_000 * number,
                    seed=number,
                    **options,
                )
            )
            for number, db in enumerate(databases, 1)
        ]


def loses_nothing(
    databases: Sequence[Database], worker: Worker, connect: Callable[[], Application], rebuilds: int
) -> None:
    """Rebuilds the filter `links` under writers in all three orders, and readers."""
    with sharded_traffic(databases, connect, readers=1, grace=GRACE_MS / 1000) as traffics:
        for _ in range(rebuilds):
            for traffic in traffics:
                traffic.wait_for_writes(3)
            worker.rebuild("links")
            for traffic in traffics:
                traffic.sweep()

    for traffic in traffics:
        assert traffic.tally.false_negatives == set()
        assert traffic.tally.unavailable == 0
        assert all(traffic.tally.written[order] > 0 for order in Order)
