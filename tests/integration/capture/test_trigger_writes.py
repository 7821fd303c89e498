"""Every way to write a member reaches the new filter by the time of the swap."""

import io

import pytest

from support.ids import COLUMNS, Ids
from support.postgres import Postgres
from support.wait import wait_for
from support.worker import Worker

PARTITIONED = f"""
    CREATE TABLE ids ({COLUMNS}) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF ids FOR VALUES FROM (0) TO (100);
    CREATE TABLE high PARTITION OF ids DEFAULT PARTITION BY HASH (id);
    CREATE TABLE reordered (at timestamptz, live boolean DEFAULT true, id bigint);
    ALTER TABLE high ATTACH PARTITION reordered FOR VALUES WITH (MODULUS 1, REMAINDER 0)"""
INHERITED = f"""
    CREATE TABLE ids ({COLUMNS});
    CREATE TABLE child (extra text) INHERITS (ids);
    CREATE TABLE grandchild () INHERITS (child)"""


@pytest.fixture
def ids(db, worker, redis):
    return Ids(db, worker, redis)


def swap_after(worker, write):
    """Writes after the scan. Returns the worker, frozen before it could heal anything."""
    rebuild = worker.start_rebuild("ids", stop_at=["upload", "swapped"]).wait_stopped("upload")
    write()
    return rebuild.resume().wait_stopped("swapped")


def test_every_kind_of_statement_is_captured(ids, db, worker):
    ids.create(f"CREATE TABLE ids ({COLUMNS}, UNIQUE (id))")
    db.execute("INSERT INTO ids VALUES (20, false), (21, false)")
    ids.publish()
    statements = {
        100: "INSERT INTO ids VALUES (100)",
        101: "INSERT INTO ids VALUES (101) ON CONFLICT DO NOTHING",
        102: "INSERT INTO ids VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 102",
        20: "INSERT INTO ids VALUES (20) ON CONFLICT (id) DO UPDATE SET live = true",
        103: "UPDATE ids SET id = 103 WHERE id = 2",
        21: "UPDATE ids SET live = true WHERE id = 21",
        104: "WITH gone AS (DELETE FROM ids WHERE id = 3) INSERT INTO ids VALUES (104)",
        105: "BEGIN; SAVEPOINT s; INSERT INTO ids VALUES (105); RELEASE s; COMMIT",
        106: "BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO ids VALUES (106); COMMIT",
        107: "BEGIN; SET LOCAL session_replication_role = replica; "
        "INSERT INTO ids VALUES (107); COMMIT",
    }

    def write():
        for statement in statements.values():
            db.execute(statement)
        db.connect(autocommit=True).cursor().copy_expert(
            "COPY ids (id) FROM STDIN", io.StringIO("108\n109\n")
        )

    rebuild = swap_after(worker, write)

    assert ids.absent([*statements, 108, 109]) == []
    assert rebuild.finish().expect(0).report["caught_up"] == len(statements) + 2


def test_what_is_no_new_member_is_not_logged(ids, db, worker):
    ids.create().publish()
    rebuild = worker.frozen_at("upload", "ids")

    db.execute("INSERT INTO ids VALUES (100, false), (101, NULL), (NULL, true)")
    db.execute("UPDATE ids SET at = now()")
    db.execute("DELETE FROM ids WHERE id = 1")
    db.execute("BEGIN; INSERT INTO ids VALUES (102); ROLLBACK")

    assert ids.logged == 0
    assert rebuild.finish().expect(0).report["caught_up"] == 0


@pytest.mark.parametrize("phase", ["scan", "catch_up", "swap", "before_fence"])
def test_bulk_load_is_caught_up_whenever_it_comes(ids, db, worker, redis, phase):
    ids.create().publish()
    rebuild = worker.start_rebuild("ids", stop_at=[phase, "swapped"]).wait_stopped(phase)

    ids.insert(*range(11, 5001))
    rebuild.resume().wait_stopped("swapped")

    assert redis.bitcount("ids") == 5000
    rebuild.finish().expect(0)


