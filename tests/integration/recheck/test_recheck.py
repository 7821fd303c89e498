"""Whoever wrote a row, and however, it is in the filter after the next recheck.
support/suites/repair.py has that in each format, and test_recheck_load.py what it costs."""

import time

import pytest

from support.cron import SOON, Cron
from support.formats import Subject
from support.keys import dump_all, set_state, transient_keys
from support.metrics import metrics_of
from support.native import Client
from support.postgres import Postgres, Standby
from support.proxy import Proxy
from support.redis_server import RedisServer
from support.sample import Users, names
from support.sentinel import SentinelGroup
from support.strict_proxy import StrictProxy, hiding
from support.wait import wait_for

NEW_ROWS = "SELECT n, 'user' || n FROM generate_series(101, 200) n"


def metrics(worker):
    return metrics_of(worker.run("status", "--prometheus").stdout, "users")


@pytest.mark.parametrize("capture", ["journal", "trigger", {"column": "id"}], ids=str)
def test_only_the_changed_rows_are_read(users, worker, client, capture):
    users.configure(capture=capture)
    worker.run("install").expect(0)
    users.publish(1_000, capture=capture, shards=3, max_pause="1m", **SOON)
    users.insert(1_001, 1_010)
    client.add_many(names(1_001, 1_004))

    line = worker.run().expect(0).stdout

    assert line.endswith(": 10 rows read again, 6 restored\n")
    assert client.holds(names(1, 1_010))
    assert metrics_of(worker.run("status", "--prometheus").stdout, "users")["restored_members"] == 6


@pytest.mark.parametrize(
    "statement",
    [
        f"INSERT INTO users {NEW_ROWS}",
        "COPY users FROM PROGRAM 'seq 101 200 | sed \"s/.*/&,user&/\"' (FORMAT csv)",
        "UPDATE users SET id = -id WHERE id < 0",
        f"CREATE TABLE more (id, name) AS {NEW_ROWS} LIMIT 0;"
        "ALTER TABLE more ALTER id TYPE bigint;"
        f"INSERT INTO more {NEW_ROWS}; ALTER TABLE more INHERIT users",
        f"CREATE TABLE new AS TABLE users; INSERT INTO new {NEW_ROWS};"
        "DROP TABLE users; ALTER TABLE new RENAME TO users",
    ],
    ids=["insert", "copy", "undelete", "attach", "rename"],
)
def test_rows_that_come_long_after_a_rebuild_are_restored(users, db, cron, client, statement):
    db.execute("INSERT INTO users SELECT -n, 'user' || n FROM generate_series(101, 200) n")
    users.publish(100, where="id > 0", **SOON)
    for _ in range(2):
        assert cron.tick()["restored"] == 0
    db.execute(statement)

    assert cron.tick()["restored"] == 100
    assert client.holds(names(1, 200))


def test_first_restored_rows_are_told_once_and_always_counted(users, worker, cron):
    users.publish(100, **SOON)
    users.insert(101, 103)
    assert "warning: users: added 3 rows" in cron.run("--quiet").expect(0).stderr
    users.insert(104, 105)
    result = cron.run("--quiet").expect(0)
    assert (result.stdout, result.stderr) == ("", "")

    worker.rebuild("users")
    users.insert(106, 106)

    assert "added 1 row " in cron.run("--quiet").stderr
    assert (metrics(worker)["restored_total"], metrics(worker)["restored_members"]) == (6, 1)
    assert worker.status(0)["restored_total"] == 6
    assert metrics(worker)["last_recheck_timestamp_seconds"] == pytest.approx(time.time(), abs=60)


def test_rows_that_only_a_rebuild_gains_are_told_too(users, worker):
    users.publish(100, recheck="off")
    users.insert(101, 120)

    assert "the live filter lacked about 2" in worker.run("-q", "--rebuild", "users").stderr


def test_row_whose_add_comes_within_grace_is_not_counted(users, worker, client):
    users.publish(100, **SOON)
    users.configure(grace="10ms", **SOON)
    users.insert(101, 110)
    recheck = worker.start("--json", stop_at=["restore_grace"]).wait_stopped("restore_grace")
    client.add_many(names(101, 107))

    assert recheck.finish().expect(0).report["restored"] == 3


@pytest.mark.parametrize("loaded", [0, 11_000], ids=["first build", "amid a reload"])
def test_table_that_is_loaded_after_its_rebuild(users, db, cron, client, loaded):
    users.publish(loaded, capacity=20_000, **SOON)
    cron.tick()
    users.insert(loaded + 1, 20_000)

    assert cron.tick()["restored"] == 20_000 - loaded
    assert client.holds(names(1, 20_000))


