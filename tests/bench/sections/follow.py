"""`follow` under steady inserts and deletes: whether lag, memory and the log stay flat."""

import itertools
import re
import signal
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from bench import pgbench
from bench.lab import EMAIL, Lab, email, users_query
from bench.markdown import count, figure, megabytes, paragraphs, table, verdict
from bench.measure import note, percentile, require
from bench.results import Figures
from support.native import Answer, Client
from support.wait import wait_for
from support.worker import Process

CASES = ["steady"]

INTERVAL = 2
CHANGES_A_SECOND = 10_000
ROWS_A_TRANSACTION = 5  # inserted, and as many deleted
PERIODS = 5

LOOK_EVERY = 0.02
PROBE_EVERY = 0.1
GIVE_UP = 10 * INTERVAL

MOST_GROWTH = 1.25
MOST_BITS = 4
REDIS_SLACK = 1e6  # for the buffers of a few more clients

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
            log = lab.db.value("SELECT pg_total_relation_size('bloomswap_churn_log')")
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
        DROP TABLE IF EXISTS bloomswap_churn_log;
        DROP SEQUENCE IF EXISTS turnover;
        CREATE SEQUENCE turnover INCREMENT {ROWS_A_TRANSACTION}""")
    lab.vacuum("churn")


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    rows, period = lab.knobs.rows, (lab.knobs.seconds or 300) / PERIODS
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


def growth_row(label: str, values: list[float]) -> list[str]:
    half = len(values) // 2
    growth = max(values[-half:]) / max(values[:half])
    target = verdict(f"at most {MOST_GROWTH}", growth <= MOST_GROWTH)
    return [f"{label}, last two periods against first two", f"{growth:.2f}", target]


def summary_rows(figures: Figures) -> list[list[str]]:
    periods = figures["periods"]
    changes = sum(period["changes"] for period in periods) / len(periods)
    lags = [percentile(period["insert"] + period["delete"] or [GIVE_UP], 99) for period in periods]
    bits = 8 * (figures["peak"] - figures["plain_peak"]) / figures["bits"]
    redis = max(period["redis"] for period in periods) - figures["plain_redis"]
    rebuilds = figures["rebuilds"] - 1
    return [
        [
            "Changes a second",
            figure(changes),
            verdict(f"{CHANGES_A_SECOND:,}", changes >= 0.98 * CHANGES_A_SECOND),
        ],
        ["Rebuilds after the first", str(rebuilds), verdict("none", rebuilds == 0)],
        [
            "Lag, worst p99 of a period",
            f"{max(lags):.2f} s",
            verdict("two intervals", max(lags) <= 2 * INTERVAL),
        ],
        growth_row("Lag", lags),
        growth_row("Daemon's memory", [period["daemon"] for period in periods]),
        growth_row("Log", [period["log"] for period in periods]),
        [
            f"Daemon's peak beyond a plain rebuild's {megabytes(figures['plain_peak'])}",
            f"{bits:.2f} bits a filter bit",
            verdict(f"at most {MOST_BITS}", bits <= MOST_BITS),
        ],
        [
            "Redis's memory beyond a plain rebuild's",
            megabytes(redis),
            verdict(f"under {REDIS_SLACK / 1e6:g} MB", redis < REDIS_SLACK),
        ],
    ]


def render(results: dict[str, Figures]) -> str:
    figures = results["steady"]
    lags = [f"{change} lag, s: median / p99" for change in ("Insert", "Delete")]
    return paragraphs(
        table(
            ["Seconds", "Changes a second", *lags, "Daemon", "Log", "Redis"],
            (period_row(n, figures["period"], each) for n, each in enumerate(figures["periods"])),
        ),
        table([f"On {count(figures['rows'])} rows", "Measured", "Target"], summary_rows(figures)),
    )
