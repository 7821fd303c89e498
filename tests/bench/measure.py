"""Timing processes, and taking turns."""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from support.server import tethered
from support.worker import BUILD

T = TypeVar("T")

# The developer's own settings must not steer a client to some other server.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PG", "BLOOMSWAP_", "REDISCLI_"))
}


class BenchError(Exception):
    """A run went wrong, so its time would mean nothing."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise BenchError(problem)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def tool(name: str) -> Path:
    """One of load/*.c."""
    return BUILD / f"tests/bench/bench-{name}"


@dataclass
class Run:
    seconds: float
    stdout: str
    stderr: str


def timed(*command: object) -> Run:
    """Runs a program that must succeed. With a timeout, Python would poll and blur the time."""
    words = list(map(str, command))
    started = time.perf_counter()
    done = subprocess.run(
        words, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    seconds = time.perf_counter() - started
    problem = f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    require(done.returncode == 0, problem)
    return Run(seconds, done.stdout, done.stderr)


@contextmanager
def started(*command: object) -> Iterator["subprocess.Popen[str]"]:
    """A program, on pipes, that does not outlive the block."""
    with subprocess.Popen(
        tethered(list(map(str, command)), signal.SIGKILL),
        env=ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def alongside(name: str, *arguments: object) -> Iterator[list[str]]:
    """Runs a load generator during the block. Afterwards the list holds the lines it printed."""
    lines: list[str] = []
    with started(tool(name), *arguments) as process:
        assert process.stdin
        assert process.stdout
        require(process.stdout.readline() == "ready\n", f"bench-{name} did not start")
        reader = threading.Thread(target=lines.extend, args=[process.stdout], daemon=True)
        reader.start()
        yield lines
        process.stdin.close()
        reader.join()
        require(process.wait() == 0, f"bench-{name} failed")


def interleave(
    trials: Mapping[str, Callable[[], T]], runs: int, warm_up: bool = True
) -> dict[str, list[T]]:
    """Runs each trial once a round, so that a slow spell of the machine falls on all alike."""
    samples: dict[str, list[T]] = {name: [] for name in trials}
    if warm_up:
        note("  warming up")
        for trial in trials.values():
            trial()
    for run in range(1, runs + 1):
        note(f"  round {run} of {runs}")
        for name, trial in trials.items():
            samples[name].append(trial())
    return samples


def percentile(samples: Iterable[float], percent: float) -> float:
    """By nearest rank, so always one of the samples."""
    ordered = sorted(samples)
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]