def test_commit_that_comes_several_rechecks_late(users, db, cron, client):
    users.publish(100, **SOON)
    late = db.begin("SAVEPOINT inner_work; INSERT INTO users VALUES (0, 'late')")
    for row in range(101, 104):
        users.insert(row, row)
        assert cron.tick()["restored"] == 1
    late.commit()

    assert cron.tick()["restored"] == 1
    assert client.holds(["late"])


def test_database_that_is_restored_from_a_dump(users, db, worker, cron, client):
    users.publish(1_000, **SOON)
    backup = db.dump()
    users.delete(1, 400)
    worker.rebuild("users")
    cron.tick()

    db.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    db.psql(db.url, script=backup)

    assert cron.tick()["restored"] == 400
    assert client.holds(names(1, 1_000))


@pytest.mark.parametrize("with_state", [True, False], ids=["with its state", "alone"])
def test_old_filter_that_is_restored_into_a_running_redis(
    users, db, cron, redis, client, with_state
):
    users.publish(1_000, capacity=2_000, **SOON)
    cron.tick()
    backup = dump_all(redis)
    users.insert(1_001, 1_100)
    client.add_many(names(1_001, 1_100))
    assert cron.tick()["restored"] == 0

    for key in backup if with_state else [b"users"]:
        redis.restore(key, 0, backup[key], replace=True)

    assert cron.tick()["restored"] == 100
    assert client.holds(names(1, 1_100))


