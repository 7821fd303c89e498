"""A source that does not show all of the application's writes is awaited, or refused."""

from contextlib import contextmanager

import pytest

from support.ids import COLUMNS, Ids
from support.postgres import Postgres
from support.sample import names
from support.wait import wait_for

WAITING = """
    SELECT count(*) FROM pg_stat_activity
    WHERE query ~ 'pg_stat_subscription' AND application_name = 'bloomswap'"""


@contextmanager
def subscribed(db):
    """Yields a publisher's database, whose table `ids` fills the one in `db`."""
    with Postgres({"wal_level": "logical"}) as server, server.create_database() as publisher:
        publisher.execute(f"CREATE TABLE ids ({COLUMNS}); CREATE PUBLICATION all_ids FOR TABLE ids")
        db.execute(f"CREATE SUBSCRIPTION ids CONNECTION '{publisher.url}' PUBLICATION all_ids")
        try:
            yield publisher
        finally:
            db.execute("ALTER SUBSCRIPTION ids DISABLE")
            db.execute("ALTER SUBSCRIPTION ids SET (slot_name = NONE)")
            db.execute("DROP SUBSCRIPTION ids")


def commit_until(condition, publisher):
    """An idle publisher would be heard from only twice a minute."""
    wait_for(lambda: publisher.execute("INSERT INTO ids VALUES (1)") or condition(), "the worker")


def finish_while_the_publisher_commits(rebuild, publisher):
    commit_until(lambda: not rebuild.running, publisher)
    return rebuild.wait()


def stop_subscription(db):
    wait_for(lambda: db.value("SELECT srsubstate = 'r' FROM pg_subscription_rel"), "the first copy")
    db.execute("ALTER SUBSCRIPTION ids DISABLE")
    wait_for(lambda: not db.value("SELECT pid FROM pg_stat_subscription"), "its worker to end")


@pytest.mark.parametrize("table", ["ids", "viewed"])
def test_stopped_subscription_is_awaited_and_then_refused(db, worker, redis, table):
    ids = Ids(db, worker, redis, capture="none").create().publish()
    db.execute("CREATE VIEW viewed AS TABLE ids")
    with subscribed(db) as publisher:
        stop_subscription(db)
        publisher.execute("INSERT INTO ids VALUES (100)")
        ids.add(100)

        ids.configure(table=table, max_lag="200ms")
        assert "subscription" in worker.rebuild("ids", status=1)["error"]

        ids.configure(max_lag="1m")
        rebuild = worker.start_rebuild("ids")
        wait_for(lambda: db.value(WAITING), "the worker to wait for the subscription")
        db.execute("ALTER SUBSCRIPTION ids ENABLE")
        finish_while_the_publisher_commits(rebuild, publisher).expect(0)

    assert ids.absent([100]) == []


BREAKDOWNS = {
    "publisher refuses it": "ALTER SUBSCRIPTION ids CONNECTION '{url}_gone'",
    "a row conflicts": "ALTER TABLE ids ADD CHECK (id <> 100)",
}


@pytest.mark.parametrize("breakdown", BREAKDOWNS)
def test_subscription_whose_worker_keeps_restarting_is_refused(db, worker, redis, breakdown):
    ids = Ids(db, worker, redis, capture="none").create().publish()
    with subscribed(db) as publisher:
        stop_subscription(db)
        publisher.execute("INSERT INTO ids VALUES (100)")
        ids.add(100)
        db.execute(BREAKDOWNS[breakdown].format(url=publisher.url))
        db.execute("ALTER SUBSCRIPTION ids ENABLE")

        ids.configure(max_lag="2s")
        assert "subscription" in worker.rebuild("ids", status=1)["error"]

    assert ids.absent([100]) == []


def test_swap_settles_only_once_the_subscription_has_caught_up(db, worker, redis):
    ids = Ids(db, worker, redis).create().publish()
    with subscribed(db) as publisher:
        rebuild = worker.start_rebuild("ids", stop_at=["upload"])
        commit_until(lambda: not rebuild.running or rebuild.frozen, publisher)
        rebuild.wait_stopped("upload")
        stop_subscription(db)
        publisher.execute("INSERT INTO ids VALUES (100)")
        ids.add(100)

        rebuild.resume()
        wait_for(lambda: ids.absent([100]), "the swap")
        wait_for(lambda: not rebuild.running or db.value(WAITING), "the worker to settle")
        db.execute("ALTER SUBSCRIPTION ids ENABLE")
        finish_while_the_publisher_commits(rebuild, publisher).expect(0)

        assert ids.absent([100]) == []


