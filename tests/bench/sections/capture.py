"""What capture costs writers, and how long a member stays absent where it is healed afterwards.

The table has a primary key. For absence and pause, four writers insert WRITES_A_SECOND rows a
second between them, one to a transaction.

Absence: writers add, then INSERT and commit, which is the order in which both captures heal a
member after the swap. The filter is a bitmap, where no false positive can hide a loss. A watcher
reads every new member's bit, with 0.25 ms between reads, and times each committed member that it
finds absent. The percentiles are of those members alone. "Lost" counts those that are still absent
after the last rebuild.

Pause: the report's `pause_ms`, and the slowest of pgbench's transactions that began during each
rebuild. Each rebuild is followed by a rest of the same length, which shows how slow the slowest
write is anyway. The pause is a few round trips, so it follows the machine's speed.

Cost: prepared single-row inserts from one pgbench connection, then one INSERT ... SELECT, on a
fresh table in each round. While "capturing", a rebuild is held in its scan, and the log must get
every row. With `fsync = on` a commit takes longer, and the trigger's share of a single-row insert
is smaller.
"""

import bisect
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from statistics import median
from typing import Any

from bench import pgbench
from bench.lab import EMAIL, Filter, Lab, users_query
from bench.markdown import count, counted, figure, milliseconds, paragraphs, rounds, table
from bench.measure import alongside, interleave, note, percentile, require
from bench.results import Figures
from support.wait import wait_for

TABLE_ROWS = 100_000
WRITES_A_SECOND = 2000
SINGLE_ROWS = 20_000
BULK_ROWS = 200_000

LOG = "bloomswap_signups.bloomswap_signups_log"
INSERT = f"INSERT INTO signups SELECT id, {EMAIL} FROM {{}} AS id"
INSERT_NEXT = INSERT.format("nextval('signups_id_seq')")

CAPTURES: dict[str, Any] = {"trigger": "trigger", "column": {"column": "created", "overlap": "5s"}}
STATES = {"none": "No trigger", "idle": "Between rebuilds", "capturing": "During a rebuild"}
CASES = ["absent-trigger", "absent-column", "pause", "cost"]


def load(lab: Lab) -> int:
    """Makes the table `signups` anew, without a trigger, and returns its rows."""
    rows = lab.knobs.scaled(TABLE_ROWS)
    columns = "id bigserial PRIMARY KEY, email text, created timestamptz DEFAULT clock_timestamp()"
    lab.create("signups", f"({columns})")
    lab.db.execute(f"""
        DROP SCHEMA IF EXISTS bloomswap_signups CASCADE;
        INSERT INTO signups SELECT *, now() - interval '1 day' FROM ({users_query(rows)}) users;
        SELECT setval('signups_id_seq', {rows})""")
    lab.vacuum("signups")
    lab.clear()
    return rows


def triggered(lab: Lab, **settings: Any) -> Filter:
    subject = lab.filter("signups", table="signups", member="email", capture="trigger", **settings)
    subject.install()
    return subject


def measure_absence(lab: Lab, capture: str) -> Figures:
    rows, rebuilds = load(lab), lab.knobs.runs or 100
    # In this order of writing, the guarantee needs the INSERT within `grace` of the add.
    settings = {"format": "bitmap", "capture": CAPTURES[capture], "grace": "100ms"}
    subject = lab.filter("signups", table="signups", member="id", **settings)
    if capture == "trigger":
        subject.install()
    else:
        lab.db.execute("CREATE INDEX ON signups (created)")
    subject.rebuild(rows)
    insert = INSERT.format("CAST($1 AS bigint)")
    traffic = [lab.redis.port, subject.name, rows + 1, pgbench.WRITERS, WRITES_A_SECOND]
    with alongside("absence", lab.db.url, insert, *traffic) as lines:
        for _ in range(rebuilds):
            subject.rebuild(rows, growing=True)
    *absences, written, lost = (int(line.split()[1]) for line in lines)
    seconds = [microseconds / 1e6 for microseconds in absences]
    return {"rebuilds": rebuilds, "written": written, "lost": lost, "seconds": seconds}


def slowest_in_each(
    windows: list[tuple[float, float]], writes: list[pgbench.Transaction]
) -> list[float]:
    """For each window in which a write began, the longest that such a write took."""
    starts = [start for start, _ in windows]
    slowest: dict[int, float] = {}
    for write in writes:
        index = bisect.bisect(starts, write.start) - 1
        if index >= 0 and write.start <= windows[index][1]:
            slowest[index] = max(slowest.get(index, 0), write.end - write.start)
    return list(slowest.values())


def measure_pause(lab: Lab) -> Figures:
    rows, subject = load(lab), triggered(lab)
    subject.rebuild(rows)
    reported, rebuilding, resting = [], [], []
    with pgbench.writing(lab, INSERT_NEXT, WRITES_A_SECOND) as writes:
        for _ in range(lab.knobs.runs or 300):
            start = time.time()
            reported.append(subject.rebuild(rows, growing=True).report["pause_ms"] / 1000)
            middle = time.time()
            time.sleep(middle - start)
            rebuilding.append((start, middle))
            resting.append((middle, time.time()))
    return {
        "reported": reported,
        "rebuilding": slowest_in_each(rebuilding, writes),
        "resting": slowest_in_each(resting, writes),
    }