def test_partitions_are_captured(ids, db, worker):
    ids.create(PARTITIONED).publish()
    db.execute("CREATE TABLE later PARTITION OF ids FOR VALUES FROM (500) TO (600)")
    writes = """
        INSERT INTO ids VALUES (50), (150), (550);
        INSERT INTO low VALUES (51);
        INSERT INTO reordered (id) VALUES (151);
        UPDATE ids SET id = 152 WHERE id = 1;
        SET LOCAL session_replication_role = replica;
        INSERT INTO ids VALUES (52), (153), (551)"""

    rebuild = swap_after(worker, lambda: db.execute(writes))

    assert ids.missing() == []
    assert rebuild.finish().expect(0).report["caught_up"] == 9


def test_inheritance_children_are_captured(ids, db, worker):
    ids.create(INHERITED).publish()
    writes = "INSERT INTO child VALUES (100); INSERT INTO grandchild VALUES (101)"

    rebuild = swap_after(worker, lambda: db.execute(writes))

    assert ids.missing() == []
    assert rebuild.finish().expect(0).report["caught_up"] == 2


def prepare(db, member):
    """Returns a function that commits the prepared transaction."""
    db.execute(f"BEGIN; INSERT INTO ids VALUES ({member}); PREPARE TRANSACTION 'order-7'")
    return lambda: db.execute("COMMIT PREPARED 'order-7'")


@pytest.mark.parametrize("prepared", [False, True], ids=["open", "prepared"])
@pytest.mark.parametrize("phase", ["capture", "scan", "swap"])
def test_swap_waits_for_a_long_transaction(ids, db, worker, phase, prepared):
    ids.create().publish().plant_stale()
    rebuild = worker.start_rebuild("ids", stop_at=[phase, "waiting", "swapped"]).wait_stopped(phase)
    commit = prepare(db, 100) if prepared else ids.begin_insert(100).commit
    ids.add(100)

    rebuild.resume()
    if phase == "capture":
        ids.wait_for_lock_request()
    else:
        rebuild.wait_stopped("waiting")
    ids.insert(101)  # Others are not held meanwhile, and commit out of order.
    assert not ids.swapped
    commit()
    if phase != "capture":
        rebuild.resume()
    rebuild.wait_stopped("swapped")

    assert ids.swapped
    assert ids.missing() == []
    rebuild.finish().expect(0)


def test_transaction_from_before_the_scan_may_write_after_it(ids, db, worker):
    ids.create().publish()
    old = db.begin("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT pg_current_xact_id()")

    def write():
        old.cursor().execute("INSERT INTO ids VALUES (100)")
        old.commit()

    rebuild = swap_after(worker, write)

    assert ids.missing() == []
    assert rebuild.finish().expect(0).report["caught_up"] == 1


def test_transaction_that_logged_for_a_dead_worker_is_captured_by_the_next(ids, db, worker, redis):
    ids.create().publish()
    dead = worker.frozen_at("scan", "ids")
    writer = ids.begin_insert(100)
    dead.kill()
    ids.wait_for_capture_to_end()
    redis.flushall()

    rebuild = worker.frozen_at("waiting", "ids")
    writer.commit()
    rebuild.finish().expect(0)

    assert ids.missing() == []


def test_prepared_transaction_survives_a_crash_that_empties_the_log(tmp_path, redis_server, redis):
    with (
        Postgres() as server,
        server.create_database() as db,
        Worker(tmp_path, db.url, redis_server.url) as worker,
    ):
        ids = Ids(db, worker, redis).create().publish()
        first = worker.frozen_at("scan", "ids")
        commit = prepare(db, 100)
        server.kill()
        server.start()
        db.reconnect()
        first.finish().expect(1)
        ids.add(100)

        second = worker.frozen_at("waiting", "ids")
        commit()
        second.finish().expect(0)

        assert ids.missing() == []


@pytest.mark.parametrize("phase", ["capture", "swap"])
def test_transaction_that_outlasts_max_wait_is_named(ids, worker, phase):
    ids.create().publish().plant_stale()
    ids.configure(max_wait="200ms", max_pause="100ms")
    rebuild = worker.frozen_at(phase, "ids")
    writer = ids.begin_insert(100)

    report = rebuild.finish().expect(1).report

    assert f"process {writer.get_backend_pid()}" in report["error"]
    assert "max_wait" in report["remedy"]
    assert not ids.swapped
    wait_for(lambda: not ids.control_pids(), "the capture to end")
