"""The trigger gives a member the same bytes as the scan, and never fails a write."""

import pytest

from support.sample import SETTINGS
from support.worker import Worker

HOSTILE = """
    SET DateStyle = 'German, DMY'; SET IntervalStyle = iso_8601; SET TimeZone = 'Asia/Kathmandu';
    SET extra_float_digits = -10; SET bytea_output = escape; SET standard_conforming_strings = off;
    SET search_path = evil, pg_catalog; SET array_nulls = off; SET transform_null_equals = on;
    SET lock_timeout = 1"""

# Each column's type and value. All are members of one row, under a filter of their own.
VALUES = {
    "text": r"E' back\\slash\n\t''布隆🌸 '",
    "varchar(300000)": "repeat('long', 50000)",
    "char(8)": "'pad'",
    "bytea": r"'\x00ff5c'",
    "bigint": "-9223372036854775808",
    "smallint": "-7",
    "uuid": "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'",
    "timestamptz": "'2024-02-03 04:05:06.789+08'",
    "date": "'2024-02-03'",
    "interval": "'1 year 2 days 3 seconds'",
    "float8": "0.1::float8 + 0.2::float8",
    "numeric(9, 3)": "1.5",
    "money": "1234.5",
    "inet": "'192.0.2.1'",
    "boolean": "true",
    "bytea[]": r"ARRAY['\x00ff'::bytea]",
    "jsonb": """'{"b": 1,  "a": []}'""",
    'text COLLATE "C.utf8"': "'ÉCOLE'",
}
NEED_A_CAST = {
    "char(8)",
    "timestamptz",
    "interval",
    "float8",
    "money",
    "boolean",
    "bytea[]",
    "jsonb",
}
EXPRESSIONS = [
    "lower(c17)",  # by the column's collation, not the database's
    "c7::date",
    "concat(c2, c3)",
    "CASE WHEN c12 > '1000.5' AND c9 > '-1 day +2 hours' AND c10 = 0.1::float8 + 0.2 THEN c5 END",
    r"c1 || '\' -- a comment",
    "unnest(ARRAY[c2::text, NULL, c6::text, ''])",
    "things.c4 + 1",
    "CASE WHEN c14 THEN '{log} %s $$ $1' END",
]


def test_trigger_and_scan_agree_under_hostile_settings(db, worker, redis):
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(VALUES))
    db.execute(f"""
        CREATE TABLE things ({columns});
        CREATE TABLE pending (LIKE things);
        INSERT INTO pending VALUES ({", ".join(VALUES.values())});
        CREATE SCHEMA evil;
        CREATE FUNCTION evil.lower(text) RETURNS text RETURN 'evil'""")
    members = [f"c{i}{'::text' * (kind in NEED_A_CAST)}" for i, kind in enumerate(VALUES)]
    members += EXPRESSIONS
    # Guava's filter is bare bits, so two of them can be compared.
    common = {"table": "things", "format": "guava", "strategy": "mitz64", "type": "string"}
    common |= {"capture": "trigger", "max_pause": "1m", "capacity": 100, "error_rate": 1e-6}
    filters = {f"f{i}": common | {"member": member} for i, member in enumerate(members)}
    worker.configure(filters)
    worker.run("install").expect(0)
    application = db.connect(autocommit=True).cursor()
    application.execute(HOSTILE)

    rebuilds = [worker.frozen_at("upload", name) for name in filters]
    application.execute("INSERT INTO public.things SELECT * FROM public.pending")
    reports = [rebuild.finish().expect(0).report for rebuild in rebuilds]
    captured = {name: redis.get(name) for name in filters}
    worker.run("run", "--rebuild-all").expect(0)

    assert all(report["rows"] == 0 < report["caught_up"] for report in reports)
    assert [f["member"] for name, f in filters.items() if redis.get(name) != captured[name]] == []


def capture_one(worker, name, write, member):
    worker.run("install").expect(0)
    rebuild = worker.frozen_at("upload", name)
    write()
    assert rebuild.finish().expect(0).report["caught_up"] == 1
    assert worker.contains(name, [member, "other"]) == ["maybe", "absent"]


def settings(**more):
    return SETTINGS | {"capture": "trigger", "max_pause": "1m"} | more


