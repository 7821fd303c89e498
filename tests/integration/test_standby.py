"""PostgreSQL standbys: as `replica`, as `postgres`, and in a list of hosts."""

import pytest

from support.keys import transient_keys
from support.native import Status
from support.postgres import Standby
from support.sample import names
from support.server import reserve_port
from support.wait import wait_for

WORKERS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'bloomswap'"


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
    waiting = f"{WORKERS} AND query LIKE '%pg_last_wal_replay_lsn%'"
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


def test_standby_as_postgres_needs_capture_none_and_little_lag(standby, users, db, worker, client):
    users.insert(1, 100)
    standby.catch_up()
    worker.postgres = standby.url(db.name)

    users.configure()
    assert "is a standby" in worker.rebuild("users", status=1)["error"]

    users.configure(capture="none")
    worker.rebuild("users")
    assert client.holds(names(1, 100))

    standby.pause()
    users.insert(101, 200)
    received = "SELECT pg_last_wal_receive_lsn() > pg_last_wal_replay_lsn()"
    wait_for(lambda: standby.execute(received), "the standby to fall behind")
    users.configure(capture="none", max_lag="1ms")
    assert "lags" in worker.rebuild("users", status=1)["error"]


@pytest.mark.parametrize("options", ["", "?target_session_attrs=primary"])
def test_list_of_hosts_leads_to_the_primary(standby, users, db, worker, client, options):
    with reserve_port() as closed:
        ports = (closed.getsockname()[1], standby.port, db.server.port)
        worker.postgres = hosts(db, *ports) + options

        users.publish(100, where="NOT pg_is_in_recovery()")

    assert client.holds(names(1, 100))
