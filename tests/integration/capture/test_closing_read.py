"""Once a swap has settled, the source is read again for what the capture could not see."""

import pytest

from support.ids import BY_COLUMN, COLUMNS, Ids
from support.postgres import Standby

OLD = "now() - interval '1 day'"
PARTITIONED = f"""
    CREATE TABLE ids ({COLUMNS}) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF ids FOR VALUES FROM (0) TO (50);
    CREATE TABLE middle PARTITION OF ids FOR VALUES FROM (50) TO (100)"""


def change_after_the_scan(worker, change, **options):
    rebuild = worker.frozen_at("upload", "ids", **options)
    change()
    return rebuild.finish().expect(0).report


@pytest.mark.parametrize(("without", "missing"), [([], []), (["reread"], [20])])
@pytest.mark.parametrize(
    ("capture", "write"),
    [
        ({"column": "id", "overlap": 5}, "INSERT INTO ids VALUES (20)"),
        (BY_COLUMN, "UPDATE ids SET live = true WHERE id = 20"),
        (BY_COLUMN, "INSERT INTO ids VALUES (20, true, NULL)"),
    ],
    ids=["id from an old block", "update that leaves the column alone", "null"],
)
def test_row_that_a_column_cannot_see(db, worker, redis, capture, write, without, missing):
    ids = Ids(db, worker, redis, capture=capture).create()
    db.execute(f"INSERT INTO ids VALUES (20, false, {OLD}), (1000, true, now())")

    change_after_the_scan(worker, lambda: db.execute(write), without=without)

    assert ids.missing() == missing


@pytest.mark.parametrize(("without", "missing"), [([], []), (["reread"], [3])])
@pytest.mark.parametrize("declared", ["STABLE", "IMMUTABLE"])
def test_trigger_whose_where_reads_another_table(db, worker, redis, declared, without, missing):
    db.execute(f"""
        CREATE TABLE org AS SELECT n AS id, n <> 3 AS active FROM generate_series(1, 10) AS n;
        CREATE FUNCTION org_active(bigint) RETURNS boolean {declared} LANGUAGE plpgsql
            AS 'BEGIN RETURN (SELECT active FROM public.org WHERE id = $1); END'""")
    ids = Ids(db, worker, redis, where="org_active(id)").create().publish()

    change_after_the_scan(
        worker, lambda: db.execute("UPDATE org SET active = true"), without=without
    )

    assert ids.missing() == missing


# For each: the schema, the settings, and what brings member 100 without a write to its row.
UNWRITTEN = {
    "attached partition": (
        f"{PARTITIONED}; CREATE TABLE high ({COLUMNS}); INSERT INTO high VALUES (100)",
        {},
        "ALTER TABLE ids ATTACH PARTITION high FOR VALUES FROM (100) TO (200)",
    ),
    "inheritance": (
        f"CREATE TABLE ids ({COLUMNS}); CREATE TABLE child ({COLUMNS});"
        "INSERT INTO child VALUES (100)",
        {},
        "ALTER TABLE child INHERIT ids",
    ),
    "table renamed into place": (
        f"CREATE TABLE ids ({COLUMNS}); CREATE TABLE next ({COLUMNS});"
        "INSERT INTO next VALUES (100)",
        {},
        "DROP TABLE ids; ALTER TABLE next RENAME TO ids",
    ),
    "fast default": (
        f"CREATE TABLE ids ({COLUMNS}); INSERT INTO ids VALUES (100, false)",
        {},
        "ALTER TABLE ids DROP live, ADD live boolean DEFAULT true",
    ),
    "renamed enum label": (
        "CREATE TYPE mood AS ENUM ('on', 'off');"
        f"CREATE TABLE ids ({COLUMNS}, m mood DEFAULT 'on');"
        "INSERT INTO ids (id, m) VALUES (100, 'off')",
        {"where": "m = 'on'"},
        "ALTER TYPE mood RENAME VALUE 'on' TO 'was'; ALTER TYPE mood RENAME VALUE 'off' TO 'on'",
    ),
    "subquery": (
        f"CREATE TABLE ids ({COLUMNS}); INSERT INTO ids VALUES (100);"
        "CREATE TABLE banned AS SELECT 100 AS id",
        {"where": "id NOT IN (SELECT id FROM banned)"},
        "DELETE FROM banned",
    ),
    "stable function": (
        f"CREATE TABLE ids ({COLUMNS}); INSERT INTO ids VALUES (100)",
        {"where": "id < 100 OR to_regclass('sign') IS NOT NULL"},
        "CREATE TABLE sign ()",
    ),
    "set-returning member": (
        f"CREATE TABLE ids ({COLUMNS}); INSERT INTO ids VALUES (100)",
        {"member": "unnest(CASE WHEN id < 100 OR to_regclass('sign') > 0 THEN ARRAY[id] END)"},
        "CREATE TABLE sign ()",
    ),
}