@pytest.mark.parametrize(
    ("name", "table", "column"),
    [
        ("Users-2.x", '"My %s Schema"."it\'s a ""{table}""; \\"', "Name's {x}"),
        ("n" * 60, "new", "user"),
        ("member", "members", "bloomswap_added"),
    ],
    ids=["quotes", "keywords", "our own"],
)
def test_names_stay_data(db, worker, name, table, column):
    db.execute(f'CREATE SCHEMA "My %s Schema"; CREATE TABLE {table} ("{column}" text)')
    worker.configure({name: settings(table=table, member=column)})

    capture_one(worker, name, lambda: db.execute(f"INSERT INTO {table} VALUES ('ann')"), "ann")

    worker.run("uninstall").expect(0)
    assert db.value("SELECT count(*) FROM pg_proc WHERE proname ~ '^bloomswap'") == 0


def test_member_of_a_latin1_database_is_captured_as_utf8(postgres, tmp_path, redis_server):
    with (
        postgres.create_database("LATIN1") as db,
        Worker(tmp_path, db.url, redis_server.url) as worker,
    ):
        db.execute("CREATE TABLE users (name text)")
        worker.configure({"users": settings()})

        capture_one(worker, "users", lambda: db.insert("users", ["café"]), "café")


def test_writer_needs_no_privilege_on_what_was_installed(users, db, worker):
    role = db.server.create_role()
    db.execute(f"GRANT INSERT ON users TO {role}")
    worker.configure({"users": settings()})
    write = f"SET LOCAL ROLE {role}; INSERT INTO users VALUES (1, 'ann')"

    capture_one(worker, "users", lambda: db.execute(write), "ann")


def test_functions_in_public_cannot_stand_in_for_those_that_the_trigger_calls(users, db, worker):
    db.execute("""
        CREATE FUNCTION unnest(bytea[]) RETURNS SETOF bytea LANGUAGE sql AS $$ SELECT ''::bytea $$;
        CREATE FUNCTION convert_to(text, text) RETURNS bytea RETURN ''::bytea;
        CREATE FUNCTION same(bytea[], bytea[]) RETURNS boolean RETURN true;
        CREATE OPERATOR = (LEFTARG = bytea[], RIGHTARG = bytea[], FUNCTION = same)""")
    worker.configure({"users": settings()})

    capture_one(worker, "users", lambda: users.insert(1, 1), "user1")


@pytest.mark.parametrize(
    "migration",
    [
        "ALTER TABLE users RENAME name TO old_name; ALTER TABLE users ADD name text",
        "ALTER TABLE users ALTER name TYPE varchar(50)",
        "ALTER TABLE users DROP id",
    ],
    ids=["column replaced", "type changed", "other column dropped"],
)
def test_session_that_outlives_a_migration_logs_the_right_member(users, db, worker, migration):
    worker.configure({"users": settings()})
    # This session now has a plan for the trigger's query.
    capture_one(worker, "users", lambda: users.insert(1, 1), "user1")
    db.execute(migration)

    rebuild = worker.frozen_at("upload", "users", "--allow", "empty", "--allow", "shrink")
    db.execute("INSERT INTO users (name) VALUES ('ann')")
    rebuild.finish().expect(0)

    assert worker.contains("users", ["ann"]) == ["maybe"]


@pytest.mark.parametrize(
    ("member", "sabotage", "complaint"),
    [
        ("name::int", "", "SQLSTATE 22P02"),
        ("asserted(name)", "", "SQLSTATE P0004"),
        ("name", "ALTER TABLE users RENAME name TO login", "SQLSTATE 42703"),
        ("name", "DROP TABLE bloomswap_users.bloomswap_users_log", "bloomswap_users_log"),
    ],
    ids=["throws", "asserts", "column renamed", "log dropped"],
)
def test_trouble_in_the_trigger_fails_the_rebuild_and_not_the_write(
    users, db, worker, redis, member, sabotage, complaint
):
    db.execute("""
        CREATE FUNCTION asserted(name text) RETURNS text LANGUAGE plpgsql
        AS $$ BEGIN ASSERT name <> 'secret'; RETURN name; END $$""")
    worker.configure({"users": settings(member=member)})
    worker.run("install").expect(0)
    rebuild = worker.frozen_at("upload", "users")

    db.execute(f"{sabotage}; INSERT INTO users VALUES (1, 'secret')")
    result = rebuild.finish().expect(1)

    assert db.value("SELECT count(*) FROM users") == 1
    assert complaint in result.report["error"]
    assert "secret" not in str(result)
    assert not redis.exists("users")
