"""Thousands of small filters with the default settings: building them, and watching them idle.

Each filter has a schedule and otherwise the default settings, so `grace` is 1 s. The worker may
open 1,024 files. One `run` builds them all, and Redis's clients are counted twenty times a second.
A daemon then rechecks them, and is watched for a whole number of its polls, in which nothing is due
and nothing scrapes it. Redis's share of a core includes its own background work. Each figure is
measured once. Nearly all of an idle daemon's cost is for each filter, so it grows in step with
their number.
"""

import json
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.lab import Lab
from bench.markdown import count, figure, megabytes, table
from bench.measure import require, started, timed
from bench.results import Figures
from support.wait import wait_for
from support.worker import BUILD

CASES = ["filters"]
FILTERS, ROWS = 10_000, 100
FEW_FILES = ["prlimit", "--nofile=1024"]
POLL_SECONDS = 10
RECHECKS_TIMEOUT = 600

LABELS = {
    "build": "Building them all",
    "connections": "Redis connections meanwhile",
    "build_memory": "Peak memory meanwhile",
    "tick": "A `run` with nothing due",
    "core": "An idle daemon's share of a core",
    "idle_memory": "Its peak memory",
    "commands": "Its Redis commands a second",
    "redis_core": "Redis's share of a core",
}


def write_config(lab: Lab, filters: int) -> Path:
    each = {"table": "small", "member": "name", "schedule": "@yearly"}
    config = {"postgres": lab.db.url, "redis": lab.redis.url, "defaults": each}
    path = lab.directory / f"{filters}-filters.yaml"
    path.write_text(json.dumps(config | {"filters": {f"f{n}": {} for n in range(filters)}}))
    return path


def stat(lab: Lab, section: str, name: str) -> Any:
    return lab.redis.client.info(section)[name]


@contextmanager
def most_connections(lab: Lab) -> Iterator[list[int]]:
    """Fills the list with the number of other clients of Redis, 20 times a second."""
    samples: list[int] = []
    before, done = stat(lab, "clients", "connected_clients"), threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            samples.append(stat(lab, "clients", "connected_clients") - before)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()


def run(lab: Lab, config: Path, filters: int, outcome: str) -> Figures:
    command = [*FEW_FILES, "time", "--format=%M", BUILD / "bloomswap", "--config", config, "--json"]
    with most_connections(lab) as connections:
        done = timed(*command)
    outcomes = [json.loads(line)["outcome"] for line in done.stdout.splitlines()]
    require(outcomes == [outcome] * filters, f"not every filter was {outcome}: {set(outcomes)}")
    peak_bytes = 1024 * int(done.stderr.split()[-1])
    return {"seconds": done.seconds, "connections": max(connections), "peak_bytes": peak_bytes}


def process_figures(pid: int) -> tuple[float, int]:
    """Its processor time, with that of the threads that have ended, and its peak memory."""
    status = Path(f"/proc/{pid}/status").read_text()
    clock = ~pid << 3 | 2  # as clock_getcpuclockid makes it
    return time.clock_gettime(clock), 1024 * int(status.split("VmHWM:")[1].split()[0])


def wait_for_rechecks(lab: Lab, filters: int) -> None:
    redis, deadline = lab.redis.client, time.monotonic() + RECHECKS_TIMEOUT
    states = set(redis.scan_iter("bloomswap:*:state", count=10_000))
    require(len(states) == filters, f"{len(states)} of {filters} filters have a state")
    while states := {key for key in states if redis.hget(key, "checked_ms") == b"0"}:
        require(time.monotonic() < deadline, f"{len(states)} filters have had no recheck")
        time.sleep(1)


def watch_idle(lab: Lab, config: Path, filters: int) -> Figures:
    """Starts and ends between two polls, once every filter has had its recheck."""
    seconds = POLL_SECONDS * max(round((lab.knobs.seconds or 30) / POLL_SECONDS), 1)
    command = [*FEW_FILES, BUILD / "bloomswap", "--config", config, "--json", "--quiet", "--daemon"]
    with started(*command) as daemon:
        began = time.monotonic()
        reports: list[str] = []
        threading.Thread(target=reports.extend, args=[daemon.stdout], daemon=True).start()
        wait_for(lambda: reports, "the daemon's first look")
        wait_for_rechecks(lab, filters)
        time.sleep(1.5 * POLL_SECONDS - (time.monotonic() - began) % POLL_SECONDS)

        cpu, before = process_figures(daemon.pid)[0], lab.redis.client.info("all")
        time.sleep(seconds)
        (cpu_after, peak), after = process_figures(daemon.pid), lab.redis.client.info("all")
        daemon.send_signal(signal.SIGTERM)
        require(daemon.wait() == 0, "the daemon failed")

    def rate(*names: str) -> float:
        return float(sum(after[name] - before[name] for name in names) / seconds)

    return {
        "seconds": seconds,
        "core": (cpu_after - cpu) / seconds,
        "peak_bytes": peak,
        "commands": rate("total_commands_processed"),
        "redis_core": rate("used_cpu_sys", "used_cpu_user"),
    }


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    lab.create("small", f"AS SELECT 'user' || generate_series(1, {ROWS}) AS name")
    lab.vacuum("small")
    filters = min(lab.knobs.scaled(FILTERS), FILTERS)
    config = write_config(lab, filters)
    build = run(lab, config, filters, "rebuilt")
    idle = watch_idle(lab, config, filters)
    tick = run(lab, config, filters, "not_due")
    yield cases[0], {"filters": filters, "build": build, "idle": idle, "tick": tick}


def page(results: dict[str, Figures]) -> dict[str, str]:
    figures = results["filters"]
    build, idle = figures["build"], figures["idle"]
    return {
        "filters": count(figures["filters"]),
        "rows": count(ROWS),
        "build": f"{figure(build['seconds'])} s",
        "connections": str(build["connections"]),
        "build_memory": megabytes(build["peak_bytes"]),
        "tick": f"{figure(figures['tick']['seconds'])} s",
        "watch": f"{idle['seconds']} s",
        "core": f"{idle['core']:.1%}",
        "idle_memory": megabytes(idle["peak_bytes"]),
        "commands": figure(idle["commands"]),
        "redis_core": f"{idle['redis_core']:.1%}",
    }


def render(results: dict[str, Figures]) -> str:
    values = page(results)
    return table(
        [f"For {values['filters']} filters", "Measured"],
        ([label, values[name]] for name, label in LABELS.items()),
    )
