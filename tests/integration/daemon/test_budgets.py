"""Rebuilds and followers stay within the worker's memory, and half of what PostgreSQL has free."""

import json
import re
import signal

import pytest

from support.keys import helper_keys, transient_keys
from support.postgres import Postgres
from support.sample import SETTINGS, names
from support.wait import wait_for

WORKERS = "SELECT pid FROM pg_stat_activity WHERE application_name = 'bloomswap'"
SMALL = ["more_than_100_mb"]
# 40 MB: with what a rebuild needs beside it, only one fits into 100 MB.
LARGE = {"capacity": 33_000_000, "error_rate": 0.01, "schedule": "@yearly"}
with_and_without = pytest.mark.parametrize("without", [[], ["budget"]], ids=["budget", "without"])


def watched(db, figure, most):
    """Settings for a scan that lingers, and fails if `figure` is over `most` by then."""
    db.execute(f"""
        CREATE FUNCTION watched(id bigint, name text) RETURNS text LANGUAGE plpgsql AS $$
        BEGIN
            IF id = 1 THEN
                PERFORM pg_sleep(0.5), pg_stat_clear_snapshot();
                IF ({figure}) > {most} THEN RAISE insufficient_resources; END IF;
            END IF;
            RETURN name;
        END $$""")
    return SETTINGS | {"member": "watched(id, name)", "capacity": 1000}


def outcomes(result):
    return {report["outcome"] for report in result.reports.values()}


