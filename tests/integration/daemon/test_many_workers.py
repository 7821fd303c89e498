"""Workers that share a config, and a daemon among servers that come and go."""

import json
import signal
from collections import Counter

import pytest

from support.keys import helper_keys
from support.native import Client, Status
from support.sample import SETTINGS, names
from support.sentinel import SentinelGroup
from support.wait import wait_for


def test_workers_divide_the_filters_between_them(users, worker):
    users.insert(1, 100)
    filters = {f"filter{n}": SETTINGS | {"schedule": "@yearly"} for n in range(6)}
    worker.configure(filters, concurrency=1)
    first = worker.start("--json", "run", stop_at=["swap"]).wait_stopped("swap")

    others = [worker.start("--json", "run") for _ in range(2)]
    results = [other.wait().expect(0) for other in others]
    results.append(first.resume().wait().expect(0))

    rebuilt = [
        [name for name, report in result.reports.items() if report["outcome"] == "rebuilt"]
        for result in results
    ]
    assert Counter(name for share in rebuilt for name in share) == Counter(list(filters))
    assert len(rebuilt[-1]) == 1


def wait_for_outcome(daemon, outcome):
    """Waits for the next report of that outcome."""

    def count():
        return [json.loads(line)["outcome"] for line in daemon.stdout.split("\n")[:-1]].count(
            outcome
        )

    before = count()
    wait_for(lambda: count() > before, f"a filter to be {outcome}")


@pytest.mark.slow
def test_daemon_outlives_a_postgres_outage_and_a_redis_failover(users, db, worker):
    users.insert(1, 100)
    with SentinelGroup() as group, Client("redis://", "users", **group.client_fields) as client:
        worker.redis = group.config
        users.configure(schedule="@yearly")
        db.server.stop()
        daemon = worker.start("--json", "--daemon")
        wait_for_outcome(daemon, "failed")

        db.server.start()
        db.reconnect()
        (state,) = helper_keys(group.primary.client, "state")
        wait_for_outcome(daemon, "rebuilt")
        wait_for(lambda: helper_keys(group.primary.client, "*") == [state], "the lease to end")

        group.replica.catch_up(group.primary)
        group.replica.fall_behind()
        users.insert(101, 110)
        assert client.add_many(names(101, 110)) == Status.OK
        group.fail_over(crash=True)

        wait_for(lambda: client.holds(names(1, 110)), "the daemon to restore the lost adds")
        daemon.send(signal.SIGTERM)
        daemon.wait().expect(0)
