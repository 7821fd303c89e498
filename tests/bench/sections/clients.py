"""Lookups a second through each client of the native format, beside its Redis client's own GET.

One thread asks for emails, of which every other one is a member, and waits for each answer or
batch. The GET fetches one byte over the same Redis client, and for C over hiredis. Java, Go and
Node are timed inside the drivers of tests/clients, and the round that is not counted warms them up.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median

from redis import Redis

from bench.lab import Lab, email
from bench.markdown import count, figure, rounds, table
from bench.measure import interleave, require
from bench.results import Figures
from bench.sections.lookups import BATCH, through_c
from bloomswap import Filter
from support.clients import Target, running
from support.native import Answer

KEY = "emails"
CLIENTS = {
    "c": "C",
    "redis-py": "Python, on redis-py",
    "lettuce": "Java, on Lettuce",
    "go-redis": "Go, on go-redis",
    "ioredis": "Node, on ioredis",
    "node-redis": "Node, on node-redis",
}
CASES = list(CLIENTS)
SIZES = {"get": 0, "singly": 1, "batched": BATCH}


def in_c(port: int, rows: int, size: int, seconds: float) -> float:
    how = "library" if size else "get"
    return through_c(how, port, KEY, rows, size or 1, round(1000 * seconds))


def in_python(redis: Redis, members: list[str], size: int, seconds: float) -> float:
    emails = Filter(redis, KEY)
    started, done = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        at = done % len(members)
        if size:
            emails.contains_many(members[at : at + size])
        else:
            redis.get("plain")
        done += size or 1
    rate = done / (time.perf_counter() - started)
    answered = members[0] in emails and not emails.last_error
    require(answered, f"the Python client failed: {emails.last_error}")
    return rate


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    rows, seconds = lab.knobs.scaled(1_000_000), lab.knobs.seconds or 1.5
    lab.filter(KEY, table=lab.users(rows), member="email").rebuild(rows)
    lab.redis.client.set("plain", "1")
    members = [email(n * 7919 % rows + 1 + n % 2 * rows) for n in range(20 * BATCH)]
    trials: dict[str, Callable[[], float]] = {}
    with ExitStack() as stack:
        for case in cases:
            if case == "c":
                rate = partial(in_c, lab.redis.port, rows)
            elif case == "redis-py":
                rate = partial(in_python, Redis.from_url(lab.redis.url), members)
            else:
                driver = stack.enter_context(running(case, java_options=()))
                handle = driver.open(Target(lab.redis.url), KEY)
                require(handle.answers(members[::2]) == {Answer.MAYBE}, f"{case} failed")
                rate = partial(handle.time, members=members)
            trials |= {f"{case} {how}": partial(rate, size, seconds) for how, size in SIZES.items()}
        rates = interleave(trials, lab.knobs.runs or 3)
    for case in cases:
        yield case, {"rows": rows} | {how: rates[f"{case} {how}"] for how in SIZES}


def row(case: str, figures: Figures) -> list[str]:
    get, singly, batched = (median(figures[how]) for how in SIZES)
    return [CLIENTS[case], figure(get), figure(singly), f"{singly / get:.0%}", figure(batched)]


def render(results: dict[str, Figures]) -> str:
    header = ["Client", "`GET`s a second", "Single lookups", "As a share of `GET`"]
    rows = (row(case, results[case]) for case in CASES if case in results)
    return table([*header, f"In batches of {BATCH:,}"], rows)


def page(results: dict[str, Figures]) -> dict[str, str]:
    figures = results["c"]
    return {
        "rows": count(figures["rows"]),
        "rounds": rounds(figures["singly"]),
        "table": render(results),
    }
