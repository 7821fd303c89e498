"""install and uninstall, the grants, and what a rebuild makes of a trigger that is not right."""

import pytest

from support.ids import BY_COLUMN, COLUMNS, FUNCTION, LOG, Ids
from support.worker import ROOT

INSTALLED = """
    SELECT relname::text FROM pg_class WHERE relname ~ '^bloomswap'
    UNION ALL SELECT 'schema ' || nspname FROM pg_namespace WHERE nspname ~ '^bloomswap'
    UNION ALL SELECT proname || '()' FROM pg_proc WHERE proname ~ '^bloomswap'
    UNION ALL SELECT tgname || ' on ' || tgrelid::regclass FROM pg_trigger WHERE NOT tgisinternal
    ORDER BY 1"""
OBJECTS = [
    "bloomswap_ids on ids",
    "bloomswap_ids()",
    "bloomswap_ids_gaps",
    "bloomswap_ids_log",
    "bloomswap_ids_switch",
    "bloomswap_ids_xid",
    "schema bloomswap_ids",
]
PARTITIONED = f"""
    CREATE TABLE ids ({COLUMNS}) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF ids FOR VALUES FROM (0) TO (100)"""


@pytest.fixture
def ids(db, worker, redis):
    return Ids(db, worker, redis)


def give_to_new_owner(db):
    owner = db.server.create_role()
    db.execute(f"ALTER TABLE ids OWNER TO {owner}; GRANT CREATE ON DATABASE {db.name} TO {owner}")
    return owner


def captures(ids, worker, member=100):
    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(member)
    return rebuild.finish().expect(0).report["caught_up"] == 1 and ids.missing() == []


def test_owner_installs_and_uninstalls_any_number_of_times(ids, db, worker):
    ids.create()
    worker.postgres = db.url_as(give_to_new_owner(db))
    ids.configure()

    for _ in range(2):
        worker.run("install").expect(0)
        assert db.column(INSTALLED) == OBJECTS
    assert "version 3" in db.value(f"SELECT obj_description('{LOG}'::regclass)")
    assert "version 3" in db.value("SELECT prosrc FROM pg_proc WHERE proname = 'bloomswap_ids'")
    assert captures(ids, worker)

    for _ in range(2):
        worker.run("uninstall").expect(0)
        assert db.column(INSTALLED) == []
    assert ids.missing() == []


def test_printed_sql_does_the_same_through_psql(ids, db, worker):
    ids.create()
    owner = give_to_new_owner(db)
    reader = db.server.create_role()
    db.execute(f"GRANT SELECT ON ids TO {reader}")
    worker.postgres = db.url_as(reader)
    ids.configure()

    assert "--print" in worker.run("install").expect(1).stderr
    script = worker.run("install", "--print").expect(0).stdout
    assert db.column(INSTALLED) == []
    db.psql(db.url, script=2 * script)

    assert db.column(INSTALLED) == OBJECTS
    # A superuser ran the script, but does not lend the function its rights.
    assert db.column("SELECT proowner::regrole FROM pg_proc WHERE proname ~ '^bloomswap'") == [
        owner
    ]
    assert captures(ids, worker)

    db.psql(db.url_as(owner), script=2 * worker.run("uninstall", "--print").expect(0).stdout)
    assert db.column(INSTALLED) == []


def test_printed_sql_applies_where_the_workers_role_is_absent(ids, db, worker):
    ids.create()
    reader = db.server.create_role()
    db.execute(f"GRANT SELECT ON ids TO {reader}")
    worker.postgres = db.url_as(reader)
    ids.configure()
    script = worker.run("install", "--print").expect(0).stdout
    db.execute(f"DROP OWNED BY {reader}; DROP ROLE {reader}")

    migration = db.begin(script)
    migration.commit()

    assert db.column(INSTALLED) == OBJECTS
    assert any(f"there is no role {reader}" in notice for notice in migration.notices)


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_held_lock_fails_the_command_and_changes_nothing(ids, db, worker, command):
    ids.create()
    if command == "uninstall":
        ids.publish()
    before = db.column(INSTALLED)
    ids.begin_insert(100)

    result = worker.run(command).expect(1)

    assert "lock timeout" in result.stderr
    assert db.column(INSTALLED) == before


