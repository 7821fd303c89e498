"""A scan that did not end well is never published, however many rows it sent."""

import pytest

from support.keys import transient_keys
from support.native import shard_content
from support.sample import names
from support.wait import PATIENCE, wait_for

ROWS = 100_000
# Late enough that most rows have arrived, and that the shrink guard would not object.
LATE_ROW = 99_000


@pytest.fixture
def live_filter_is_untouched(users, redis):
    users.publish(ROWS, error_rate=0.01)
    before = shard_content(redis, "users")
    return lambda: shard_content(redis, "users") == before and transient_keys(redis) == []


@pytest.mark.parametrize(
    "source",
    [
        {"table": "users", "member": f"name || repeat('', (1 / (id - {LATE_ROW}))::int)"},
        {"table": "users", "member": "name", "where": f"1 / (id - {LATE_ROW}) < 9", "jobs": 1},
        {"query": f"SELECT name FROM users WHERE 1 / (id - {LATE_ROW}) < 9"},
    ],
    ids=["table", "one job", "query"],
)
def test_error_on_a_late_row_keeps_the_live_filter(live_filter_is_untouched, worker, source):
    worker.configure({"users": source | {"capacity": ROWS}})  # or the count would fail first

    report = worker.rebuild("users", status=1)

    assert report["outcome"] == "failed"
    assert "division by zero" in report["error"]
    assert live_filter_is_untouched()


@pytest.mark.parametrize("how", ["pg_cancel_backend", "pg_terminate_backend"])
def test_killed_scan_keeps_the_live_filter(live_filter_is_untouched, users, db, worker, how):
    gate = users.block_scan_at(LATE_ROW)
    rebuild = worker.start_rebuild("users")

    db.execute(f"SELECT {how}(%s)", [db.wait_for_blocked_by(gate)])

    assert rebuild.wait().expect(1).report["outcome"] == "failed"
    assert live_filter_is_untouched()


def test_database_crash_during_the_scan_keeps_the_live_filter(
    live_filter_is_untouched, users, db, worker, postgres
):
    gate = users.block_scan_at(LATE_ROW)
    rebuild = worker.start_rebuild("users")
    db.wait_for_blocked_by(gate)

    postgres.kill()

    assert rebuild.wait().expect(1).report["outcome"] == "failed"
    assert live_filter_is_untouched()


def test_timeout_cancels_the_query(live_filter_is_untouched, users, db, worker):
    gate = users.block_scan_at(1, timeout="2s")

    report = worker.rebuild("users", status=1)

    assert "timeout" in report["error"] + report["remedy"]
    assert live_filter_is_untouched()
    wait_for(lambda: not db.blocked_by(gate), "the query to end")


def test_row_security_policy_is_an_error_and_not_a_short_set(
    live_filter_is_untouched, users, db, worker, postgres
):
    role = postgres.create_role()
    db.execute(f"""
        GRANT SELECT ON users TO {role};
        ALTER TABLE users ENABLE ROW LEVEL SECURITY;
        CREATE POLICY most ON users USING (id < {LATE_ROW})""")
    users.configure(postgres=db.url_as(role))

    result = worker.start_rebuild("users").wait()

    assert result.report["outcome"] == "failed"
    assert "row-level security" in result.report["error"]
    assert live_filter_is_untouched()


@pytest.mark.parametrize("settings", [{}, {"capacity": "auto"}], ids=["scan", "count"])
def test_worker_gives_way_to_an_alter_queued_behind_it(users, db, worker, client, settings):
    users.publish(1_000)
    gate = users.block_scan_at(900, **settings)
    rebuild = worker.start_rebuild("users")
    db.wait_for_blocked_by(gate)

    # The gate stays shut, so this returns only if the worker lets go of the table.
    db.execute(f"SET lock_timeout = '{PATIENCE / 3}s'; ALTER TABLE users ADD COLUMN email text")
    gate.close()

    assert "gave way" in rebuild.wait().expect(1).report["error"]
    assert client.holds(names(1, 1_000))
