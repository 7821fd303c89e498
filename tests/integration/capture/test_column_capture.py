"""Column capture: the kinds of column, and what its own reads see."""

import pytest

from support.ids import BY_COLUMN, Ids
from support.pgbouncer import PgBouncer

BY_ID = {"column": "id", "overlap": 5}


@pytest.fixture
def ids(db, worker, redis):
    return Ids(db, worker, redis, capture=BY_COLUMN)


def table(at):
    return f"CREATE TABLE ids (id bigint, live boolean DEFAULT true, at {at})"


def rebuild_with_writes(ids, worker):
    """Writes after the scan and after the swap, and checks that both are captured."""
    rebuild = worker.start_rebuild("ids", stop_at=["upload", "settle"]).wait_stopped("upload")
    ids.insert(100)
    rebuild.resume().wait_stopped("settle")
    assert ids.missing() == []
    ids.insert(101)

    assert rebuild.finish().expect(0).report["caught_up"] == 2
    assert ids.missing() == []


@pytest.mark.parametrize("empty", [False, True], ids=["rows", "empty"])
@pytest.mark.parametrize(
    ("at", "overlap"),
    [
        ("timestamptz DEFAULT now()", "5m"),
        ("timestamp DEFAULT timezone('America/Los_Angeles', now())", "5m"),
        ("timestamp(0) DEFAULT timezone('Pacific/Kiritimati', now())", "5m"),
        ("bigserial", 5),
        ("smallserial", 1_000_000),
    ],
    ids=["timestamptz", "west", "east", "bigint", "smallint"],
)
def test_each_kind_of_column(ids, db, worker, at, overlap, empty):
    ids.create(table(at))
    if empty:
        db.execute("TRUNCATE ids")
    ids.configure(capture={"column": "at", "overlap": overlap})

    rebuild_with_writes(ids, worker)


@pytest.mark.parametrize("kind", ["timestamptz", "timestamp"])
@pytest.mark.parametrize("stray", ["2999-01-01", "infinity", "-infinity"])
def test_stray_time_does_not_blind_the_capture(ids, db, worker, kind, stray):
    ids.create(table(f"{kind} DEFAULT now()"))
    db.execute("UPDATE ids SET at = %s", [stray])

    rebuild_with_writes(ids, worker)


@pytest.mark.parametrize("capture", [BY_COLUMN, BY_ID], ids=["time", "the member itself"])
def test_query_is_captured(ids, worker, capture):
    query = "SELECT id, at FROM ids WHERE live"
    ids.create().configure(query=query, table=None, member=None, where=None, capture=capture)

    rebuild_with_writes(ids, worker)


def test_read_only_role_behind_pgbouncer_is_enough(ids, db, worker):
    ids.create()
    role = db.server.create_role()
    db.execute(f"GRANT SELECT ON ids TO {role}")
    db.execute(f"ALTER ROLE {role} SET default_transaction_read_only = on")
    db.execute(f"ALTER ROLE {role} SET DateStyle = 'SQL, DMY'")
    db.execute(f"ALTER ROLE {role} SET TimeZone = 'Asia/Kolkata'")

    with PgBouncer(db.server, {"default_pool_size": "1"}, users=(role,)) as bouncer:
        worker.postgres = bouncer.url(db.name, role)
        ids.configure()

        rebuild_with_writes(ids, worker)


def test_update_that_sets_the_column_is_captured(ids, db, worker):
    ids.create()
    db.execute("INSERT INTO ids VALUES (20, false); UPDATE ids SET at = at - interval '1 day'")
    rebuild = worker.frozen_at("upload", "ids")

    db.execute("UPDATE ids SET live = true, at = now() WHERE id = 20")
    db.execute("UPDATE ids SET id = 21, at = now() WHERE id = 1")

    assert rebuild.finish().expect(0).report["caught_up"] == 2
    assert ids.missing() == []


@pytest.mark.parametrize(
    ("capture", "rows"),
    [
        (BY_COLUMN, "(7, true, now() - interval '4m'), (3, true, now() - interval '15m')"),
        (BY_ID, "(7, true, now()), (3, true, now())"),
    ],
    ids=["time", "id"],
)
def test_overlap_decides_which_late_rows_are_in_before_the_swap(ids, db, worker, capture, rows):
    ids.create().configure(capture=capture)
    db.execute("DELETE FROM ids WHERE id IN (3, 7)")
    rebuild = worker.start_rebuild("ids", stop_at=["swap", "settle"]).wait_stopped("swap")

    db.execute(f"INSERT INTO ids VALUES {rows}")
    rebuild.resume().wait_stopped("settle")
    assert ids.missing() == [3]

    rebuild.finish().expect(0)
    assert ids.missing() == []


@pytest.mark.parametrize("column", ["at", "id"])
def test_overlap_may_be_left_out(ids, worker, column):
    ids.create().configure(capture={"column": column})

    rebuild_with_writes(ids, worker)


def test_transaction_from_before_the_rebuild_may_be_older_than_the_overlap(ids, db, worker):
    ids.create()
    writer = db.begin("INSERT INTO ids VALUES (100, true, now() - interval '1 day')")

    rebuild = worker.frozen_at("waiting", "ids")
    writer.commit()
    rebuild.finish().expect(0)

    assert ids.missing() == []


def test_column_without_an_index_draws_a_warning(ids, db, worker):
    ids.create()
    db.execute("CREATE INDEX ON ids (live)")
    assert "has no index" in worker.start_rebuild("ids").wait().expect(0).stderr

    db.execute("CREATE INDEX ON ids (at)")
    assert "has no index" not in worker.start_rebuild("ids").wait().expect(0).stderr


@pytest.mark.parametrize(
    ("capture", "remedy"),
    [
        ({"column": "at", "overlap": 100}, "as a duration"),
        ({"column": "id", "overlap": "5m"}, "as a number of ids"),
        ({"column": "live", "overlap": "5m"}, "a timestamp or an integer"),
        ({"column": 'no"such', "overlap": "5m"}, "a column of the table"),
    ],
    ids=["ids for a time", "time for ids", "type", "missing"],
)
def test_unfit_column_is_refused(ids, worker, capture, remedy):
    ids.create().publish(capture="reread").plant_stale()
    ids.configure(capture=capture)

    report = worker.start_rebuild("ids").wait().report

    assert report["outcome"] == "failed"
    assert remedy in report["remedy"]
    assert not ids.swapped
