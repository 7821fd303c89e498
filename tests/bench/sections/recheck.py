"""How long a row that nobody adds stays absent, and what the rechecks cost PostgreSQL.

A daemon runs with the default settings. A probe is a row that is inserted with no add, and its wait
is the time from its commit until the filter finds it. The first probe comes just after a recheck,
which is the worst moment. PostgreSQL's share is the processor time of all of its backends that
served the worker, from their start to their end, divided by the time watched.

The large table is eight times `shared_buffers`. While it is "busy", a writer inserts and adds a
hundred rows a second. While it is "quiet", that writer fills another table. "Hot pages left" is how
much of a third table is still cached at the end. The small filters share one table, in which a row
changes each second, so that each has to read it. One round of their rechecks is measured, and their
waits are the rests that it gives them.
"""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.lab import Lab, email, users_query
from bench.markdown import count, figure, table
from bench.measure import note, require, started, timed
from bench.results import Figures
from bench.sections.many import FILTERS, ROWS, write_config
from support.keys import helper_keys
from support.native import Client
from support.wait import wait_for
from support.worker import BUILD

CASES = ["busy", "quiet", "small"]
LABELS = {"busy": "A busy table", "quiet": "A quiet table", "small": "Small filters"}
HOT_PAGES = """
    SELECT count(*) FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('hot')"""
ROUNDS = 3


def ended_backends_seconds(lab: Lab) -> float:
    """The processor time of the backends that have ended. The benchmark's own stay open."""
    assert lab.db.server.process
    fields = Path(f"/proc/{lab.db.server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def writing(lab: Lab, statement: str, a_second: int, client: Client | None) -> Iterator[None]:
    done, session = threading.Event(), lab.db.connect(autocommit=True)

    def write() -> None:
        user = 10 * lab.knobs.rows
        while not done.wait(1 / a_second):
            user += 1
            session.cursor().execute(statement, {"id": user, "email": email(user)})
            if client:
                client.add(email(user))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()


@contextmanager
def daemon_on(config: Path) -> Iterator[None]:
    with started(BUILD / "bloomswap", "--config", config, "--quiet", "--daemon"):
        yield


def await_recheck(lab: Lab, state: bytes) -> None:
    before = lab.redis.client.hget(state, "checked_ms")
    wait_for(lambda: lab.redis.client.hget(state, "checked_ms") != before, "a recheck", 600)


def watch_large(lab: Lab, case: str) -> Figures:
    rows = lab.knobs.rows
    lab.create("watched", f"AS {users_query(rows)}")
    lab.create("elsewhere", "(LIKE watched)")
    lab.create("hot", f"AS {users_query(lab.knobs.scaled(200_000))}")
    lab.vacuum("watched")
    lab.vacuum("hot")
    size = lab.db.value("SELECT pg_relation_size('watched')")
    # Autovacuum's workers would count among the backends that end.
    with lab.restarted(shared_buffers=f"{max(size // 8192, 16_384)}kB", autovacuum="off"):
        lab.db.execute("CREATE EXTENSION IF NOT EXISTS pg_buffercache")
        ours = lab.filter("watched", table="watched", member="email", grace="1s")
        ours.rebuild(rows)
        (state,) = helper_keys(lab.redis.client, "state")
        for _ in range(5):
            lab.db.execute("SELECT count(*) FROM hot")
        hot, waits = lab.db.value(HOT_PAGES), []
        insert = f"INSERT INTO {'watched' if case == 'busy' else 'elsewhere'}"
        with (
            Client(lab.redis.url, "watched") as client,
            Client(lab.redis.url, "watched") as adder,
            writing(lab, f"{insert} VALUES (%(id)s, %(email)s)", 100, adder),
            daemon_on(ours.worker.config),
        ):
            await_recheck(lab, state)
            time.sleep(0.5)  # for its backend to end
            began, busy = time.monotonic(), ended_backends_seconds(lab)
            for number in range(lab.knobs.runs or ROUNDS):
                note(f"  recheck {number + 1}")
                if case == "quiet":
                    await_recheck(lab, state)
                    continue
                probe, committed = f"probe{number}", time.monotonic()
                lab.db.execute("INSERT INTO watched VALUES (0, %s)", [probe])
                wait_for(lambda probe=probe: client.holds([probe]), "the probe", 600)
                waits.append(time.monotonic() - committed)
            time.sleep(0.5)
            share = (ended_backends_seconds(lab) - busy) / (time.monotonic() - began)
        return {"rows": rows, "waits": waits, "share": share, "hot": lab.db.value(HOT_PAGES) / hot}


def watch_small(lab: Lab) -> Figures:
    lab.create("small", f"AS SELECT 'user' || generate_series(1, {ROWS}) AS name")
    filters, redis = min(lab.knobs.scaled(FILTERS), FILTERS), lab.redis.client
    config = write_config(lab, filters)
    with lab.restarted(autovacuum="off"):
        timed(BUILD / "bloomswap", "--config", config, "--quiet")
        states = helper_keys(redis, "state")
        time.sleep(1)
        busy = ended_backends_seconds(lab)
        with writing(lab, "UPDATE small SET name = name WHERE name = 'user1'", 1, None):
            time.sleep(60)
            reports = timed(BUILD / "bloomswap", "--config", config, "--json").stdout.splitlines()
        require(
            {json.loads(line)["outcome"] for line in reports} == {"rechecked"}, "not all rechecked"
        )
        time.sleep(1)
        each = (ended_backends_seconds(lab) - busy) / filters
    rests = [max(50 * filters * int(redis.hget(key, "cost_us")) / 1e6, 54) for key in states]
    return {"filters": filters, "waits": rests, "share": sum(each / rest for rest in rests)}


def measure(lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
    for case in cases:
        lab.clear()
        yield case, watch_small(lab) if case == "small" else watch_large(lab, case)


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds < 300 else f"{seconds / 60:.0f} min"


def row(case: str, figures: Figures) -> list[str]:
    waits = sorted(figures["waits"])
    size = f"{count(figures['filters'])} of {ROWS}" if case == "small" else count(figures["rows"])
    return [
        f"{LABELS[case]}, {size} rows",
        duration(waits[len(waits) // 2]) if waits else "",
        duration(waits[-1]) if waits else "",
        f"{figures['share']:.2%}",
        f"{figures['hot']:.0%}" if "hot" in figures else "",
    ]


def render(results: dict[str, Figures]) -> str:
    return table(
        ["Source", "Median wait", "Longest", "PostgreSQL's share of a core", "Hot pages left"],
        (row(case, results[case]) for case in CASES if case in results),
    )


def page(results: dict[str, Figures]) -> dict[str, str]:
    return {"table": render(results)}