def test_repeated_install_disturbs_neither_a_writer_nor_a_rebuild(ids, worker):
    ids.create().publish()
    rebuild = worker.frozen_at("upload", "ids")
    writer = ids.begin_insert(100)

    worker.run("install").expect(0)
    writer.commit()

    assert rebuild.finish().expect(0).report["caught_up"] == 1


def test_uninstall_finds_what_a_dropped_table_left(ids, db, worker):
    ids.create().publish()
    db.execute("DROP TABLE ids")

    worker.run("uninstall").expect(0)

    assert db.column(INSTALLED) == []


@pytest.mark.parametrize(
    ("script", "capture"),
    [("trigger.sql", "trigger"), ("read.sql", BY_COLUMN)],
    ids=lambda x: x if isinstance(x, str) else "column",
)
def test_grants_suffice_as_written_and_each_is_needed(ids, db, worker, script, capture):
    db.execute("CREATE SCHEMA app; SET search_path = app")
    ids.create().publish(table="app.ids", capture=capture)
    role = db.server.create_role()
    variables = {"role": role, "schema": "app", "table": "ids", "log": "bloomswap_ids_log"}
    arguments = [f"-v{name}={value}" for name, value in variables.items()]
    worker.postgres = db.url_as(role)
    ids.configure()
    grants = ["USAGE ON SCHEMA app", "SELECT ON ids"]
    if capture == "trigger":
        function = db.value("SELECT tgfoid::regproc FROM pg_trigger")
        grants += [f"SELECT ON {function}_log", f"DELETE ON {function}_log"]
        grants += [f"UPDATE ON {function}_switch"]

    for grant in grants:
        db.psql(db.url, *arguments, "-f", ROOT / "sql/grants" / script)
        db.execute(f"REVOKE {grant} FROM {role}")
        assert "permission denied" in worker.rebuild("ids", status=1)["error"]
    db.psql(db.url, *arguments, "-f", ROOT / "sql/grants" / script)

    assert captures(ids, worker)


DAMAGE = {
    f"DROP FUNCTION {FUNCTION} CASCADE": "is not installed",
    f"DROP TABLE {LOG}": "is not installed",
    f"DROP SEQUENCE {FUNCTION}_gaps": "is not installed",
    f"DROP SEQUENCE {FUNCTION}_switch": "is not installed",
    f"ALTER TABLE {LOG} ADD tenant int NOT NULL": "log altered",
    f"ALTER TABLE {LOG} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY": "log altered",
    "DROP TRIGGER bloomswap_ids ON ids": "is missing on ids",
    "ALTER TABLE ids DISABLE TRIGGER ALL": "is disabled",
    "ALTER TABLE ids ENABLE TRIGGER bloomswap_ids": "not enabled ALWAYS",
    f"ALTER FUNCTION {FUNCTION} RESET TimeZone": "function altered",
    f"ALTER FUNCTION {FUNCTION} SECURITY INVOKER": "function altered",
    "CREATE OR REPLACE TRIGGER bloomswap_ids AFTER INSERT ON ids FOR EACH ROW "
    f"EXECUTE FUNCTION {FUNCTION}()": "has been altered on ids",
    "CREATE TABLE child () INHERITS (ids)": "is missing on child",
    "ALTER TABLE ids RENAME TO old; CREATE TABLE ids (LIKE old INCLUDING ALL); "
    "INSERT INTO ids TABLE old": "is also on",
}


def assert_stops_before_the_scan_until_installed(ids, worker, complaint):
    ids.plant_stale()

    # It would freeze, were it to reach the scan.
    report = worker.rebuild("ids", status=1, stop_at=["scan"])

    assert complaint in report["error"]
    assert "`bloomswap install ids`" in report["remedy"]
    assert not ids.swapped
    worker.run("install", "ids").expect(0)


def test_damaged_trigger_stops_the_rebuild_with_the_command_that_mends_it(ids, db, worker):
    ids.create().publish()

    for member, (damage, complaint) in enumerate(DAMAGE.items(), 100):
        db.execute(damage)
        assert_stops_before_the_scan_until_installed(ids, worker, complaint)
        assert captures(ids, worker, member), damage


