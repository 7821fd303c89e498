"""What `monitor: true` costs, and how many adds it can take, on a bitmap under `trigger`.

Open: the writers and the watcher are those of the capture section's absence cases, and `grace` has
its default.

Latency: one client sends each command again and again, and waits for each reply. The rounds take
turns with and without a rebuild that keeps its monitor open in a long `grace`. Values are random
bytes, which cost Redis the most to spell out.

Rates: adds come at random moments. A rate gets 100 rebuilds, and at the second failure the next
lower one is tried. "Far" puts a proxy between the worker and Redis, which holds each request for a
millisecond. The adds share their cores with the servers, so they pause more often than those of
many machines would. Another client sends PING every millisecond.
"""

import random
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from statistics import median
from typing import Any

from redis import Connection

from bench import pgbench
from bench.lab import Filter, Lab
from bench.markdown import count, counted, figure, milliseconds, paragraphs, rounds, table
from bench.measure import alongside, interleave, note, percentile, require
from bench.results import Figures
from bench.sections.capture import INSERT, load
from support.proxy import Proxy
from support.wait import wait_for

WRITES_A_SECOND = 1000
RATES = (100_000, 50_000, 20_000, 10_000, 5000, 2000, 1000)
DELAYS = {"rates-near": 0.0, "rates-far": 0.001}
CASES = ["open", "latency", *DELAYS]

# Each with the number of times that a round sends it.
COMMANDS: dict[str, tuple[int, list[Any]]] = {
    "`GETBIT`": (2000, ["GETBIT", "signups", 1]),
    "`SET` of 1 KB": (2000, ["SET", "value", random.Random(1).randbytes(1000)]),
    "`SET` of 1 MB": (5, ["SET", "value", random.Random(1).randbytes(1_000_000)]),
}


def monitored(lab: Lab, rows: int, **settings: Any) -> Filter:
    usual = {"format": "bitmap", "capture": "trigger", "monitor": True}
    subject = lab.filter("signups", table="signups", member="id", **usual, **settings)
    subject.install()
    if not lab.redis.client.exists(subject.name):
        subject.rebuild(rows)
    return subject


def measure_open(lab: Lab) -> Figures:
    rows = load(lab)
    subject = monitored(lab, rows, grace="1s")
    insert = INSERT.format("CAST($1 AS bigint)")
    traffic = [lab.redis.port, subject.name, rows + 1, pgbench.WRITERS, WRITES_A_SECOND]
    with alongside("absence", lab.db.url, insert, *traffic) as lines:
        reports = [subject.rebuild(rows, growing=True).report for _ in range(lab.knobs.runs or 30)]
    *absences, written, _ = lines
    return {
        "seconds": [report["monitor_ms"] / 1000 for report in reports],
        "tries": [report["monitor_tries"] for report in reports],
        "written": int(written.split()[1]),
        "absent": len(absences),
    }


@contextmanager
def monitoring(lab: Lab, subject: Filter) -> Iterator[None]:
    def is_open() -> bool:
        return any("O" in client["flags"] for client in lab.redis.client.client_list())

    rebuild = subject.worker.start_rebuild(subject.name)
    wait_for(is_open, "the monitor to open")
    yield
    require(is_open(), f"the monitor closed early:\n{rebuild.stderr}")
    rebuild.send(signal.SIGTERM)
    rebuild.wait()


def median_wait(port: int, times: int, command: list[Any]) -> float:
    request = b"".join(Connection().pack_command(*command))
    waits = []
    with socket.create_connection(("127.0.0.1", port)) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for _ in range(times):
            started = time.perf_counter()
            link.sendall(request)
            reply = link.recv(100)
            waits.append(time.perf_counter() - started)
            require(reply in (b"+OK\r\n", b":1\r\n"), f"Redis answered {reply!r}")
    return median(waits)


def measure_latency(lab: Lab) -> Figures:
    rows = load(lab)
    monitored(lab, rows)
    subject = monitored(lab, rows, grace="10m")

    def send_all(is_open: bool) -> Figures:
        with monitoring(lab, subject) if is_open else nullcontext():
            return {name: median_wait(lab.redis.port, *sent) for name, sent in COMMANDS.items()}

    trials = {"closed": partial(send_all, False), "open": partial(send_all, True)}
    return interleave(trials, lab.knobs.runs or 5)


