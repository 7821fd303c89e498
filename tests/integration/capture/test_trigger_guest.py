"""The trigger leaves the application's schema alone, and obeys nobody but a worker."""

import re
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from support.ids import FUNCTION, HOME, LOG, SETTINGS, Ids
from support.wait import PATIENCE, wait_for

IN_PUBLIC = """
    SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace
    UNION ALL SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace"""


@pytest.fixture
def ids(db, worker, redis):
    ids = Ids(db, worker, redis).create()
    # A write that is held for good must fail its test, not hang it.
    db.execute(f"SET statement_timeout = '{PATIENCE / 6}s'")
    return ids


def lock_keys(db):
    """The capture's key and the fence's, as any role can read them."""
    source = db.value("SELECT prosrc FROM pg_proc WHERE proname = 'bloomswap_ids'")
    capture = db.value("SELECT pg_get_triggerdef(oid) FROM pg_trigger")
    keys = set(re.findall(r"lock_shared\((-?\d+)\)", source))
    (first,) = (key for key in keys if key in capture)
    (second,) = keys - {first}
    return first, second


def take_as(db, role, *keys):
    locks = "".join(f"SELECT pg_advisory_xact_lock({key});" for key in keys)
    return db.begin(f"SET LOCAL ROLE {role}; {locks}")


def test_only_the_trigger_lies_in_the_applications_schema(ids, db):
    ids.publish()

    assert db.column(IN_PUBLIC) == ["ids"]


def test_owner_who_may_not_create_a_schema_gets_one_statement_for_a_dba(ids, db, worker):
    owner = db.server.create_role()
    db.execute(f"ALTER TABLE ids OWNER TO {owner}")
    worker.postgres = db.url_as(owner)
    ids.configure()

    (statement,) = re.findall(r"CREATE SCHEMA .*", worker.run("install").expect(2).stderr)
    db.execute(statement)

    ids.publish()


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_printed_sql_has_nothing_that_a_migration_tool_takes_for_a_parameter(ids, worker, command):
    script = worker.run(command, "--print").expect(0).stdout

    assert re.findall(r"\?|(?<![:\w]):\w+", script) == []


def test_printed_sql_works_without_its_comments(ids, db, worker):
    script = worker.run("install", "--print").expect(0).stdout

    db.execute(re.sub(r"/\*.*?\*/|--[^\n]*", "", script, flags=re.DOTALL))

    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(100)
    assert rebuild.finish().expect(0).report["caught_up"] == 1


def test_role_that_takes_both_locks_holds_no_writer(ids, db):
    ids.publish()
    take_as(db, db.server.create_role(), *lock_keys(db))

    ids.insert(100)

    assert ids.logged == 0


def test_writer_gives_up_on_a_false_fence_and_the_rebuild_learns_of_it(ids, db, worker):
    ids.publish(max_pause="100ms").plant_stale()
    rebuild = worker.frozen_at("upload", "ids")
    stranger = take_as(db, db.server.create_role(), lock_keys(db)[1])

    ids.insert(100)
    ids.add(100)
    stranger.rollback()

    rebuild.finish().expect(1)
    assert not ids.swapped
    ids.publish(max_pause="1m")
    assert ids.missing() == []


def test_role_that_lost_its_select_cannot_start_the_logging(ids, db):
    former = db.server.create_role()
    db.execute(f"GRANT SELECT ON ids TO {former}")
    ids.publish()
    db.execute(f"REVOKE SELECT ON ids FROM {former}")
    take_as(db, former, lock_keys(db)[0])

    ids.insert(100)

    assert ids.logged == 0


def test_other_roles_cannot_move_the_sequences(ids, db):
    ids.publish()
    stranger = db.server.create_role()
    sequences = db.column("SELECT oid FROM pg_class WHERE relkind = 'S'")

    assert sequences
    for sequence in sequences:
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            db.execute(f"SET LOCAL ROLE {stranger}; SELECT nextval({sequence})")


