"""The trigger, its fence and its install fail no write, and hold up neither writers nor DDL."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.follower import Followed
from support.ids import LOG, Ids
from support.pgbouncer import PgBouncer
from support.wait import PATIENCE, wait_for


@pytest.fixture
def ids(db, worker, redis):
    ids = Ids(db, worker, redis).create()
    db.execute(f"SET statement_timeout = '{PATIENCE / 3}s'")
    return ids


@pytest.fixture
def owner(ids, db):
    """Not a superuser, whom no privilege or policy would stop."""
    role = db.server.create_role()
    db.execute(f"ALTER TABLE ids OWNER TO {role}")
    return role


MIGRATIONS = {
    "owner": "ALTER TABLE {table} OWNER TO {other}",
    "row security": "ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
    "check": "ALTER TABLE {table} ADD CHECK (tableoid = 'ids'::regclass) NOT VALID",
    "audit": "CREATE TRIGGER audit AFTER INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION audit()",
    "revoke": "REVOKE ALL ON {table} FROM {owner}",
}


def migrate(db, owner, migration):
    other = db.server.create_role()
    db.execute("""
        CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM NEW.id; RETURN NULL; END'""")
    for table in (LOG, "ids"):
        db.execute(MIGRATIONS[migration].format(table=table, owner=owner, other=other))


@pytest.mark.parametrize("migration", MIGRATIONS)
def test_migration_of_every_table_fails_the_rebuild_and_no_write(ids, db, worker, owner, migration):
    ids.publish().plant_stale()
    rebuild = worker.frozen_at("upload", "ids")

    migrate(db, owner, migration)
    ids.insert(100, 101)

    rebuild.finish().expect(1)
    assert not ids.swapped
    assert "bloomswap install" in str(worker.run("check").expect(1))
    worker.run("install").expect(0)
    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(102)
    rebuild.finish().expect(0)
    assert ids.missing() == []


def test_write_passes_a_migration_that_holds_the_log_and_prevents_the_swap(ids, db, worker, owner):
    ids.publish().plant_stale()
    rebuild = worker.frozen_at("upload", "ids")
    migration = db.begin(f"ALTER TABLE {LOG} OWNER TO postgres")

    ids.insert(100)
    ids.add(100)
    migration.rollback()

    assert "could not write to its log" in rebuild.finish().expect(1).report["error"]
    assert not ids.swapped
    worker.rebuild("ids")


def test_logging_takes_one_subtransaction_id_for_any_number_of_rows(ids, db, worker):
    ids.publish()
    worker.frozen_at("upload", "ids")

    ids.insert(*range(100, 300))

    assert db.value(f"SELECT count(DISTINCT xmin::text) FROM {LOG}") == 2
    assert ids.logged == 200


def test_default_fence_is_limited_to_under_50_ms(ids, db, worker):
    ids.publish().configure(max_pause=None)
    db.execute(f"ALTER DATABASE {db.name} SET log_statement = 'all'")
    since = db.server.log.stat().st_size

    worker.rebuild("ids")

    log = db.server.log.read_bytes()[since:].decode()
    waits = re.findall(r"lock_timeout = (\d+);\s+SELECT pg_advisory_xact_lock\(-?\d+\);", log)
    limits = re.findall(r"greatest\(1, ceil\((-?\d+) - ", log)
    assert max(map(int, waits)) < 50
    assert max(map(int, limits)) < 50


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_command_lets_writers_through_between_short_tries(ids, db, worker, command):
    if command == "uninstall":
        ids.publish()
    ids.configure(max_pause=None)
    script = worker.run(command, "--print").expect(0).stdout
    slow = ids.begin_insert(100)
    process = worker.start(command)
    tries = set()

    def has_tried_thrice():
        assert process.running, process.wait()
        tries.update(db.column("SELECT waitstart FROM pg_locks WHERE waitstart IS NOT NULL"))
        return len(tries) >= 3

    wait_for(has_tried_thrice, "three tries for the lock")
    ids.insert(101)
    slow.commit()

    process.wait().expect(0)
    assert "clock_timestamp() + interval '20 ms'" in script


def test_install_outlasts_its_roles_statement_timeout_and_waits_for_vacuum(ids, db, worker):
    db.execute(f"ALTER DATABASE {db.name} SET statement_timeout = '500ms'")
    vacuum = db.begin("LOCK ids IN SHARE UPDATE EXCLUSIVE MODE")
    process = worker.start("install")
    pid = db.wait_for_blocked_by(vacuum)

    ids.insert(100)
    waited = "SELECT clock_timestamp() - query_start > '1s' FROM pg_stat_activity WHERE pid = %s"
    wait_for(lambda: not process.running or db.value(waited, [pid]), "the timeout to pass")
    vacuum.close()

    process.wait().expect(0)


@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "pgbouncer"])
def test_follower_lets_create_index_concurrently_finish(db, worker, redis, pooled):
    followed = Followed(db, worker, redis)
    db.execute("CREATE TABLE other (id int)")
    followed.insert(1, 10)
    with PgBouncer(db.server, {"default_pool_size": "2"}) as bouncer, ThreadPoolExecutor() as pool:
        worker.postgres = bouncer.url(db.name) if pooled else db.url
        followed.configure()
        worker.run("install").expect(0)
        daemon = followed.wait_until_following(followed.start_daemon(stop_at=["clear"]))
        followed.delete(1)
        daemon.wait_stopped("clear")  # with a read of the log open, and so a snapshot

        builder = db.connect(autocommit=True)
        builder.cursor().execute(f"SET statement_timeout = '{PATIENCE / 2}s'")
        build = pool.submit(builder.cursor().execute, "CREATE INDEX CONCURRENTLY ON other (id)")
        waiting = "SELECT wait_event = 'virtualxid' FROM pg_stat_activity WHERE pid = %s"
        wait_for(lambda: db.value(waiting, [builder.get_backend_pid()]), "the build to wait")
        daemon.resume()
        written = 100
        while not build.done():
            followed.insert(written := written + 1)
        build.result()

        followed.wait_for_intervals()
        assert [member for member in range(101, written + 1) if not followed.has(member)] == []
        assert daemon.outcomes("members") == ["rebuilt"]


def test_a_table_takes_the_triggers_of_32_filters_and_no_more(users, db, worker):
    settings = {"table": "users", "member": "name", "capture": "trigger"}
    worker.configure({f"f{n}": settings for n in range(32)})
    worker.run("install").expect(0)
    worker.configure({"f32": settings})

    result = worker.run("install").expect(2)

    assert re.search(r"f32: .*32 other filters.*capture: reread", result.stderr, re.DOTALL)
    assert db.value("SELECT count(*) FROM pg_trigger WHERE tgname LIKE 'bloomswap%'") == 32
    worker.configure({"f0": settings | {"member": "lower(name)"}})
    worker.run("install").expect(0)
