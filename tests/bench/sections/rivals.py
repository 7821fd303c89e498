"""A rebuild, against filling the same kind of filter through its own client."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import redisson
from bench.lab import FORMATS, Filter, Lab, email, spread
from bench.markdown import count, figure, table, verdict
from bench.measure import interleave, require, timed, tool
from bench.results import Figures

ERROR_RATE = 0.01
REDISSON_ROWS = 500_000
KEY = "rival"


@dataclass(frozen=True)
class Rival:
    label: str
    format: str
    target: int  # how many times faster a rebuild should be


RIVALS = {
    "jdbc": Rival("JDBC into Redisson's `add(Collection)`", "redisson", 50),
    "madd": Rival("`COPY` piped into `BF.MADD`", "redisbloom", 3),
}
CASES = list(RIVALS)


def our_filter(lab: Lab, name: str, case: str) -> Filter:
    rows = lab.knobs.rows
    settings = FORMATS[RIVALS[case].format] | {"capacity": rows, "error_rate": ERROR_RATE}
    return lab.filter(name, table=lab.users(rows), member="email", **settings)


def fill_by_jdbc(lab: Lab, client: redisson.Redisson, rows: int) -> float:
    url = f"jdbc:postgresql://127.0.0.1:{lab.db.server.port}/{lab.db.name}?user=postgres"
    query = f"SELECT email FROM {lab.users(rows)}"
    added, seconds = client.ask("fill", KEY, lab.knobs.rows, ERROR_RATE, url, query)
    require(added == rows, f"Redisson added {added} of {rows} rows")
    return seconds


def fill_by_madd(lab: Lab, rows: int) -> float:
    redis_cli = Path(lab.redis.binary).with_name("redis-cli")
    stages = [
        lab.psql(f"COPY {lab.users(rows)} (email) TO STDOUT"),
        [str(tool("madd")), KEY],
        [str(redis_cli), "-h", "127.0.0.1", "-p", str(lab.redis.port), "--pipe"],
    ]
    lab.redis.client.delete(KEY)
    lab.redis.client.execute_command("BF.RESERVE", KEY, ERROR_RATE, rows)
    run = timed("bash", "-o", "pipefail", "-c", " | ".join(map(shlex.join, stages)))
    require(run.stderr.split() == [str(rows)], f"expected {rows} rows: {run.stderr}")
    return run.seconds


def race(lab: Lab, case: str, rival_rows: int, fill: Callable[[], float]) -> Figures:
    rows, ours = lab.knobs.rows, our_filter(lab, case, case)
    trials = {"seconds": lambda: ours.rebuild(rows).seconds, "rival_seconds": fill}
    seconds = interleave(trials, lab.knobs.runs or 3)
    our_filter(lab, KEY, case).require_members(map(email, spread(rival_rows)))
    return {"rows": rows, "rival_rows": rival_rows, **seconds}


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    if "jdbc" in cases:
        few = lab.knobs.scaled(REDISSON_ROWS)
        with redisson.running(lab.redis.port) as client:
            yield "jdbc", race(lab, "jdbc", few, lambda: fill_by_jdbc(lab, client, few))
    if "madd" in cases and lab.has_module(["madd"]):
        rows = lab.knobs.rows
        yield "madd", race(lab, "madd", rows, lambda: fill_by_madd(lab, rows))


def row(rival: Rival, figures: Figures) -> list[str]:
    theirs = figures["rival_rows"] / median(figures["rival_seconds"])
    ours = figures["rows"] / median(figures["seconds"])
    return [
        rival.label,
        f"{figure(theirs)} (on {count(figures['rival_rows'])})",
        f"{figure(ours)} (on {count(figures['rows'])})",
        figure(ours / theirs),
        verdict(f"at least {rival.target}", ours / theirs >= rival.target),
    ]


def render(results: dict[str, Figures]) -> str:
    header = ["Rival", "Its rows a second", "bloomswap's, same format", "Times faster", "Target"]
    return table(header, (row(RIVALS[case], results[case]) for case in CASES if case in results))
