"""Rechecks leave PostgreSQL alone where they can, and read in any doubt."""

import re
import time

import pytest

from support.cron import SOON
from support.keys import helper_keys, set_state
from support.postgres import Postgres
from support.sample import SETTINGS, Users
from support.wait import wait_for

WORKERS = "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'bloomswap%'"


@pytest.fixture
def is_read(db, cron, redis):
    """Whether the next recheck scans the table, so long after the last read."""

    def scans():
        wait_for(lambda: db.value(WORKERS) == 0, "the worker's sessions to end")
        return db.value("SELECT pg_stat_get_numscans('users'::regclass)")

    def is_read(seconds=60):
        read_ms = int(1000 * (time.time() - seconds))
        marks = redis.hget(*helper_keys(redis, "state"), "marks")
        set_state(redis, read_ms=read_ms, marks=re.sub(rb"^\d+", b"%d" % read_ms, marks))
        db.flush_statistics()
        before = scans()
        assert cron.tick()["outcome"] == "rechecked"
        return scans() > before

    if db.value("SELECT current_setting('server_version_num')::int") < 150_000:
        pytest.skip("PostgreSQL 14 can count a write any time later, so its counters are not used")
    return is_read


def test_table_that_nobody_has_written_to_is_not_read(users, db, is_read):
    users.publish(100, **SOON)
    db.execute("CREATE TABLE other AS SELECT 1")
    is_read()  # PostgreSQL may only now have counted the first rows

    db.execute("INSERT INTO other VALUES (2)")
    users.delete(1, 10)
    assert not is_read()

    users.insert(101, 101)
    assert is_read()
    assert not is_read()


def write_uncounted(db, is_read):
    """The row fits into a page that the table has already."""
    db.execute("CREATE TABLE other ()")
    assert is_read(seconds=1)
    db.execute("SET track_counts = off")
    db.execute("INSERT INTO users VALUES (0, 'uncounted')")
    assert not is_read()


@pytest.mark.parametrize(
    "doubt", ["SELECT pg_stat_reset()", "ALTER DATABASE {db} SET track_counts = off"]
)
def test_table_is_read_if_its_counters_are_in_doubt(users, db, is_read, client, doubt):
    users.publish(100, **SOON)
    write_uncounted(db, is_read)

    db.execute(doubt.format(db=db.name))
    is_read()  # which PostgreSQL may no longer count

    assert client.holds(["uncounted"])


@pytest.mark.parametrize("seconds", [1, 3_601])
def test_counters_are_not_trusted_within_their_lag_or_for_over_an_hour(
    users, db, is_read, client, seconds
):
    users.publish(100, **SOON)
    write_uncounted(db, is_read)

    assert is_read(seconds)
    assert client.holds(["uncounted"])


def test_every_row_is_read_after_a_restart_of_postgres(worker, cron):
    with Postgres() as server, server.create_database() as db:
        worker.postgres = db.url
        Users(db, worker).publish(100, **SOON)
        assert cron.tick()["rows"] == 0
        server.restart()

        assert cron.tick()["rows"] == 100
        assert cron.tick()["rows"] == 0


def test_rest_is_fifty_times_the_work_for_each_filter_on_the_server(users, worker, redis):
    worker.configure(dict.fromkeys(("a", "b", "c"), SETTINGS | SOON))
    worker.run("run", "--rebuild-all").expect(0)
    a, b, c = helper_keys(redis, "state")
    for key, seconds_ago in ((a, 60), (b, 149), (c, 151)):
        began_ms = int(1000 * (time.time() - seconds_ago))
        redis.hset(key, mapping={"cost_us": 1_000_000, "started_ms": began_ms})
    redis.hset(b, "cost_us", 1_500_000)

    reports = worker.run("--json").expect(0).reports

    assert [reports[name]["outcome"] for name in "abc"] == ["not_due", "not_due", "rechecked"]


def test_wait_for_a_lock_is_not_counted_as_work(users, db, worker, redis):
    users.publish(100, **SOON)
    migration = db.begin("LOCK users")
    recheck = worker.start("--json")
    db.wait_for_blocked_by(migration)
    time.sleep(1)
    migration.commit()

    seconds = recheck.wait().expect(0).report["seconds"]

    assert 0 < int(redis.hget(*helper_keys(redis, "state"), "cost_us")) < 1e6 * (seconds - 0.9)
