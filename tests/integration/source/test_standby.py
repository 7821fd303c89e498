"""PostgreSQL standbys: as `replica`, as `postgres`, and in a list of hosts."""

from contextlib import ExitStack, closing

import psycopg2
import pytest

from support.keys import transient_keys
from support.native import Status
from support.pgbouncer import PgBouncer
from support.postgres import Postgres, Standby
from support.proxy import Proxy
from support.sample import SETTINGS, Users, names
from support.server import reserve_port
from support.wait import wait_for
from support.worker import Worker

WORKERS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'bloomswap'"
CASCADING = {"full_page_writes": "on"}  # which a base backup of a standby needs


@pytest.fixture(scope="module")
def shared_standby(postgres):
    with Standby(postgres) as standby:
        yield standby


@pytest.fixture
def standby(shared_standby, users):
    shared_standby.catch_up()
    yield shared_standby
    shared_standby.resume()


def hosts(db, *ports):
    return f"postgresql://postgres@{','.join(f'127.0.0.1:{port}' for port in ports)}/{db.name}"


def test_scan_runs_on_the_replica(standby, users, db, client):
    users.publish(100, where="pg_is_in_recovery()", replica=standby.url(db.name))

    assert client.holds(names(1, 100))


@pytest.mark.parametrize("capture", ["journal", "trigger", {"column": "id", "overlap": 1}], ids=str)
def test_lagging_replica_is_awaited(standby, users, db, worker, client, capture):
    users.configure(capture=capture)
    if capture == "trigger":
        worker.run("install").expect(0)
    users.publish(100, capture=capture, max_pause="10s", replica=standby.url(db.name))
    standby.pause()
    db.execute("SET synchronous_commit = off")
    users.insert(101, 200)

    rebuild = worker.start_rebuild("users", stop_at=["swap"])
    waiting = f"{WORKERS} AND query LIKE '%caught up%'"
    wait_for(lambda: standby.execute(waiting), "the worker to wait for the replica")
    standby.resume()
    rebuild.wait_stopped("swap")
    users.insert(201, 210)
    assert client.add_many(names(201, 210)) == Status.OK

    assert rebuild.resume().wait().expect(0).report["rows"] == 200
    assert client.holds(names(1, 210))


def test_replica_that_lags_too_far_fails_the_rebuild(standby, users, db, worker, client, redis):
    users.publish(100)
    standby.pause()
    users.delete(1, 10)
    users.configure(replica=standby.url(db.name), max_lag="100ms")

    assert "`max_lag`" in worker.rebuild("users", status=1)["remedy"]
    assert client.holds(names(1, 100))
    assert transient_keys(redis) == []


def test_replica_must_be_a_standby_of_the_same_database(standby, users, db, worker):
    users.configure(replica=db.url)
    assert "not a standby" in worker.rebuild("users", status=1)["error"]

    users.configure(replica=standby.url("postgres"))
    assert "not a copy" in worker.rebuild("users", status=1)["error"]


def test_scan_through_a_pooler_waits_for_the_standby_that_it_gets(
    standby, users, db, worker, client
):
    users.insert(1, 2)
    with (
        Standby(db.server) as paused,
        Proxy(standby.port) as balancer,
        PgBouncer(balancer, {"default_pool_size": "2"}) as bouncer,
    ):
        standby.catch_up()
        paused.catch_up()
        paused.pause()
        # The pool gets a connection to each, and they then take turns.
        with ExitStack() as stack:
            for balancer.target in (standby.port, paused.port):
                session = stack.enter_context(closing(psycopg2.connect(bouncer.url(db.name))))
                stack.enter_context(session).cursor().execute("SELECT")
        users.configure(replica=bouncer.url(db.name), capacity=1_000)

        for last in (200, 400, 600):
            users.insert(last - 199, last)
            worker.rebuild("users")
            assert client.holds(names(1, last))


