"""No fault in any phase loses a member, leaks a key, or keeps the next run from succeeding."""

from dataclasses import asdict

import pytest

from faults.kinds import KINDS, STOPS, migration
from faults.trial import Plan, Trial

ENDINGS = {0: "finished", 1: "failed", 3: "refused", -9: "killed"}


def test_fault(plan, servers, tmp_path, record_property):
    with Trial(plan, servers, tmp_path) as trial:
        KINDS[plan.kind].inject(trial)

    outcome = {
        "ending": ENDINGS[trial.result.status],
        "writes": trial.traffic.tally.written.total(),
    }
    for fact in (asdict(plan) | outcome).items():
        record_property(*fact)


@pytest.mark.parametrize("phase", STOPS)
@pytest.mark.parametrize("capture", ["journal", "trigger", "column", "sources"])
def test_migrations_at_every_stop_point(capture, phase, servers, tmp_path):
    plan = Plan("migration", "single", "native", capture, phase, seed=f"{capture}/{phase}")

    with Trial(plan, servers, tmp_path) as trial:
        migration(trial)