def test_foreign_table_whose_remote_commit_is_late(users, db, postgres, worker, cron, client):
    db.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '127.0.0.1', port '{postgres.port}', dbname 'postgres');
        CREATE USER MAPPING FOR postgres SERVER remote OPTIONS (user 'postgres');
        CREATE FOREIGN TABLE far (name text) SERVER remote OPTIONS (table_name '{db.name}')""")
    postgres.execute(f"CREATE TABLE {db.name} AS SELECT 'user1' AS name")
    users.publish(0, table="far", **SOON)
    client.add("late")
    worker.rebuild("users")
    cron.tick()
    postgres.execute(f"INSERT INTO {db.name} VALUES ('late')")

    assert cron.tick()["restored"] == 1
    assert client.holds(["user1", "late"])


def test_add_that_is_lost_in_a_failover_which_the_server_hides(db, worker):
    same_node = hiding("nothing", run_id="a", process_id="1", master_replid2="0")
    with (
        RedisServer() as primary,
        RedisServer() as replica,
        StrictProxy(primary.port, same_node) as proxy,
    ):
        worker.redis = proxy.url
        subject = Subject("bitmap", db, worker, primary.client)
        subject.publish(100, capture="reread", **SOON)
        cron = Cron(worker, primary.client)
        cron.tick()
        cron.skip_waits()
        replica.follow(primary)
        replica.fall_behind()
        subject.sign_up(101, 101)
        cron.tick()
        replica.promote()
        proxy.target = replica.port
        assert subject.answers(101, 101) == {"absent"}

        assert worker.tick()["restored"] == 1
        assert subject.answers(1, 101) == {"maybe"}


def test_recheck_that_finds_nothing_is_silent(users, cron, redis):
    users.publish(100, **SOON)

    result = cron.run().expect(0)

    assert (result.stdout, result.stderr) == ("", "")
    assert transient_keys(redis) == []


@pytest.mark.parametrize(
    "settings", [{}, {"recheck": "off"}, SOON | {"capture": "none"}], ids=["early", "off", "none"]
)
def test_no_recheck(users, worker, settings):
    users.publish(100, **settings)
    users.insert(101, 101)

    assert worker.tick()["outcome"] == "not_due"


def test_view_is_read_whole_against_a_copy_of_the_filter(users, db, worker, redis, client):
    db.execute("CREATE VIEW everyone AS SELECT * FROM users")
    users.publish(300_000, table="everyone", **SOON)
    users.insert(300_001, 300_050)
    before = redis.info("stats")["total_commands_processed"]

    report = worker.tick()

    assert (report["rows"], report["restored"]) == (300_050, 50)
    assert client.holds(names(300_001, 300_050))
    assert redis.info("stats")["total_commands_processed"] - before < 150_000


def test_recheck_that_cannot_connect_is_only_tried_again(users, worker, cron, postgres, client):
    with Proxy(postgres.port) as link:
        worker.postgres = worker.postgres.replace(f":{postgres.port}/", f":{link.port}/")
        users.publish(100, **SOON)
        users.insert(101, 101)
        link.cut(refuse=True)
        assert cron.tick(status=1)["error"].startswith("recheck: ")
        assert (worker.status(0)["health"], worker.status(0)["due"]) == ("ok", False)
        link.restore()

        assert cron.tick()["outcome"] == "rechecked"
    assert client.holds(["user101"])


def test_recheck_that_keeps_failing_makes_the_filter_unchecked(users, db, worker, cron, redis):
    users.publish(100, where="1 / id >= 0", **SOON)
    users.insert(0, 0)
    assert "division by zero" in cron.tick(status=1)["error"]
    set_state(redis, started_ms=int(1000 * (time.time() - 600)))

    seen = worker.status(1)

    assert (seen["health"], metrics(worker)["unchecked"]) == ("unchecked", 1)
    assert "division by zero" in seen["remedy"]
    users.delete(0, 0)
    assert cron.tick()["outcome"] == "rechecked"
    assert worker.status(0)["health"] == "ok"


def test_row_that_the_format_cannot_hold_keeps_no_other_absent(db, worker, cron, redis):
    subject = Subject("bitmap", db, worker, redis)
    subject.publish(100, capture="reread", **SOON)
    subject.insert(-1, -1)
    subject.insert(101, 110)

    report = cron.tick(status=1)

    assert ("negative" in report["error"], report["restored"]) == (True, 10)
    assert subject.answers(1, 110) == {"maybe"}


def test_rows_are_added_in_the_type_that_the_filter_was_built_with(db, worker, cron, redis):
    subject = Subject("redisson", db, worker, redis)
    db.execute("ALTER TABLE users ALTER id TYPE integer")
    subject.publish(100, member="id", capture="reread", **SOON)
    db.execute("ALTER TABLE users ALTER id TYPE bigint")
    subject.insert(101, 101)

    assert cron.tick()["restored"] == 1
    assert worker.contains("users", ["1", "101"]) == ["maybe", "maybe"]


def test_promoted_standby_that_reuses_transaction_ids_has_every_row_read(worker, cron, client):
    with Postgres() as primary, primary.create_database() as db, Proxy(primary.port) as address:
        worker.postgres = db.url.replace(f":{primary.port}/", f":{address.port}/")
        users = Users(db, worker)
        users.publish(100, **SOON)
        with Standby(primary) as standby:
            standby.catch_up()
            standby.promote()
            for row in range(101, 106):
                users.insert(row, row)
            cron.tick()
            db.psql(standby.url(db.name), "-c", "INSERT INTO users VALUES (0, 'new')")
            for _ in range(10):
                standby.execute("SELECT pg_current_xact_id()")
            address.target = standby.port

            assert cron.tick()["restored"] == 1
    assert client.holds(["new"])


def test_rebuild_on_demand_waits_for_a_recheck(users, worker):
    users.publish(100, **SOON)
    recheck = worker.start("--json", stop_at=["recheck"]).wait_stopped("recheck")
    assert worker.status(0)["lease"].endswith(f":{recheck.pid}")
    rebuild = worker.start_rebuild("users", stop_at=["lease_asked"]).wait_stopped("lease_asked")

    recheck.finish().expect(0)

    assert rebuild.finish().expect(0).report["outcome"] == "rebuilt"


def test_rechecks_go_on_while_a_rebuild_waits_for_a_writer(users, db, worker, client):
    users.publish(100, **SOON)
    writer = db.begin("INSERT INTO users VALUES (0, 'slow')")
    rebuild = worker.frozen_at("waiting", "users")
    users.insert(101, 101)
    rebuild.resume()

    wait_for(lambda: client.holds(["user101"]), "the row")

    assert rebuild.running
    writer.commit()
    assert rebuild.finish().expect(0).report["restored"] == 1


def test_adds_that_went_to_a_replaced_primary_come_back(users, worker):
    with SentinelGroup() as group:
        worker.redis = group.config
        users.publish(100, schedule="@yearly", **SOON)
        group.replica.catch_up(group.primary)
        group.sentinel.ask("DEBUG", "publish-period", 600_000)  # it demotes only when told
        group.fail_over(crash=False)
        assert "failed over" in worker.tick()["reason"]
        with Client(group.replica.url, "users") as on_old_primary:
            users.insert(101, 110)
            on_old_primary.add_many(names(101, 110))
        group.demote()

        assert worker.tick()["restored"] == 10
        with Client(group.primary.url, "users") as client:
            assert client.holds(names(1, 110))
