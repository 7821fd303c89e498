"""Every kind of relation is read in full, with the least privilege."""

import pytest

from support.sample import SETTINGS, names
from support.wait import wait_for

ROWS = 30_000
# Wide rows spread the table over thousands of pages, and so over several ranges of a scan.
FILL = f"SELECT n, 'user' || n, repeat('x', 500) FROM generate_series(1, {ROWS}) n"
COLUMNS = "(id int, name text, padding text)"

RELATIONS = {
    "table": f"CREATE TABLE users {COLUMNS}; INSERT INTO users {FILL}",
    "table with stale statistics": f"""
        CREATE TABLE users {COLUMNS} WITH (autovacuum_enabled = off);
        INSERT INTO users VALUES (0, NULL, ''); ANALYZE users; INSERT INTO users {FILL}""",
    "nested partitions": f"""
        CREATE TABLE users {COLUMNS} PARTITION BY RANGE (id);
        CREATE TABLE few PARTITION OF users FOR VALUES FROM (1) TO (10);
        CREATE TABLE none PARTITION OF users FOR VALUES FROM (-9) TO (0);
        CREATE TABLE many PARTITION OF users DEFAULT PARTITION BY HASH (id);
        CREATE TABLE even PARTITION OF many FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odd PARTITION OF many FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO users {FILL}""",
    "inheritance": f"""
        CREATE TABLE users {COLUMNS};
        CREATE TABLE child () INHERITS (users);
        CREATE TABLE grandchild (extra int) INHERITS (child);
        INSERT INTO users {FILL} WHERE n <= 10;
        INSERT INTO child {FILL} WHERE n BETWEEN 11 AND 20;
        INSERT INTO grandchild {FILL} WHERE n > 20""",
    "generated column": f"""
        CREATE TABLE users (id int, given text, padding text,
                            name text GENERATED ALWAYS AS (given) STORED);
        INSERT INTO users {FILL}""",
    "view": f"CREATE VIEW users (id, name, padding) AS {FILL}",
    "materialized view": f"CREATE MATERIALIZED VIEW users (id, name, padding) AS {FILL}",
}


@pytest.mark.parametrize(("scan", "jobs"), [("pages", 1), ("pages", 2), ("sequential", 2)])
@pytest.mark.parametrize("relation", RELATIONS)
def test_read_only_role_reads_every_row_once(db, postgres, worker, client, relation, scan, jobs):
    role = postgres.create_role()
    db.execute(RELATIONS[relation])
    db.execute(f"GRANT SELECT ON users TO {role}")
    db.execute(f"ALTER ROLE {role} SET default_transaction_read_only = on")
    capture = "none" if relation == "materialized view" else "journal"
    worker.configure(
        {"users": SETTINGS | {"scan": scan, "jobs": jobs, "capture": capture}},
        postgres=db.url_as(role),
    )

    assert worker.rebuild("users")["rows"] == ROWS
    assert client.holds(names(1, ROWS)[::7])


def test_two_jobs_scan_side_by_side_and_miss_no_row_that_moves(users, db, worker, client):
    users.insert(1, 400_000)
    gate = users.block_scan_at(1, scan="pages", jobs=2, capacity=400_000)
    rebuild = worker.start_rebuild("users")
    wait_for(lambda: len(db.blocked_by(gate)) == 2, "both jobs to reach the gate")

    db.execute("UPDATE users SET name = name WHERE id % 100 = 1")
    gate.close()

    assert rebuild.wait().expect(0).report["rows"] == 400_000
    assert client.holds(names(1, 400_000)[::100])


def test_grant_on_the_member_column_alone_is_enough(users, db, postgres, client):
    role = postgres.create_role()
    db.execute(f"GRANT SELECT (name) ON users TO {role}")

    assert users.publish(1_000, postgres=db.url_as(role))["rows"] == 1_000
    assert client.holds(names(1, 1_000))


def test_member_may_be_an_expression_and_where_narrows_the_set(users, client):
    report = users.publish(100, member="upper(name) -- note", where="id <= 10 OR id > 90 -- note")

    assert report["rows"] == 20
    assert client.holds(["USER1", "USER10", "USER91"])
    assert client.count_maybe(["user1", "USER11", "USER90"]) == 0


