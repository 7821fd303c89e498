"""Draws the faults, and counts them at the end."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import pytest

from faults.kinds import KINDS, ROUNDS, draw_plan
from faults.servers import Servers
from support.postgres import Postgres
from support.redis_server import RedisServer

SEED = int(os.environ.get("BLOOMSWAP_TEST_SEED") or 1)
COUNT = int(os.environ.get("BLOOMSWAP_TEST_FAULTS") or ROUNDS * len(KINDS))


@pytest.fixture(scope="session")
def servers(postgres: Postgres, shared_redis_server: RedisServer) -> Iterator[Servers]:
    with Servers(postgres, shared_redis_server) as servers:
        yield servers


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "plan" not in metafunc.fixturenames:
        return
    plans = [draw_plan(SEED, number) for number in range(COUNT)]
    metafunc.parametrize("plan", plans, ids=[f"{n:04}-{plan}" for n, plan in enumerate(plans)])


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = terminalreporter.getreports("passed")
    passed = [dict(report.user_properties) for report in reports if report.user_properties]
    endings: dict[str, Counter[str]] = defaultdict(Counter)
    for facts in passed:
        endings[facts["kind"]][facts["ending"]] += 1

    def listed(counts: Counter[str]) -> str:
        return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))

    terminalreporter.section(f"{len(passed)} faults survived, seed {SEED}")
    for kind, counts in sorted(endings.items()):
        terminalreporter.line(f"{kind:<18} {counts.total():>4}   rebuilds: {listed(counts)}")
    for fact in ("phase", "format", "capture", "site"):
        terminalreporter.line(f"by {fact}: {listed(Counter(facts[fact] for facts in passed))}")
    terminalreporter.line(f"members written meanwhile: {sum(facts['writes'] for facts in passed)}")
