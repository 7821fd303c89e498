"""A transaction that has not written yet may have added a member already."""

import signal

import pytest

from support.ids import CAPTURES, Ids
from support.keys import helper_keys


@pytest.fixture(params=CAPTURES)
def ids(db, worker, redis, request):
    return Ids(db, worker, redis, **CAPTURES[request.param]).create().publish()


def add_after_a_read(db, worker):
    orm = db.begin("SELECT FROM ids WHERE id = 100")
    worker.add("ids", ["100"])
    return orm


def insert_and_commit(orm):
    orm.cursor().execute("INSERT INTO ids VALUES (100)")
    orm.commit()


def test_member_added_long_before_its_insert_is_never_absent(ids, db, worker):
    orm = add_after_a_read(db, worker)
    rebuild = worker.start_rebuild("ids", stop_at=["waiting_for_reader", "swapped"])

    rebuild.wait_stopped("waiting_for_reader")
    insert_and_commit(orm)
    rebuild.resume().wait_stopped("swapped")

    assert worker.contains("ids", ["100"]) == ["maybe"]
    rebuild.finish().expect(0)


def test_the_same_member_is_lost_without_the_wait(ids, db, worker):
    orm = add_after_a_read(db, worker)

    worker.rebuild("ids", without=["readers"])
    insert_and_commit(orm)

    assert worker.contains("ids", ["100"]) == ["absent"]


def test_reader_that_begins_just_before_the_swap_is_waited_for_after_it(db, worker, redis):
    ids = Ids(db, worker, redis).create().publish()
    rebuild = worker.start_rebuild("ids", stop_at=["swap", "waiting_for_reader"])
    rebuild.wait_stopped("swap")
    orm = add_after_a_read(db, worker)

    rebuild.resume().wait_stopped("waiting_for_reader")
    insert_and_commit(orm)

    rebuild.finish().expect(0)
    assert ids.missing() == []


def test_idle_transaction_is_waited_for_once_and_fails_nothing(ids, db, worker, redis):
    idle = db.begin("SELECT 1")
    ids.configure(max_wait="200ms")
    worker.rebuild("ids")
    (state,) = helper_keys(redis, "state")
    assert redis.hget(state, "idle").startswith(b"%d:" % idle.get_backend_pid())

    ids.configure(max_wait="5m", timeout="9s")  # less than one wait
    worker.rebuild("ids")

    idle.commit()
    worker.rebuild("ids")
    assert redis.hget(state, "idle") == b""


def test_any_number_of_idle_transactions_are_waited_for_once(db, worker, redis):
    ids = Ids(db, worker, redis).create().publish()
    for _ in range(65):
        db.begin("SELECT 1")
    ids.configure(max_wait="200ms")
    worker.rebuild("ids")

    ids.configure(max_wait="5m", timeout="9s")  # less than one wait
    worker.rebuild("ids")


def test_sigterm_ends_the_wait_for_a_reader_and_lets_the_swap_settle(db, worker, redis):
    Ids(db, worker, redis).create().publish()
    rebuild = worker.frozen_at("settle", "ids")
    db.begin("SELECT 1")

    rebuild.send(signal.SIGTERM)

    assert rebuild.finish().report["outcome"] == "rebuilt"


def test_writer_to_a_foreign_table_is_waited_for(db, worker, redis):
    with db.server.create_database() as remote:
        remote.execute("CREATE TABLE ids (id bigint, live boolean)")
        schema = f"""
            CREATE EXTENSION postgres_fdw;
            CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '127.0.0.1', port '{db.server.port}', dbname '{remote.name}');
            CREATE USER MAPPING FOR postgres SERVER remote OPTIONS (user 'postgres');
            CREATE FOREIGN TABLE ids (id bigint, live boolean DEFAULT true) SERVER remote"""
        ids = Ids(db, worker, redis, **CAPTURES["journal"]).create(schema).publish()
        writer = ids.begin_insert(100)
        worker.add("ids", ["100"])

        # It is a writer, and so gets more than the time of a reader.
        rebuild = worker.frozen_at("waiting", "ids", without=["readers"])
        writer.commit()
        rebuild.finish().expect(0)

        assert worker.contains("ids", ["100"]) == ["maybe"]
