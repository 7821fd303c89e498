"""`run --daemon`: schedules, outages, reloads and shutdown."""

import json
import signal
import time

import pytest

from support.keys import transient_keys
from support.sample import SETTINGS, names
from support.wait import wait_for

OFTEN = SETTINGS | {"schedule": "every 1s"}
YEARLY = SETTINGS | {"schedule": "@yearly"}
# Its scan waits for as long as the test holds the gate.
GATED = {"query": "SELECT name FROM users, pg_advisory_xact_lock_shared(1)", "schedule": "@yearly"}


class Gate:
    def __init__(self, db):
        self._db = db
        self._session = db.begin("SELECT pg_advisory_xact_lock(1)")

    def waiters(self):
        return self._db.value("SELECT count(*) FROM pg_locks WHERE objid = 1 AND NOT granted")

    def open(self):
        self._session.rollback()


@pytest.fixture
def gate(db):
    return Gate(db)


@pytest.fixture(autouse=True)
def ten_users(users):
    users.insert(1, 10)


def start(worker, filters, *args, **top):
    worker.configure(filters, **top)
    return worker.start("--json", "--daemon", *args)


def reload(daemon):
    before = daemon.stderr.count("reloaded")
    daemon.send(signal.SIGHUP)
    wait_for(lambda: daemon.stderr.count("reloaded") > before, "the reload")


def stop(daemon):
    daemon.send(signal.SIGTERM)
    return daemon.wait().expect(0)


def test_schedule_is_followed_and_deleted_rows_are_forgotten(worker, users, client):
    daemon = start(worker, {"users": OFTEN, "manual": SETTINGS})
    daemon.wait_for_outcome("users", "rebuilt")

    users.delete(1, 3)
    wait_for(lambda: client.count_maybe(names(1, 3)) == 0, "the next rebuild")

    assert client.holds(names(4, 10))
    stop(daemon)
    assert daemon.outcomes("manual") == ["rebuilt", "not_due"]


def test_rebuilds_asked_for_come_first_and_only_once(worker):
    daemon = start(worker, {"due": YEARLY, "manual": SETTINGS}, "--rebuild=manual", concurrency=1)
    daemon.wait_for_outcome("due", "not_due")
    daemon.wait_for_outcome("manual", "not_due")

    assert json.loads(stop(daemon).stdout.splitlines()[0])["filter"] == "manual"
    assert daemon.outcomes("manual") == ["rebuilt", "not_due"]


def test_slow_and_failing_filters_do_not_make_another_miss_its_time(worker, gate):
    filters = {"slow": GATED, "bad": OFTEN | {"table": "nowhere"}, "users": OFTEN}
    daemon = start(worker, filters, concurrency=2)

    daemon.wait_for_outcome("users", "rebuilt", times=3)

    assert gate.waiters() == 1
    assert "failed" in daemon.outcomes("bad")
    stop(daemon)


def test_outage_is_outlived_and_told_once(worker, redis_server, client):
    redis_server.stop()
    daemon = start(worker, {"users": SETTINGS}, "--rebuild=users", "--verbose")
    wait_for(lambda: daemon.stderr.count("asking again") >= 2, "a second attempt")

    redis_server.start()
    daemon.wait_for_outcome("users", "not_due")

    assert daemon.outcomes("users") == ["failed", "rebuilt", "not_due"]
    assert stop(daemon).stderr.count('"level":"error"') == 1
    assert client.holds(names(1, 10))


def test_busy_filter_is_told_once_and_taken_over(worker, gate):
    first = start(worker, {"users": GATED})
    wait_for(gate.waiters, "the scan")
    second = worker.start("--json", "--daemon", "--verbose")
    wait_for(lambda: second.stderr.count("asking again") >= 2, "a second attempt")

    stop(first)
    gate.open()
    second.wait_for_outcome("users", "rebuilt")

    assert second.outcomes("users")[:2] == ["busy", "rebuilt"]
    stop(second)


def test_sigterm_cancels_the_query_and_cleans_up(worker, gate, redis):
    daemon = start(worker, {"users": GATED})
    wait_for(gate.waiters, "the scan")

    log = stop(daemon).stderr

    wait_for(lambda: not gate.waiters(), "the query to end")
    assert transient_keys(redis) == []
    assert "exiting now" not in log


@pytest.fixture
def stuck(worker, gate, redis_server):
    """A daemon in mid-rebuild, whose Redis has stopped answering."""
    daemon = start(worker, {"users": GATED})
    wait_for(gate.waiters, "the scan")
    redis_server.process.send_signal(signal.SIGSTOP)
    yield daemon
    redis_server.process.send_signal(signal.SIGCONT)


def test_hung_server_cannot_keep_the_daemon_alive(stuck):
    assert "stopping" in stop(stuck).stderr


def test_second_signal_gives_up_the_clean_up(stuck):
    stuck.send(signal.SIGTERM)
    wait_for(lambda: "stopping" in stuck.stderr, "the first signal")
    time.sleep(0.2)  # any sooner, and it would pass for an echo of the first

    assert "told to stop again" in stop(stuck).stderr


def test_sighup_starts_new_filters_and_drops_removed_ones(worker):
    daemon = start(worker, {"old": OFTEN})
    daemon.wait_for_outcome("old", "rebuilt")

    worker.configure({"new": OFTEN})
    reload(daemon)
    daemon.wait_for_outcome("new", "rebuilt", times=2)
    before = daemon.outcomes("old")
    daemon.wait_for_outcome("new", "rebuilt", times=4)

    assert daemon.outcomes("old") == before
    stop(daemon)


def test_bad_config_is_explained_and_the_old_one_kept(worker):
    daemon = start(worker, {"users": OFTEN})
    daemon.wait_for_outcome("users", "rebuilt")

    worker.configure({"users": OFTEN | {"shedule": "@daily"}})
    daemon.send(signal.SIGHUP)
    wait_for(lambda: "keeping the old config" in daemon.stderr, "the complaint")
    daemon.wait_for_outcome("users", "rebuilt", daemon.outcomes("users").count("rebuilt") + 2)

    assert "shedule" in stop(daemon).stderr


def test_rebuild_in_flight_finishes_across_reloads(worker, gate):
    daemon = start(worker, {"other": SETTINGS})
    daemon.wait_for_outcome("other", "not_due")
    worker.configure({"users": GATED})
    reload(daemon)
    wait_for(gate.waiters, "the scan")

    reload(daemon)
    reload(daemon)
    gate.open()
    daemon.wait_for_outcome("users", "not_due")

    assert [each for each in daemon.outcomes("users") if each != "busy"] == ["rebuilt", "not_due"]
    stop(daemon)


def test_removing_a_filter_cancels_its_rebuild(worker, gate, redis):
    daemon = start(worker, {"users": GATED})
    wait_for(gate.waiters, "the scan")

    worker.configure({"other": SETTINGS})
    reload(daemon)
    daemon.wait_for_outcome("users", "failed")

    wait_for(lambda: not gate.waiters(), "the query to end")
    stop(daemon)
    assert transient_keys(redis) == []


def test_queued_rebuild_that_was_asked_for_survives_a_reload(worker, gate):
    daemon = start(worker, {"slow": GATED, "manual": SETTINGS}, "--rebuild-all", concurrency=1)
    wait_for(gate.waiters, "the scan")

    reload(daemon)
    gate.open()
    daemon.wait_for_outcome("manual", "not_due")

    assert daemon.outcomes("manual") == ["rebuilt", "not_due"]
    stop(daemon)
