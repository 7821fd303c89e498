"""Lookups a second from one thread, through each format's own client."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median

from bench import redisson
from bench.lab import FORMATS, Lab
from bench.markdown import count, figure, table
from bench.measure import interleave, timed, tool
from bench.results import Figures

BATCH = 1000

# Each client's label and format.
CLIENTS = {
    "library": ("libbloomswap", "native"),
    "module": ("`BF.EXISTS` and `BF.MEXISTS`, by hiredis", "redisbloom"),
    "java": ("Redisson's `contains`", "redisson"),
}
CASES = list(CLIENTS)


def through_c(client: str, port: int, *request: object) -> float:
    return float(timed(tool("lookups"), client, port, *request).stdout)


def through_java(client: redisson.Redisson, *request: object) -> float:
    lookups, seconds = client.ask("contains", *request)
    return lookups / seconds


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    if "module" in cases and not lab.has_module(["module"]):
        cases = [case for case in cases if case != "module"]
    rows, milliseconds = lab.knobs.rows, round(1000 * (lab.knobs.seconds or 1.5))
    trials: dict[str, Callable[[], float]] = {}
    with ExitStack() as stack:
        for case in cases:
            settings = FORMATS[CLIENTS[case][1]]
            lab.filter(case, table=lab.users(rows), member="email", **settings).rebuild(rows)
            ask = partial(through_c, case, lab.redis.port)
            if case == "java":
                ask = partial(through_java, stack.enter_context(redisson.running(lab.redis.port)))
            for batch in (1, BATCH):
                trials[f"{case} {batch}"] = partial(ask, case, rows, batch, milliseconds)
        rates = interleave(trials, lab.knobs.runs or 5)
    for case in cases:
        yield (
            case,
            {"rows": rows, "singly": rates[f"{case} 1"], "batched": rates[f"{case} {BATCH}"]},
        )


def row(case: str, figures: Figures) -> list[str]:
    rates = (figure(median(figures[how])) for how in ("singly", "batched"))
    return [CLIENTS[case][0], count(figures["rows"]), *rates]


def render(results: dict[str, Figures]) -> str:
    header = ["Client", "Members", "Lookups a second, singly", f"In batches of {BATCH:,}"]
    return table(header, (row(case, results[case]) for case in CASES if case in results))
