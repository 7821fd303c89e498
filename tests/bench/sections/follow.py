"""`follow` under steady inserts and deletes: whether lag, memory and the log stay flat.

A daemon follows a native filter. Each of pgbench's transactions inserts five rows and deletes the
five oldest. Nothing adds to the filter but the daemon.

Ten times a second a probe row is inserted and an earlier one deleted. Lag is the time from that
commit until libbloomswap, which asks every 20 ms, gives the new answer. A probe is given up after
GIVE_UP seconds and counts as that, since a deleted member can stay a false positive. Sizes are the
largest of each period's samples, one a second. The log's size includes its index, and the dead rows
that autovacuum has yet to reach, so it levels off only in the second minute. To look for slow
growth, use `--seconds 300` or more.

pgbench shares the cores with the servers, and waits at the fence. When processor time is short,
deletes can lag behind inserts, since writers are held for at most a quarter of the time.
"""

import itertools
import re
import signal
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from bench import pgbench
from bench.lab import EMAIL, Lab, email, users_query
from bench.markdown import count, figure, megabytes, paragraphs, table
from bench.measure import note, percentile, require
from bench.results import Figures
from support.native import Answer, Client
from support.wait import wait_for
from support.worker import Process

CASES = ["steady"]

INTERVAL = 2
CHANGES_A_SECOND = 10_000
ROWS_A_TRANSACTION = 5  # inserted, and as many deleted
PERIODS = 4

LOOK_EVERY = 0.02
PROBE_EVERY = 0.1
GIVE_UP = 10 * INTERVAL

# Replaces the oldest rows, so the table keeps its size.
TURNOVER = f"""
SELECT nextval('turnover') AS first \\gset
\\set last :first + {ROWS_A_TRANSACTION - 1}
WITH gone AS (DELETE FROM churn WHERE id BETWEEN :first AND :last)
INSERT INTO churn SELECT id, {EMAIL}
FROM generate_series(:first::bigint + {{rows}}, :last::bigint + {{rows}}) AS id
"""


class Probes:
    """Rows that are inserted and later deleted, with no add, to see when Redis shows each."""

    def __init__(self, lab: Lab, client: Client) -> None:
        self._db = lab.db
        self._client = client
        self._ids = itertools.count(-1, -1)
        self._awaited: dict[int, tuple[str, float]] = {}  # the change, and when it committed
        self._present: deque[int] = deque()
        self.lags: dict[str, list[float]] = {"insert": [], "delete": []}

    def launch(self) -> None:
        # A false positive would show before it was inserted.
        user = next(id for id in self._ids if self._client.contains(email(id)) != Answer.MAYBE)
        self._db.execute("INSERT INTO churn VALUES (%s, %s)", [user, email(user)])
        self._awaited[user] = ("insert", time.monotonic())
        # One delete for each insert, from a stock, so that they fall all over the interval.
        if len(self._present) + len(self._awaited) > 2 * INTERVAL / PROBE_EVERY and self._present:
            user = self._present.popleft()
            self._db.execute("DELETE FROM churn WHERE id = %s", [user])
            self._awaited[user] = ("delete", time.monotonic())

    def look(self) -> None:
        users = list(self._awaited)
        answers = self._client.contains_many(map(email, users))
        require(Answer.UNAVAILABLE not in answers, f"no filter: {self._client.error}")
        for user, answer in zip(users, answers, strict=True):
            change, since = self._awaited[user]
            lag = time.monotonic() - since
            if (answer == Answer.MAYBE) == (change == "insert") or lag > GIVE_UP:
                del self._awaited[user]
                self.lags[change].append(lag)
                if change == "insert":
                    self._present.append(user)


def memory_of(process: Process, field: str) -> int:
    require(process.running, f"the daemon ended:\n{process.stderr}")
    match = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    assert match
    return 1024 * int(match[1])


def redis_bytes(lab: Lab) -> int:
    return int(lab.redis.client.info("memory")["used_memory"])


def watch(lab: Lab, daemon: Process, probes: Probes, seconds: float) -> Figures:
    """One period's lags, and the largest of each size."""
    sizes = []
    start = next_probe = next_size = time.time()
    while (now := time.time()) < start + seconds:
        if now >= next_probe:
            next_probe += PROBE_EVERY
            probes.launch()
        if now >= next_size:
            next_size += 1
            log = lab.db.value(
                "SELECT pg_total_relation_size('bloomswap_churn.bloomswap_churn_log')"
            )
            sizes.append((memory_of(daemon, "VmRSS"), log, redis_bytes(lab)))
        probes.look()
        time.sleep(LOOK_EVERY)
    lags, probes.lags = probes.lags, {"insert": [], "delete": []}
    daemon_size, log, redis = map(max, zip(*sizes, strict=True))
    return {
        "start": start,
        **lags,
        "daemon": daemon_size,
        "log": log,
        "redis": redis,
    }