def test_replica_on_a_dead_timeline_is_refused(tmp_path, redis_server, client):
    with Postgres() as old, Standby(old) as ahead, Standby(old) as promoted:
        old.execute("CREATE TABLE users AS SELECT 'user1' AS name")
        promoted.catch_up()
        promoted.promote()
        for _ in range(100):
            old.execute("CREATE TABLE churn AS SELECT generate_series(1, 5000); DROP TABLE churn")
        ahead.catch_up()
        old.kill()
        promoted.execute("INSERT INTO users VALUES ('user2')")

        with Worker(tmp_path, promoted.url(), redis_server.url) as worker:
            worker.configure({"users": SETTINGS})
            worker.rebuild("users")
            worker.configure({"users": SETTINGS}, replica=ahead.url())

            assert "another timeline" in worker.rebuild("users", status=1)["error"]
            assert "another timeline" in str(worker.run("check").expect(1))
    assert client.holds(names(1, 2))


def test_replica_that_followed_a_promotion_is_scanned(tmp_path, redis_server, client):
    with Postgres(CASCADING) as old, Standby(old) as promoted, Standby(promoted) as replica:
        promoted.promote()
        promoted.execute("CREATE TABLE users AS SELECT 'user1' AS name")

        with Worker(tmp_path, promoted.url(), redis_server.url) as worker:
            worker.configure({"users": SETTINGS | {"capacity": 10}}, replica=replica.url())
            worker.rebuild("users")
    assert client.holds(["user1"])


def test_replica_is_read_with_the_primarys_settings(users, db, worker, client):
    users.insert(1, 1)
    with Standby(db.server, {"TimeZone": "Asia/Tokyo"}) as replica:
        member = "name || current_setting('TimeZone')"
        users.configure(member=member, replica=replica.url(db.name))
        worker.rebuild("users")

    assert client.holds(db.column(f"SELECT {member} FROM users"))


def rebuild_while_the_primary_commits(worker, db):
    rebuild = worker.start_rebuild("users")

    def ended():
        db.execute("SELECT pg_current_xact_id()")
        return not rebuild.running

    wait_for(ended, "the rebuild to end")
    return rebuild.wait()


def test_standby_as_postgres_needs_capture_none_and_is_awaited(standby, users, db, worker, client):
    worker.postgres = standby.url(db.name)
    users.insert(1, 100)
    standby.catch_up()

    users.configure()
    assert "is a standby" in worker.rebuild("users", status=1)["error"]

    standby.pause()
    users.insert(101, 200)
    users.configure(capture="none", max_lag="100ms")
    assert "lags" in rebuild_while_the_primary_commits(worker, db).expect(1).report["error"]

    standby.resume()
    users.configure(capture="none")
    rebuild_while_the_primary_commits(worker, db).expect(0)
    assert client.holds(names(1, 200))


def test_cascaded_standby_whose_upstream_is_cut_off_is_refused(tmp_path, redis_server, client):
    with (
        Postgres(CASCADING) as primary,
        primary.create_database() as db,
        Worker(tmp_path, db.url, redis_server.url) as worker,
    ):
        users = Users(db, worker)
        users.publish(3, capacity=500)
        with Standby(primary) as upstream, Standby(upstream) as cascaded:
            upstream.execute("ALTER SYSTEM SET primary_conninfo = ''")
            upstream.execute("SELECT pg_reload_conf()")
            receivers = "SELECT count(*) FROM pg_stat_wal_receiver"
            wait_for(lambda: not upstream.execute(receivers), "the upstream to be cut off")
            wait_for(lambda: cascaded.execute(receivers), "the cascaded standby to connect")
            users.insert(4, 500)
            assert client.add_many(names(4, 500)) == Status.OK
            worker.postgres = cascaded.url(db.name)
            users.configure(capture="none", capacity=500, max_lag="500ms")

            report = rebuild_while_the_primary_commits(worker, db).expect(1).report

    assert "cut off" in report["error"]
    assert client.holds(names(1, 500))


@pytest.mark.parametrize("options", ["", "?target_session_attrs=primary"])
def test_list_of_hosts_leads_to_the_primary(standby, users, db, worker, client, options):
    with reserve_port() as closed:
        ports = (closed.getsockname()[1], standby.port, db.server.port)
        worker.postgres = hosts(db, *ports) + options

        users.publish(100, where="NOT pg_is_in_recovery()")

    assert client.holds(names(1, 100))