@with_and_without
def test_rebuilds_leave_half_of_the_free_connections(users, db, worker, without):
    users.insert(1, 10)
    for _ in range(74):
        db.connect()
    settings = watched(db, f"SELECT count(*) FROM ({WORKERS}) AS ours", (97 - 75) // 2)
    worker.configure({f"f{n}": settings for n in range(8)})

    result = worker.run("--json", "--rebuild-all", without=without)

    assert (outcomes(result) == {"rebuilt"}) == (not without)


def test_repair_does_not_queue_behind_rebuilds_that_wait_for_a_writer(users, db, worker, redis):
    users.insert(1, 10)
    with Postgres() as server, server.create_database() as other:
        other.execute("CREATE TABLE users AS SELECT 'ann' AS name")
        held = {f"f{n}": SETTINGS | {"capacity": 1000} for n in range(2)}
        lost = SETTINGS | {"postgres": other.url, "schedule": "@yearly"}
        worker.configure({"lost": lost})
        worker.rebuild("lost")
        db.begin("INSERT INTO users VALUES (11, 'bob')")
        worker.configure(held | {"lost": lost}, concurrency=2)
        daemon = worker.start("--json", "--daemon")
        wait_for(lambda: len(helper_keys(redis, "lease")) == 2, "both rebuilds to begin")

        redis.delete("lost")
        daemon.send(signal.SIGHUP)  # so that it looks at once

        daemon.wait_for_outcome("lost", "rebuilt")
        assert "rebuilt" not in daemon.outcomes("f0") + daemon.outcomes("f1")


def test_jobs_give_way_to_a_roles_connection_limit(users, db, postgres, worker):
    role = postgres.create_role()
    db.execute(f"ALTER ROLE {role} CONNECTION LIMIT 6; GRANT SELECT ON users TO {role}")
    users.insert(1, 200_000)
    settings = watched(db, f"SELECT count(*) FROM ({WORKERS}) AS ours", 3)
    users.configure(**settings | {"jobs": 16, "postgres": db.url_as(role), "capacity": 200_000})

    assert worker.rebuild("users")["rows"] == 200_000


@pytest.mark.slow
@with_and_without
def test_rebuilds_of_2000_partitions_leave_half_of_the_lock_table(db, worker, without):
    db.execute("CREATE TABLE users (id bigint, name text) PARTITION BY LIST (id)")
    for n in range(2000):
        db.execute(f"CREATE TABLE part{n} PARTITION OF users FOR VALUES IN ({n})")
    db.execute("INSERT INTO users VALUES (1, 'alice')")
    settings = watched(db, f"SELECT count(*) FROM pg_locks WHERE pid IN ({WORKERS})", 64 * 110 // 2)
    worker.configure({f"f{n}": settings for n in range(4)})

    result = worker.run("--json", "--rebuild-all", without=without)

    assert (outcomes(result) == {"rebuilt"}) == (not without)


@with_and_without
def test_large_filters_take_turns_with_the_memory(users, db, worker, without):
    users.insert(1, 10)
    scanning = f"{WORKERS} AND state = 'active' AND query LIKE '%generate_series%'"
    settings = watched(db, f"SELECT count(*) FROM ({scanning}) AS scans", 1)
    worker.configure({f"f{n}": settings | LARGE for n in range(3)})

    result = worker.run("--json", "--rebuild-all", without=SMALL + without)

    assert (outcomes(result) == {"rebuilt"}) == (not without)


def test_filter_that_cannot_fit_is_refused_before_the_scan(users, worker, redis):
    users.insert(1, 10)
    users.configure(capacity=100_000_000, error_rate=0.01)

    report = worker.rebuild("users", status=1, without=SMALL)
    (finding,) = [
        each
        for each in worker.run("check", "--json", without=SMALL).expect(1).report["checks"]
        if not each["ok"]
    ]

    assert re.search(r"needs 12\d.* MB of memory.* only 100", report["error"])
    assert (finding["subject"], finding["error"]) == ("budget", report["error"])
    assert transient_keys(redis) == []


def test_repair_passes_the_rebuilds_that_wait_for_memory(users, db, worker, redis, client):
    users.publish(10)
    gate = users.block_scan_at(1)
    large = SETTINGS | LARGE | {"member": "gated(id, name)"}
    filters = {f"f{n}": large for n in range(3)}
    worker.configure(filters | {"users": SETTINGS | {"schedule": "every 2s"}}, concurrency=2)
    daemon = worker.start("--json", "--daemon", without=SMALL)
    wait_for(lambda: db.blocked_by(gate), "a large rebuild to start its scan")

    redis.delete("users")

    wait_for(lambda: client.holds(names(1, 10)), "the repair")
    assert len(db.blocked_by(gate)) == 1
    gate.close()
    for name in filters:
        daemon.wait_for_outcome(name, "rebuilt")


def test_filters_past_the_room_for_followers_are_still_built(users, db, worker, redis):
    users.insert(1, 10)
    db.execute(f"ALTER DATABASE {db.name} CONNECTION LIMIT 17")  # half of the rest is 8
    filters = {f"f{n}": SETTINGS | {"capture": "trigger", "follow": "1s"} for n in range(4)}
    worker.configure(filters)
    worker.run("install").expect(0)

    daemon = worker.start("--json", "--daemon")
    for name in filters:
        daemon.wait_for_outcome(name, "rebuilt")
    wait_for(lambda: daemon.stderr.count("following changes") == 2, "two followers")
    wait_for(lambda: len(db.column(WORKERS)) == 4, "their connections alone")
    checked = worker.run("check", "--json").expect(1)

    assert [report["ok"] for report in checked.reports.values()] == [True, True, False, False]
    assert checked.stderr.count("no room to follow") == 2
    assert daemon.stderr.count("no room to follow") == 2
    assert [daemon.outcomes(name) for name in filters] == [["rebuilt"]] * 4


def test_check_adds_up_the_largest_rebuilds_that_can_run_at_once(users, worker):
    large = SETTINGS | LARGE
    worker.configure({"small": SETTINGS, "a": large, "b": large, "c": large}, concurrency=2)

    line = json.loads(worker.run("check", "--json", without=SMALL).expect(0).stderr)

    needs = r"needs 13\d.* MB of memory and 6 PostgreSQL connections; there is room for only 66.* "
    needs += "and 4[78] connections, so"
    assert re.search(needs, line["message"])
