"""A query is read by one COPY, which gives the members that the query itself gives."""

import pytest

ROWS = 3_000
SCHEMA = f"""
    CREATE SCHEMA "Other";
    CREATE TABLE users AS
        SELECT n AS id, 'Üser' || n % 2000 AS name, repeat('x', 500) AS padding
        FROM generate_series(1, {ROWS}) n;
    CREATE TABLE "Other"."The users" (LIKE users) PARTITION BY HASH (id);
    CREATE TABLE even PARTITION OF "Other"."The users" FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE odd PARTITION OF "Other"."The users" FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO "Other"."The users" TABLE users;
    CREATE TABLE few AS SELECT id FROM users WHERE id % 7 = 0;
    CREATE VIEW everyone AS TABLE users;
    CREATE TABLE places AS SELECT NULL::tid AS place, name FROM users;
    CREATE VIEW disguised (ctid, name) AS TABLE places"""

QUERIES = {
    "column": "SELECT name FROM users WHERE {}",
    "integers with nulls": "\n select\tnullif(id, 7), name FROM users WHERE {};",
    "empty slices": "SELECT id FROM users WHERE id % 1000 = 0 AND {}",
    "star": "SELECT * FROM users u WHERE u.id > 10 AND {} -- note",
    "whole row": "SELECT md5(u::text) FROM users u WHERE {}",
    "collation": 'SELECT lower(name COLLATE "C") FROM users WHERE {}',
    "partitions": 'SELECT name FROM "Other"."The users" WHERE {}',
    "limit": "SELECT name FROM users WHERE {} LIMIT 100",
    "offset": "SELECT name FROM users WHERE {} OFFSET 2900",
    "offset 0": "SELECT name FROM users WHERE {} OFFSET 0",
    "order by position": "SELECT name FROM users WHERE {} ORDER BY 1 DESC LIMIT 100",
    "distinct": "SELECT DISTINCT name FROM users WHERE {}",
    "group": "SELECT name FROM users WHERE {} GROUP BY 1 HAVING count(*) > 1",
    "aggregate": "SELECT max(name) FROM users WHERE {}",
    "window": "SELECT row_number() OVER () FROM users WHERE {}",
    "join": "SELECT name FROM few JOIN users USING (id) WHERE {}",
    "subquery": "SELECT name FROM users WHERE id NOT IN (SELECT id FROM few) AND {}",
    "union": "SELECT id FROM users WHERE {0} UNION ALL SELECT -id FROM few WHERE {0}",
    "view": "SELECT name FROM everyone WHERE {}",
    "view with a column called ctid": "SELECT name FROM disguised WHERE {}",
    "column renamed to ctid": "SELECT name FROM places AS p (ctid) WHERE {}",
    "no table": "SELECT 'alice' WHERE {}",
}
# A condition that holds only in a COPY.
IN_COPY = "current_query() LIKE 'COPY%'"
EXACT = {"capacity": 2 * ROWS, "error_rate": 1e-9}


@pytest.mark.parametrize("shape", QUERIES)
def test_members_are_the_querys_own(db, postgres, worker, client, shape):
    query = QUERIES[shape]
    db.execute(SCHEMA)
    members = [str(value) for value in db.column(query.format("true")) if value is not None]
    worker.configure({"users": EXACT | {"query": query.format(IN_COPY)}})
    logged = postgres.log.stat().st_size

    assert worker.rebuild("users")["rows"] == len(members) > 0
    assert client.holds(members)
    assert b"ERROR" not in postgres.log.read_bytes()[logged:]


def test_grant_on_the_member_column_alone_is_enough(db, postgres, worker):
    role = postgres.create_role()
    db.execute(f"{SCHEMA}; GRANT SELECT (name) ON users TO {role}")
    source = {"query": f"SELECT name FROM users WHERE {IN_COPY}"}
    worker.configure({"users": EXACT | source}, postgres=db.url_as(role))

    assert worker.rebuild("users")["rows"] == ROWS


@pytest.mark.parametrize(
    "source",
    [
        {"table": "users", "member": "name", "where": IN_COPY},
        {"query": f"SELECT name FROM users WHERE {IN_COPY}"},
    ],
    ids=["table", "query"],
)
def test_sequential_scan_is_one_copy(db, worker, source):
    db.execute(SCHEMA)
    worker.configure({"users": EXACT | source | {"scan": "sequential"}})

    assert worker.rebuild("users")["rows"] == ROWS