def load(lab: Lab, rows: int) -> None:
    note(f"  loading {rows:,} rows")
    lab.create("churn", f"AS {users_query(rows)}")
    lab.db.execute(f"""
        ALTER TABLE churn ADD PRIMARY KEY (id);
        DROP SCHEMA IF EXISTS bloomswap_churn CASCADE;
        DROP SEQUENCE IF EXISTS turnover;
        CREATE SEQUENCE turnover INCREMENT {ROWS_A_TRANSACTION}""")
    lab.vacuum("churn")


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    rows, period = lab.knobs.rows, (lab.knobs.seconds or 120) / PERIODS
    load(lab, rows)
    settings = {"table": "churn", "member": "email", "capture": "trigger"}
    plain = lab.filter("churn", **settings)
    plain.install()
    rebuild = plain.rebuild(rows, weigh=True)
    figures = {"rows": rows, "period": period, "bits": rebuild.report["bits"]}
    figures |= {"plain_peak": rebuild.peak_bytes, "plain_redis": redis_bytes(lab)}

    subject = lab.filter("churn", **settings, follow=f"{INTERVAL}s")
    subject.install()
    daemon = subject.worker.start("--json", "run", "--daemon")
    wait_for(lambda: '"rebuilt"' in daemon.stdout, "the daemon's first rebuild")
    script, rate = TURNOVER.format(rows=rows), CHANGES_A_SECOND // (2 * ROWS_A_TRANSACTION)
    periods = []
    with Client(lab.redis.url, "churn") as client, pgbench.writing(lab, script, rate) as writes:
        probes = Probes(lab, client)
        for number in range(1, PERIODS + 1):
            note(f"  period {number} of {PERIODS}")
            periods.append(watch(lab, daemon, probes, period))
    for each in periods:
        done = sum(0 <= write.end - each["start"] < period for write in writes)
        each["changes"] = 2 * ROWS_A_TRANSACTION * done / period
    figures |= {"peak": memory_of(daemon, "VmHWM"), "rebuilds": daemon.stdout.count('"rebuilt"')}
    daemon.send(signal.SIGTERM)
    daemon.wait().expect(0)
    yield cases[0], figures | {"periods": periods}


def lag(seconds: list[float]) -> str:
    return " / ".join(f"{percentile(seconds, at):.2f}" for at in (50, 99)) if seconds else ""


def period_row(number: int, length: float, period: Figures) -> list[str]:
    return [
        f"{number * length:g} to {(number + 1) * length:g}",
        figure(period["changes"]),
        lag(period["insert"]),
        lag(period["delete"]),
        *(megabytes(period[size]) for size in ("daemon", "log", "redis")),
    ]


def summary_rows(figures: Figures) -> list[list[str]]:
    bits = 8 * (figures["peak"] - figures["plain_peak"]) / figures["bits"]
    redis = max(period["redis"] for period in figures["periods"]) - figures["plain_redis"]
    return [
        ["Rebuilds after the first", str(figures["rebuilds"] - 1)],
        [
            f"Daemon's peak beyond a plain rebuild's {megabytes(figures['plain_peak'])}",
            f"{bits:.2f} bits a filter bit",
        ],
        ["Redis's memory beyond a plain rebuild's", megabytes(redis)],
    ]


def render(results: dict[str, Figures]) -> str:
    figures = results["steady"]
    lags = [f"{change} lag, s: median / p99" for change in ("Insert", "Delete")]
    return paragraphs(
        table(
            ["Seconds", "Changes a second", *lags, "Daemon", "Log", "Redis"],
            (period_row(n, figures["period"], each) for n, each in enumerate(figures["periods"])),
        ),
        table([f"On {count(figures['rows'])} rows", "Measured"], summary_rows(figures)),
    )


def page(results: dict[str, Figures]) -> dict[str, str]:
    figures = results["steady"]
    periods = figures["periods"]

    def lag_row(change: str) -> list[str]:
        lags = [seconds for period in periods for seconds in period[change]]
        cells = (f"{figure(percentile(lags, at))} s" if lags else "" for at in (50, 99))
        return [change.capitalize(), *cells]

    return {
        "rows": count(figures["rows"]),
        "interval": f"{INTERVAL}s",
        "seconds": f"{figures['period'] * len(periods):g}",
        "changes": figure(mean(period["changes"] for period in periods)),
        "table": table(["Change", "Median lag", "p99"], map(lag_row, ("insert", "delete"))),
        "peak": megabytes(figures["peak"]),
        "plain_peak": megabytes(figures["plain_peak"]),
        "log": megabytes(max(period["log"] for period in periods)),
    }