@pytest.mark.needs_redis
def test_idle_publisher_is_awaited_with_the_monitor_closed(db, worker, redis):
    ids = Ids(db, worker, redis, monitor=True).create().publish()
    with subscribed(db) as publisher:
        rebuild = worker.start_rebuild("ids", stop_at=["monitoring", "settle"])
        commit_until(lambda: not rebuild.running or rebuild.frozen, publisher)
        rebuild.wait_stopped("monitoring")
        stop_subscription(db)

        rebuild.resume().wait_stopped("settle")

        assert [client for client in redis.client_list() if "O" in client["flags"]] == []
        db.execute("ALTER SUBSCRIPTION ids ENABLE")
        finish_while_the_publisher_commits(rebuild.resume(), publisher).expect(0)

        ids.configure(max_lag="200ms")
        assert "wal_receiver_timeout" in worker.rebuild("ids", status=1)["remedy"]


@pytest.mark.parametrize(
    "source",
    [
        {"table": "frozen", "member": "name"},
        {"table": "viewed", "member": "name"},
        {"query": "SELECT name FROM frozen"},
    ],
    ids=["table", "behind a view", "query"],
)
def test_materialized_view_is_refused_unless_the_set_stands_still(
    users, db, worker, client, source
):
    users.insert(1, 5)
    db.execute("CREATE MATERIALIZED VIEW frozen AS TABLE users; CREATE VIEW viewed AS TABLE frozen")
    worker.configure({"users": source})

    report = worker.rebuild("users", status=2)

    assert "frozen is a materialized view" in report["error"]
    assert "`query`" in report["remedy"]
    worker.configure({"users": source | {"capture": "none"}})
    worker.rebuild("users")
    assert client.holds(names(1, 5))


RELOADS = {
    "truncated": "TRUNCATE later; INSERT INTO later SELECT generate_series(11, 20)",
    "renamed into place": """
        CREATE TABLE next AS SELECT generate_series(11::bigint, 20) AS id;
        ALTER TABLE later RENAME TO earlier; ALTER TABLE next RENAME TO later""",
}
THROUGH_A_FUNCTION = {
    "query": {"table": None, "member": None, "where": None, "query": "SELECT * FROM everyone()"},
    "pages": {"where": None, "member": "unnest(ARRAY[id, partner(id)])"},
}


@pytest.mark.parametrize("source", THROUGH_A_FUNCTION)
@pytest.mark.parametrize("reload", RELOADS)
def test_table_reloaded_before_a_function_reads_it_prevents_the_swap(
    db, worker, redis, reload, source
):
    ids = Ids(db, worker, redis, capture="none").create()
    db.execute("""
        CREATE TABLE later AS SELECT generate_series(11::bigint, 20) AS id;
        CREATE FUNCTION partner(bigint) RETURNS bigint STABLE LANGUAGE plpgsql AS $$ BEGIN
            PERFORM pg_advisory_xact_lock_shared(1);
            RETURN (SELECT id FROM later WHERE id = $1 + 10);
        END $$;
        CREATE FUNCTION everyone() RETURNS SETOF bigint STABLE LANGUAGE plpgsql AS $$ BEGIN
            RETURN QUERY SELECT unnest(ARRAY[id, partner(id)]) FROM ids;
        END $$""")
    ids.publish(**THROUGH_A_FUNCTION[source], max_shrink="100%")
    gate = db.begin("SELECT pg_advisory_xact_lock(1)")
    rebuild = worker.start_rebuild("ids")
    db.wait_for_blocked_by(gate)

    db.execute(RELOADS[reload])
    gate.close()

    assert "later was truncated or replaced" in rebuild.wait().expect(1).report["error"]
    assert ids.absent(range(1, 21)) == []


def test_partition_and_index_made_during_the_scan_do_not_fail_it(db, worker, redis):
    ids = Ids(db, worker, redis, capture="none", where="gated(id)")
    ids.create(f"""
        CREATE TABLE ids ({COLUMNS}) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF ids FOR VALUES FROM (0) TO (100);
        CREATE FUNCTION gated(bigint) RETURNS boolean STABLE LANGUAGE plpgsql AS $$ BEGIN
            PERFORM pg_advisory_xact_lock_shared(1);
            RETURN EXISTS (SELECT FROM ids WHERE id = $1);
        END $$""")
    gate = db.begin("SELECT pg_advisory_xact_lock(1)")
    rebuild = worker.start_rebuild("ids")
    db.wait_for_blocked_by(gate)

    db.execute("""
        CREATE TABLE high (LIKE ids); CREATE INDEX ON low (id); GRANT SELECT ON ids TO PUBLIC;
        ALTER TABLE ids ATTACH PARTITION high FOR VALUES FROM (100) TO (200)""")
    gate.close()

    assert rebuild.wait().expect(0).report["rows"] == 10
