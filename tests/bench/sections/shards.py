"""What it costs to have the rows in sixteen tables, in place of one.

The same rows lie in one table, and by the remainder of their id in sixteen that a pattern matches.
The two rebuilds take turns. Times are medians, and the memory is the largest resident size.
"""

from collections.abc import Iterator
from functools import partial
from statistics import median

from bench.lab import FORMATS, Lab
from bench.markdown import count, figure, megabytes, table
from bench.measure import interleave
from bench.results import Figures

CASES = ["sixteen"]
TABLES = 16
LABELS = {"one": "One table", "many": "Sixteen tables"}


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    rows = lab.knobs.rows
    whole = lab.users(rows)
    for number in range(TABLES):
        lab.create(f"shard_{number}", f"AS SELECT * FROM {whole} WHERE id % {TABLES} = {number}")
        lab.vacuum(f"shard_{number}")
    settings = FORMATS["native"] | {"member": "email"}
    trials = {
        name: partial(lab.filter(name, table=source, **settings).rebuild, rows, weigh=True)
        for name, source in (("one", whole), ("many", "shard_[0-9]+"))
    }
    runs = interleave(trials, lab.knobs.runs or 5)
    for number in range(TABLES):
        lab.db.execute(f"DROP TABLE shard_{number}")
    figures = {
        "rows": rows,
        "seconds": {name: [run.seconds for run in runs[name]] for name in runs},
        "peak_bytes": {name: max(run.peak_bytes for run in runs[name]) for name in runs},
    }
    yield cases[0], figures


def render(results: dict[str, Figures]) -> str:
    figures = results["sixteen"]
    seconds, peak = figures["seconds"], figures["peak_bytes"]
    return table(
        [f"{count(figures['rows'])} rows in", "Seconds", "Memory"],
        ([LABELS[name], figure(median(seconds[name])), megabytes(peak[name])] for name in LABELS),
    )


def page(results: dict[str, Figures]) -> dict[str, str]:
    return {"table": render(results)}
