"""`make demo`: a filter forgets a tenth of a million users and loses none that sign up meanwhile.
Rows that are then imported with no add come back by themselves.

Everything runs on throw-away servers. Exits 1 if a present member ever reads as absent.
"""

import os
import sys
import textwrap
from dataclasses import dataclass

from support.native import Client, NativeApplication
from support.postgres import Database, Postgres
from support.redis_server import RedisServer
from support.traffic import Order, Tally, Traffic
from support.wait import wait_for
from support.worker import ROOT, Worker

KEY = "bf:emails"
CONFIG = """\
postgres: {postgres}
redis: {redis}
filters:
  emails:
    table: users
    member: email
    key: {key}
    error_rate: 0.01
    schedule: "0 3 * * *"
    recheck: 2s  # so that you need not wait for the default, which is a minute
"""
WRITERS = 2 * tuple(Order)


@dataclass
class Reading:
    """What the filter says about the table's rows and about the deleted ones."""

    present: int
    present_absent: int
    deleted: int
    deleted_maybe: int


def email(user: int) -> str:
    return f"user{user}@example.com"


def styled(text: str, code: str) -> str:
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR")
    return text if plain else f"\033[{code}m{text}\033[0m"


def say(text: str) -> None:
    print(textwrap.indent(text, "   "), flush=True)


def heading(title: str) -> None:
    print(f"\n{styled(title, '1')}", flush=True)


def rebuild(worker: Worker) -> None:
    say(styled("$ bloomswap run --rebuild emails", "36"))
    say(worker.run("run", "--rebuild", "emails").expect(0).stdout.rstrip())


def rebuild_under_traffic(db: Database, worker: Worker) -> Tally:
    with Traffic(
        db,
        lambda: NativeApplication(worker.redis, KEY, spell=email),
        insert="INSERT INTO users VALUES (%s)",
        first_member=2_000_000,
        writers=WRITERS,
        grace=1.0,
    ) as traffic:
        traffic.wait_for_writes(100)
        rebuild(worker)
        traffic.wait_for_writes(100)
    return traffic.tally


def read_filter(db: Database, client: Client, deleted: list[str]) -> Reading:
    present = db.column("SELECT email FROM users")
    say(f"Asking the filter about all {len(present) + len(deleted):,} addresses")
    return Reading(
        present=len(present),
        present_absent=len(present) - client.count_maybe(present),
        deleted=len(deleted),
        deleted_maybe=client.count_maybe(deleted),
    )


def show(before: Reading, after: Reading, tally: Tally) -> None:
    def cells(reading: Reading) -> list[str]:
        return [
            f"{reading.present:,}",
            f"{reading.present_absent:,}",
            f"{reading.deleted:,}",
            f"{reading.deleted_maybe:,}",
            f"{reading.deleted_maybe / reading.deleted:.2%}",
        ]

    labels = ["users", '  that read "absent"', "deleted users", '  that read "maybe"', ""]
    say(f"{'':22}{'before':>12}{'after':>12}")
    for label, old, new in zip(labels, cells(before), cells(after), strict=True):
        say(f"{label:22}{old:>12}{new:>12}")
    print()
    say(
        f"Around the swap: {tally.written.total():,} sign-ups, {tally.lookups:,} lookups, "
        f"{len(tally.false_negatives)} false negatives."
    )


def import_without_adds(db: Database, worker: Worker, client: Client) -> int:
    """Returns how many of the imported users stay absent."""
    imported = db.column(
        "INSERT INTO users SELECT generate_series(5000001, 5001000) RETURNING email"
    )
    db.flush_statistics()

    def count_absent() -> int:
        return len(imported) - client.count_maybe(imported)

    say(f'{count_absent():,} of {len(imported):,} imported users read "absent".\n')
    say(styled("$ bloomswap run --daemon", "36"))
    daemon = worker.start("run", "--daemon")
    wait_for(lambda: "rechecked" in daemon.stdout, "the recheck")
    say(next(line for line in daemon.stdout.splitlines() if "rechecked" in line) + "\n")
    say(f'{count_absent():,} of {len(imported):,} imported users read "absent".')
    return count_absent()


def demonstrate(db: Database, worker: Worker, client: Client) -> bool:
    heading("2. Load a million users")
    db.execute((ROOT / "sql/demo.sql").read_text())

    heading("3. Build the filter from this bloomswap.yaml")
    config = CONFIG.format(postgres=worker.postgres, redis=worker.redis, key=KEY)
    worker.config.write_text(config)
    say(styled(config.rstrip(), "2") + "\n")
    rebuild(worker)

    heading("4. Delete a tenth of the users. A Bloom filter cannot forget them")
    deleted = db.column("DELETE FROM users WHERE id % 10 = 0 RETURNING email")
    before = read_filter(db, client, deleted)

    heading(f"5. Rebuild while {len(WRITERS)} writers sign up new users")
    tally = rebuild_under_traffic(db, worker)
    after = read_filter(db, client, deleted)

    heading("6. Before and after the rebuild")
    show(before, after, tally)

    heading("7. Import users, and forget to add them. The next recheck does it")
    lost = import_without_adds(db, worker, client)
    return not (before.present_absent or after.present_absent or tally.false_negatives or lost)


def main() -> int:
    heading("1. Start a throw-away PostgreSQL and Redis")
    with (
        Postgres() as postgres,
        RedisServer() as redis,
        postgres.create_database() as db,
        Worker(redis.directory, db.url, redis.url) as worker,
        Client(redis.url, KEY) as client,
    ):
        kept_promise = demonstrate(db, worker, client)

    if kept_promise:
        print(styled("\nNo present user read as absent.", "1;32"), "The servers are gone.")
    else:
        print(styled("\nFAILED: a present user read as absent.", "1;31"))
    return 0 if kept_promise else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