@pytest.mark.parametrize("case", UNWRITTEN)
def test_member_that_comes_without_a_write(db, worker, redis, case):
    schema, settings, change = UNWRITTEN[case]
    ids = Ids(db, worker, redis, capture="reread", **settings).create(schema)
    rebuild = worker.frozen_at("settle", "ids")
    assert ids.absent([100]) == [100]

    db.execute(change)

    rebuild.finish().expect(0)
    assert ids.absent([100]) == []


@pytest.mark.parametrize(
    "write",
    [
        "DO $$ BEGIN FOR n IN 1..100 LOOP BEGIN INSERT INTO ids VALUES (60 + n % 2);"
        "EXCEPTION WHEN division_by_zero THEN END; END LOOP; END $$",
        "BEGIN; INSERT INTO ids VALUES (60); PREPARE TRANSACTION 'p'| COMMIT PREPARED 'p'",
        "INSERT INTO ids VALUES (60)| VACUUM FREEZE ids",
        "INSERT INTO ids VALUES (60)| VACUUM FULL ids",
        "UPDATE ids SET id = 60 WHERE id = 1",
    ],
    ids=["subtransactions", "prepared", "frozen", "rewritten", "moved partition"],
)
def test_changed_rows_are_found_however_they_were_written(db, worker, redis, write):
    ids = Ids(db, worker, redis, capture="reread").create(PARTITIONED)
    rebuild = worker.frozen_at("settle", "ids")

    for statement in write.split("|"):
        db.execute(statement)

    rebuild.finish().expect(0)
    assert ids.absent([60]) == ids.missing() == []


def test_row_of_a_transaction_older_than_the_scan_is_found(db, worker, redis):
    ids = Ids(db, worker, redis, capture="reread").create()
    writer = ids.begin_insert(100)
    rebuild = worker.frozen_at("upload", "ids")

    writer.commit()

    rebuild.finish().expect(0)
    assert ids.missing() == []


@pytest.mark.parametrize(
    ("settings", "reads"),
    [
        ({"capture": "trigger"}, "nothing"),
        ({"capture": "reread"}, "changed rows"),
        ({"capture": BY_COLUMN, "member": "abs(id)"}, "changed rows"),
        ({"capture": "trigger", "where": "at <= now()"}, "everything"),
    ],
    ids=["trigger", "reread", "column", "trigger with now()"],
)
def test_no_more_is_read_than_must_be(db, worker, redis, settings, reads):
    Ids(db, worker, redis, **settings).create().publish()
    db.execute(f"ALTER DATABASE {db.name} SET log_statement = 'all'")
    rebuild = worker.frozen_at("settle", "ids")
    start = db.server.log.stat().st_size

    rebuild.finish().expect(0)

    log = db.server.log.read_bytes()[start:]
    scanned = b"DECLARE replaced" in log
    assert reads == (
        "changed rows" if b"age(xmin)" in log else "everything" if scanned else "nothing"
    )


def test_role_with_a_grant_on_columns_alone_reads_everything(db, worker, redis):
    ids = Ids(db, worker, redis, capture="reread").create()
    role = db.server.create_role()
    db.execute(f"GRANT SELECT (id, live) ON ids TO {role}")
    worker.postgres = db.url_as(role)
    ids.configure()

    assert change_after_the_scan(worker, lambda: ids.insert(100))["caught_up"] == 1
    assert ids.missing() == []


def test_replica_is_read_again_once_it_has_caught_up(db, worker, redis):
    ids = Ids(db, worker, redis, capture="reread").create()
    with Standby(db.server) as standby:
        ids.configure(replica=standby.url(db.name))
        rebuild = worker.frozen_at("settle", "ids")
        standby.pause()
        ids.insert(100)

        with pytest.raises(TimeoutError):
            rebuild.resume().wait(timeout=0.5)
        standby.resume()

        rebuild.wait().expect(0)
    assert ids.missing() == []