def test_trigger_disabled_on_one_partition_stops_the_rebuild(ids, db, worker):
    ids.create(PARTITIONED).publish()
    db.execute("ALTER TABLE low DISABLE TRIGGER ALL")

    assert_stops_before_the_scan_until_installed(ids, worker, "on low")
    assert captures(ids, worker, 50)


@pytest.mark.parametrize("change", [{"member": "id + 0"}, {"where": None}], ids=["member", "where"])
def test_trigger_that_differs_from_the_config_stops_the_rebuild(ids, worker, change):
    ids.create().publish().configure(**change)

    assert_stops_before_the_scan_until_installed(ids, worker, "differs from the config")
    assert captures(ids, worker)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"where": "id IN (SELECT id FROM other)"}, "subquery"),
        ({"where": "EXISTS (SELECT FROM other)"}, "subquery"),
        ({"member": "id + (SELECT max(id) FROM other)"}, "subquery"),
        ({"where": "tableoid > 0"}, "stored columns"),
        ({"table": "viewed"}, "not a plain or partitioned table"),
    ],
    ids=["in", "exists", "member", "system column", "view"],
)
def test_source_that_a_trigger_cannot_follow_is_refused(ids, db, worker, settings, complaint):
    ids.create().configure(**settings)
    db.execute("CREATE TABLE other (id bigint); CREATE VIEW viewed AS TABLE ids")

    result = worker.run("install").expect(2)

    assert complaint in result.stderr
    assert complaint in worker.rebuild("ids", status=2)["error"]
    assert db.column(INSTALLED) == []


BYPASSES = {
    "disabled for a moment": """
        ALTER TABLE ids DISABLE TRIGGER bloomswap_ids; INSERT INTO ids VALUES (50);
        ALTER TABLE ids ENABLE ALWAYS TRIGGER bloomswap_ids""",
    "partition attached": f"""
        CREATE TABLE high ({COLUMNS}); INSERT INTO high VALUES (150);
        ALTER TABLE ids ATTACH PARTITION high FOR VALUES FROM (100) TO (200)""",
    "child added": "CREATE TABLE child () INHERITS (ids); INSERT INTO child VALUES (50)",
    "table renamed into place": f"""
        CREATE TABLE next ({COLUMNS}); INSERT INTO next TABLE ids; INSERT INTO next VALUES (50);
        ALTER TABLE ids RENAME TO old; ALTER TABLE next RENAME TO ids""",
    "rewritten": "ALTER TABLE ids ALTER id TYPE bigint USING id + 1",
    "column renamed into place": """
        ALTER TABLE ids ADD next bigint DEFAULT 50;
        ALTER TABLE ids RENAME id TO old; ALTER TABLE ids RENAME next TO id""",
    "log truncated": f"INSERT INTO ids VALUES (50); TRUNCATE {LOG}",
}


@pytest.mark.parametrize("bypass", BYPASSES)
def test_change_that_bypasses_the_trigger_prevents_the_swap(ids, db, worker, bypass):
    (ids.create(PARTITIONED) if "partition" in bypass else ids.create()).publish().plant_stale()
    rebuild = worker.frozen_at("before_fence", "ids")

    db.execute(BYPASSES[bypass])
    report = rebuild.finish().expect(1).report

    assert "may have missed members" in report["error"]
    assert not ids.swapped


def test_bypass_loses_a_member_without_that_check(ids, db, worker):
    ids.create().publish()
    rebuild = worker.frozen_at("before_fence", "ids", without=["trigger_identity"])

    db.execute(BYPASSES["disabled for a moment"])
    ids.add(50)
    rebuild.finish().expect(0)

    assert ids.missing() == [50]


def test_bypass_that_commits_after_the_swap_is_repaired(ids, db, worker):
    ids.create().publish()
    rebuild = worker.start_rebuild("ids", stop_at=["before_fence", "waiting"])
    rebuild.wait_stopped("before_fence")
    bypass = db.begin(BYPASSES["disabled for a moment"])
    ids.add(50)

    rebuild.resume().wait_stopped("waiting")
    assert ids.absent([50]) == [50]
    bypass.commit()

    assert rebuild.finish().expect(0).report["reason"] == "the last swap never settled"
    assert ids.missing() == []