@pytest.mark.parametrize("ending", ["", ";", ";\n", " -- note"])
def test_query_may_end_as_people_end_them(users, worker, client, ending):
    users.insert(1, 100)
    query = "WITH low AS (SELECT name FROM users WHERE id <= 10) TABLE low ORDER BY name"
    worker.configure({"users": {"query": query + ending}})

    assert worker.rebuild("users")["rows"] == 10
    assert client.holds(names(1, 10))


def test_query_cannot_write(users, db, worker):
    users.insert(1, 10)
    db.execute(
        "CREATE FUNCTION purge() RETURNS text LANGUAGE sql AS 'TRUNCATE users; SELECT 1::text'"
    )
    worker.configure({"users": {"query": "SELECT purge()"}})

    assert "SQLSTATE 25006" in worker.start_rebuild("users").wait().report["error"]
    assert db.value("SELECT count(*) FROM users") == 10


def test_quoted_identifiers_are_taken_as_sql_takes_them(db, worker, client):
    table = '"My Schema"."o\'dd.""表"" %s"'
    db.execute(f"""
        CREATE SCHEMA "My Schema";
        CREATE TABLE {table} AS SELECT 'alice' AS "User Name", true AS "order" """)
    worker.configure({"users": {"table": table, "member": '"User Name"', "where": '"order"'}})

    assert worker.rebuild("users")["rows"] == 1
    assert client.holds(["alice"])


@pytest.mark.parametrize(
    "source",
    [
        {"table": "users", "member": "name"},
        {"query": "SELECT name FROM users"},
        {"query": "SELECT DISTINCT name FROM users"},
    ],
    ids=["table", "query", "distinct query"],
)
def test_scan_that_waits_for_a_truncate_and_reload_sees_the_new_rows(
    users, db, worker, client, source
):
    users.insert(1, 100)
    worker.configure({"users": source | {"capacity": 200}})
    rebuild = worker.frozen_at("scan", "users")

    loader = db.begin("""
        SET lock_timeout = '10s';
        TRUNCATE users;
        INSERT INTO users SELECT n, 'user' || n FROM generate_series(1, 200) n""")
    rebuild.resume()
    db.wait_for_blocked_by(loader)
    loader.commit()

    assert rebuild.wait().expect(0).report["rows"] == 200
    assert client.holds(names(1, 200))


@pytest.mark.parametrize(
    ("settings", "culprit"), [({"table": "userz"}, "userz"), ({"member": "nmae"}, "nmae")]
)
def test_mistyped_name_is_reported_with_a_remedy(users, worker, settings, culprit):
    users.configure(**settings)

    report = worker.start_rebuild("users").wait().report

    assert report["outcome"] == "failed"
    assert culprit in report["error"]
    assert report["remedy"]


def test_every_job_and_range_reads_the_first_snapshot(users, db, worker):
    users.insert(1, 120_000)
    # Planning calls an immutable function, after the snapshot and before the second job begins.
    db.execute("""
        CREATE FUNCTION planned() RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS
        'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN true; END'""")
    users.configure(where="planned()", jobs=2, capacity=120_000, error_rate=0.01)
    rebuild = worker.frozen_at("scan", "users")
    gate = db.begin("SELECT pg_advisory_xact_lock(1)")
    rebuild.resume()
    db.wait_for_blocked_by(gate)

    db.execute("DELETE FROM users WHERE id % 100 = 0")
    gate.close()

    assert rebuild.wait().expect(0).report["rows"] == 120_000


def test_member_whose_type_changes_before_the_scan_fails_the_rebuild(users, db, worker, client):
    users.publish(100, member="id")
    rebuild = worker.frozen_at("scan", "users")

    db.execute("ALTER TABLE users ALTER id TYPE numeric(9, 1)")  # 1 is now 1.0

    assert "type changed" in rebuild.resume().wait().expect(1).report["error"]
    assert client.holds(["1", "100"])
