"""A whole rebuild, against the time that PostgreSQL takes to dump or only count the column."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from bench.lab import FORMATS, Lab
from bench.markdown import count, figure, table, verdict
from bench.measure import interleave, require, timed
from bench.results import Figures

COLUMNS = {"text": "email", "bigint": "id"}


@dataclass(frozen=True)
class Way:
    label: str
    settings: dict[str, Any] = field(default_factory=dict)
    target: float | None = None  # the most time, as a share of COPY's


BASELINES = {
    "floor": Way("`count`, one backend"),
    "copy": Way("`COPY` to /dev/null"),
    "copyquery": Way("`COPY` of the query"),
}
WAYS = BASELINES | {
    "native": Way("native", FORMATS["native"], 0.7),
    "jobs1": Way("native, `jobs: 1`", {"jobs": 1}),
    "redisson": Way("redisson", FORMATS["redisson"], 0.7),
    "query": Way("native, from a `query`", target=1.1),
}
CASES = [f"{way}-{kind}" for kind in COLUMNS for way in WAYS]


def run_psql(lab: Lab, last_word: int, *commands: str) -> float:
    run = timed(*lab.psql(*commands))
    require(run.stdout.split()[-1] == str(last_word), f"expected {last_word} rows: {run.stdout}")
    return run.seconds


def trial(lab: Lab, case: str) -> Callable[[], float]:
    way, kind = case.split("-")
    rows = lab.knobs.rows
    users, column = lab.users(rows), COLUMNS[kind]
    if way == "floor":
        alone = "SET max_parallel_workers_per_gather = 0"
        return lambda: run_psql(lab, rows, alone, f"SELECT count({column}) FROM {users}")
    if way == "copy":
        return lambda: run_psql(lab, rows, rf"\copy {users} ({column}) TO '/dev/null'")
    query = f"SELECT {column} FROM {users}"
    if way == "copyquery":
        return lambda: run_psql(lab, rows, rf"\copy ({query}) TO '/dev/null'")
    source = {"query": query} if way == "query" else {"table": users, "member": column}
    subject = lab.filter(case, **source, **WAYS[way].settings)
    return lambda: subject.rebuild(rows).seconds


def baseline(case: str) -> str:
    return f"copy-{case.split('-')[1]}"


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    needed = {*cases, *map(baseline, cases)}
    trials = {case: trial(lab, case) for case in CASES if case in needed}
    seconds = interleave(trials, lab.knobs.runs or 9)
    for case in trials:
        figures = {"seconds": seconds[case], "copy_seconds": seconds[baseline(case)]}
        yield case, {"rows": lab.knobs.rows, **figures}


def against_copy(figures: Figures) -> float:
    return float(median(figures["seconds"]) / median(figures["copy_seconds"]))


def row(case: str, figures: Figures) -> list[str]:
    name, kind = case.split("-")
    way, seconds, ratio = WAYS[name], figures["seconds"], against_copy(figures)
    return [
        f"{count(figures['rows'])} {kind}",
        way.label,
        figure(median(seconds)),
        f"{figure(min(seconds))} to {figure(max(seconds))}",
        f"{ratio:.2f}",
        verdict(f"at most {way.target}", ratio <= way.target) if way.target else "",
    ]


def render(results: dict[str, Figures]) -> str:
    header = ["Members", "Run", "Seconds", "Range", "Against COPY", "Target"]
    return table(header, (row(case, results[case]) for case in CASES if case in results))