@contextmanager
def capturing(lab: Lab, subject: Filter) -> Iterator[None]:
    """Keeps a rebuild in its scan during the block."""
    held = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'"
    rebuild = subject.worker.start_rebuild(subject.name)
    wait_for(lambda: lab.db.value(f"{held} AND granted"), "capture to begin")
    yield
    require(rebuild.running, f"the rebuild ended early:\n{rebuild.stderr}")
    rebuild.send(signal.SIGTERM)
    rebuild.wait()


def time_inserts(lab: Lab, state: str) -> Figures:
    """The seconds that a row takes, in a statement of its own and in one of many rows."""
    singles, bulk = lab.knobs.scaled(SINGLE_ROWS), lab.knobs.scaled(BULK_ROWS)
    first = load(lab) + singles + 1
    subject = None if state == "none" else triggered(lab, scan_rate=1)
    with capturing(lab, subject) if subject and state == "capturing" else nullcontext():
        single = pgbench.seconds_each(lab, INSERT_NEXT, singles)
        started = time.perf_counter()
        lab.db.execute(INSERT.format(f"generate_series({first}, {first + bulk - 1})"))
        seconds = time.perf_counter() - started
        logged = lab.db.value(f"SELECT count(*) FROM {LOG}") if subject else 0
    expected = singles + bulk if state == "capturing" else 0
    require(logged == expected, f"{logged} rows were logged, not {expected}, in state {state}")
    return {"single": single, "bulk": seconds / bulk}


def measure_cost(lab: Lab) -> Figures:
    trials = {state: partial(time_inserts, lab, state) for state in STATES}
    runs = interleave(trials, lab.knobs.runs or 3, warm_up=False)
    return {"bulk_rows": lab.knobs.scaled(BULK_ROWS), **runs}


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    ways: dict[str, Callable[[Lab], Figures]] = {"pause": measure_pause, "cost": measure_cost}
    ways |= {f"absent-{name}": partial(measure_absence, capture=name) for name in CAPTURES}
    for case in cases:
        note(f"  {case}")
        yield case, ways[case](lab)


def summary(seconds: list[float]) -> list[str]:
    return [milliseconds(percentile(seconds, at)) if seconds else "" for at in (50, 99, 100)]


def absence_row(capture: str, figures: Figures) -> list[str]:
    seconds, lost = figures["seconds"], figures["lost"]
    return [
        capture,
        f"{figures['written']:,} over {figures['rebuilds']:,} rebuilds",
        f"{len(seconds):,}",
        *summary(seconds),
        f"{lost:,}",
    ]


def pause_table(figures: Figures) -> str:
    return table(
        [f"Over {len(figures['reported']):,} rebuilds", "Median", "p99", "Worst"],
        [
            ["The report's `pause_ms`", *summary(figures["reported"])],
            ["The slowest write during a rebuild", *summary(figures["rebuilding"])],
            ["The slowest in as long a time without", *summary(figures["resting"])],
        ],
    )


def cost_table(figures: Figures) -> str:
    def cost(state: str, how: str) -> str:
        return f"{figure(median(run[how] for run in figures[state]) * 1e6)} µs"

    return table(
        ["Time for a row", "Inserted singly", f"{count(figures['bulk_rows'])} at once"],
        ([label, cost(state, "single"), cost(state, "bulk")] for state, label in STATES.items()),
    )


def render(results: dict[str, Figures]) -> str:
    absences = {name: results.get(f"absent-{name}") for name in CAPTURES}
    return paragraphs(
        table(
            ["Capture", "Writes", "Seen absent", "For: median", "p99", "Worst", "Lost"],
            (absence_row(name, figures) for name, figures in absences.items() if figures),
        ),
        pause_table(results["pause"]) if "pause" in results else "",
        cost_table(results["cost"]) if "cost" in results else "",
    )


def page(results: dict[str, Figures]) -> dict[str, str]:
    pauses = results["pause"]["reported"]
    absences = {name: results[f"absent-{name}"] for name in CAPTURES}
    delays = [["Writers' pause, trigger", *summary(pauses)]]
    delays += [[f"Absence, {name}", *summary(its["seconds"])] for name, its in absences.items()]

    def total(field: str) -> int:
        return sum(figures[field] for figures in absences.values())

    return {
        "rate": count(WRITES_A_SECOND),
        "pauses": counted(len(pauses), "rebuild"),
        "rebuilds": counted(total("rebuilds"), "rebuild"),
        "written": count(total("written")),
        "absent": count(sum(len(figures["seconds"]) for figures in absences.values())),
        "lost": count(total("lost")),
        "delays": table(["Delay", "Median", "p99", "Worst"], delays),
        "rounds": rounds(results["cost"]["none"]),
        "cost": cost_table(results["cost"]),
    }