def rebuild_under(lab: Lab, subject: Filter, rows: int, rate: int) -> Figures:
    reports: list[Figures] = []
    failed = 0
    with (
        alongside("adds", lab.redis.port, subject.name, rows, rate) as reached,
        alongside("ping", lab.redis.port) as ping,
    ):
        while len(reports) < (lab.knobs.runs or 100) and failed < 2:
            reports.append(subject.worker.start_rebuild(subject.name).wait().report)
            error = reports[-1].get("error", "")
            require(not error or "no moment" in error or "monitor" in error, error)
            failed += bool(error)
    require(int(reached[0]) > 0.95 * rate, f"only {reached[0]} adds a second, not {rate}")
    return {
        "rate": rate,
        "failed": failed,
        "seconds": [report["monitor_ms"] / 1000 for report in reports],
        "tries": [report["monitor_tries"] for report in reports],
        "ping": int(ping[0]) / 1e6,
    }


def measure_rates(lab: Lab, delay: float) -> Figures:
    rows = load(lab)
    steps: list[Figures] = []
    with Proxy(lab.redis.port) as proxy:
        proxy.delay = delay
        url = f"redis://127.0.0.1:{proxy.port}" if delay else lab.redis.url
        subject = monitored(lab, rows, redis=url)
        for rate in RATES:
            note(f"    {rate:,} adds a second")
            steps.append(rebuild_under(lab, subject, rows, rate))
            if steps[-1]["failed"] <= 1:
                break
    return {"steps": steps}


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    for case in cases:
        note(f"  {case}")
        if case in DELAYS:
            yield case, measure_rates(lab, DELAYS[case])
        else:
            yield case, measure_open(lab) if case == "open" else measure_latency(lab)


def latency_table(figures: Figures) -> str:
    def wait(state: str, command: str) -> str:
        return milliseconds(median(run[command] for run in figures[state]))

    return table(
        ["Another client's", "Usually", "With the monitor open"],
        ([command, wait("closed", command), wait("open", command)] for command in COMMANDS),
    )


def swaps_row(label: str, figures: Figures) -> list[str]:
    seconds, tries = figures["seconds"], figures["tries"]
    return [
        label,
        f"{len(seconds) - figures.get('failed', 0)} of {len(seconds)}",
        f"{milliseconds(median(seconds))}, {milliseconds(max(seconds))}",
        f"{percentile(tries, 50):,}, {max(tries):,}",
        milliseconds(figures["ping"]) if "ping" in figures else "",
    ]


def render(results: dict[str, Figures]) -> str:
    rows = [
        swaps_row(f"{case}, {step['rate']:,} a second", step)
        for case in DELAYS
        for step in results.get(case, {}).get("steps", [])
    ]
    if figures := results.get("open"):
        label = f"open, {figures['absent']} of {figures['written']:,} seen absent"
        rows.insert(0, swaps_row(label, figures))
    return paragraphs(
        table(["Case", "Swaps", "Open: median, most", "Tries: median, most", "Worst PING"], rows),
        latency_table(results["latency"]) if "latency" in results else "",
    )


def highest_rate(figures: Figures) -> str:
    last = figures["steps"][-1]
    bound = "under " if last["failed"] > 1 else "at least " if last["rate"] == RATES[0] else ""
    return bound + count(last["rate"])


def page(results: dict[str, Figures]) -> dict[str, str]:
    opened = results["open"]
    return {
        "rate": count(WRITES_A_SECOND),
        "rebuilds": counted(len(opened["seconds"]), "rebuild"),
        "open": figure(median(opened["seconds"])),
        "longest": figure(max(opened["seconds"])),
        "written": count(opened["written"]),
        "absent": count(opened["absent"]),
        "rounds": rounds(results["latency"]["open"]),
        "latency": latency_table(results["latency"]),
        "near": highest_rate(results["rates-near"]),
        "far": highest_rate(results["rates-far"]),
    }
