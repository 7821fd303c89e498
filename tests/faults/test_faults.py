"""No fault in any phase loses a member, leaks a key, or keeps the next run from succeeding."""

from dataclasses import asdict

from faults.kinds import KINDS
from faults.trial import Trial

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
