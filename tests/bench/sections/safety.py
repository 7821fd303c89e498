"""What the comparison with the live filter, and a read of the changed rows, cost.

The tests' build of the program rebuilds a live filter with the comparison and without it. The share
is the median of each round's ratio, and the memory is the difference of the largest resident sizes.
The share is smaller than the noise of a few rounds, so the page leaves it out: to tell a few per
cent apart, use `--runs 21`.

For the recheck, an UPDATE changes some rows after a rebuild, and a plain `run` finds and adds them.
psql counts the same table, with PostgreSQL's default parallel workers. The closing read of
`capture: reread` costs the same as the recheck.
"""

import json
from collections.abc import Iterator
from statistics import median

from bench.lab import FORMATS, Lab, users_query
from bench.markdown import count, figure, megabytes, paragraphs, rounds, table
from bench.measure import interleave, require, timed
from bench.results import Figures
from support.cron import Cron
from support.worker import BUILD

COMPARED = {
    "compare-bits": ("native, bit by bit", FORMATS["native"] | {"member": "email"}),
    "compare-sample": ("redisbloom, by a sample", FORMATS["redisbloom"] | {"member": "email"}),
    "compare-count": (
        "bitmap, by counting",
        {"format": "bitmap", "capture": "none", "member": "id"},
    ),
}
CASES = [*COMPARED, "reread"]
CHANGED_ROWS = 1_000


def compare(lab: Lab, case: str) -> Figures:
    rows = lab.knobs.rows
    ours = lab.filter(case, table=lab.users(rows), **COMPARED[case][1])
    trials = {
        "with": lambda: ours.rebuild(rows, weigh=True, without="nothing"),
        "without": lambda: ours.rebuild(rows, weigh=True, without="comparison"),
    }
    runs = interleave(trials, lab.knobs.runs or 3)
    return {
        "rows": rows,
        "seconds": {name: [run.seconds for run in runs[name]] for name in runs},
        "peak_bytes": {name: max(run.peak_bytes for run in runs[name]) for name in runs},
    }


def reread(lab: Lab) -> Figures:
    rows = lab.knobs.rows
    lab.create("changing", f"AS {users_query(rows)}")
    lab.vacuum("changing")
    ours = lab.filter("reread", table="changing", member="email", recheck="1ms")

    def recheck() -> float:
        ours.rebuild(rows)
        Cron(ours.worker, lab.redis.client).skip_waits()
        lab.db.execute("UPDATE changing SET email = 'x' || email WHERE id <= %s", [CHANGED_ROWS])
        run = timed(BUILD / "bloomswap", "--config", ours.worker.config, "--json")
        report = json.loads(run.stdout)
        require((report["outcome"], report["rows"]) == ("rechecked", CHANGED_ROWS), str(report))
        return run.seconds

    counting = lab.psql("SELECT count(*) FROM changing")
    trials = {"seconds": recheck, "count_seconds": lambda: timed(*counting).seconds}
    return {"rows": rows, **interleave(trials, lab.knobs.runs or 3)}


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    for case in cases:
        if case == "reread":
            yield case, reread(lab)
        elif case != "compare-sample" or lab.has_module([case]):
            yield case, compare(lab, case)


def comparison_row(label: str, figures: Figures) -> list[str]:
    seconds, peak = figures["seconds"], figures["peak_bytes"]
    ratio = median(a / b for a, b in zip(seconds["with"], seconds["without"], strict=True))
    more_bytes = peak["with"] - peak["without"]
    return [
        f"{count(figures['rows'])}, {label}",
        figure(median(seconds["without"])),
        f"{100 * (ratio - 1):+.1f}%",
        megabytes(max(more_bytes, 0)),
    ]


def reread_row(figures: Figures) -> list[str]:
    ours, counting = median(figures["seconds"]), median(figures["count_seconds"])
    return [
        f"{count(CHANGED_ROWS)} of {count(figures['rows'])}",
        figure(ours),
        figure(counting),
        figure(ours / counting),
    ]


def render(results: dict[str, Figures]) -> str:
    return paragraphs(
        table(
            ["Rebuild", "Seconds without the comparison", "It adds", "And in memory"],
            (comparison_row(COMPARED[c][0], results[c]) for c in COMPARED if c in results),
        ),
        table(
            ["Changed rows", "Seconds for the recheck", "For `count(*)`", "Ratio"],
            [reread_row(results["reread"])] if "reread" in results else [],
        ),
    )


def page(results: dict[str, Figures]) -> dict[str, str]:
    figures = results["reread"]
    changed, seconds, count_seconds, _ = reread_row(figures)
    return {
        "changed": changed,
        "seconds": seconds,
        "count_seconds": count_seconds,
        "rounds": rounds(figures["seconds"]),
    }