def test_analyze_keeps_no_member(ids, db, worker):
    ids.publish()
    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(*range(100, 300))

    db.execute("ANALYZE")

    columns = db.column("SELECT attname FROM pg_stats WHERE tablename = 'bloomswap_ids_log'")
    assert "change" in columns
    assert "member" not in columns
    rebuild.finish().expect(0)


def test_install_leaves_the_trigger_of_a_later_version(ids, db, worker):
    ids.publish()
    definition = f"SELECT pg_get_functiondef('{FUNCTION}'::regproc)"
    later = re.sub(r"capture, version \d+", "capture, version 99", db.value(definition))
    db.execute(later)

    refusal = worker.run("install").expect(2).stderr

    assert "later version" in refusal
    assert db.value(definition) == later
    assert "bloomswap install" not in worker.rebuild("ids", status=1)["remedy"]


def test_write_to_a_cloned_table_leaves_the_originals_rebuild_alone(ids, db, worker):
    ids.publish()
    trigger = db.value("SELECT pg_get_triggerdef(oid) FROM pg_trigger")
    db.execute("CREATE SCHEMA tenant; CREATE TABLE tenant.ids (LIKE ids INCLUDING ALL)")
    db.execute(trigger.replace(" ON public.ids ", " ON tenant.ids "))
    rebuild = worker.frozen_at("upload", "ids")

    db.execute("INSERT INTO tenant.ids VALUES (100)")

    rebuild.finish().expect(0)
    assert ids.absent([100]) == [100]


def test_no_delete_lacks_the_where_that_pg_safeupdate_demands(ids, db, worker):
    ids.publish()
    db.execute(f"ALTER DATABASE {db.name} SET log_statement = 'all'")
    since = db.server.log.stat().st_size

    worker.rebuild("ids")

    deletes = re.findall(r"DELETE FROM [^;]*", db.server.log.read_bytes()[since:].decode())
    assert deletes
    assert all("WHERE" in delete for delete in deletes)


def test_log_that_a_publication_covers_is_emptied(ids, db, worker):
    ids.publish()
    # Aurora publishes unlogged tables too.
    db.execute("ALTER TABLE ids REPLICA IDENTITY FULL; CREATE PUBLICATION all_of FOR ALL TABLES")
    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(100)
    rebuild.finish().expect(0)
    db.execute(f"ALTER TABLE {LOG} SET LOGGED")

    db.execute(f"DELETE FROM {LOG}")

    assert db.value(f"SELECT relreplident FROM pg_class WHERE oid = '{LOG}'::regclass") == "f"


def test_dry_run_needs_no_install(ids, db, worker):
    assert worker.tick("--dry-run")["rows"] == 10

    assert db.value(f"SELECT to_regnamespace('{HOME}')") is None


@pytest.mark.parametrize("command", [["check", "--offline"], ["install"]], ids=["check", "install"])
def test_too_many_triggers_on_a_table_are_one_error_before_any_ddl(ids, db, worker, command):
    worker.configure({f"f{number}": SETTINGS for number in range(500)})

    result = worker.run(*command).expect(2)

    assert str(result).count("32") == 1
    assert db.value("SELECT count(*) FROM pg_trigger") == 0


def test_writer_that_waits_at_a_true_fence_leaves_no_gap(ids, db, worker):
    ids.publish()
    rebuild = worker.frozen_at("swap_script", "ids")
    writer = db.connect(autocommit=True)
    waiting = f"SELECT cardinality(pg_blocking_pids({writer.get_backend_pid()}))"

    with ThreadPoolExecutor() as pool:
        write = pool.submit(writer.cursor().execute, "INSERT INTO ids VALUES (100)")
        wait_for(lambda: db.value(waiting), "the writer to meet the fence")
        rebuild.finish().expect(0)
        write.result()

    assert not db.value(f"SELECT is_called FROM {FUNCTION}_gaps")
