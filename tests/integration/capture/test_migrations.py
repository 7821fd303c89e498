"""A worker that only waits holds up no migration, and no statement that queues behind one.

A statement that would wait for the worker waits for good here, and ends on its timeout."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.follower import Followed
from support.ids import Ids
from support.wait import PATIENCE, wait_for

INDEX_BUILD = "CREATE INDEX CONCURRENTLY ON other (id)"


@pytest.fixture
def ids(db, worker, redis):
    db.execute(f"CREATE TABLE other (id int); SET statement_timeout = '{PATIENCE / 6}s'")
    return Ids(db, worker, redis).create().publish()


@pytest.mark.parametrize("point", ["guards", "upload", "catch_up", "swap", "settle", "record"])
def test_migrations_pass_a_rebuild_that_is_not_reading(ids, db, worker, point):
    rebuild = worker.frozen_at(point, "ids")

    db.execute(INDEX_BUILD)
    db.execute("CREATE INDEX CONCURRENTLY ON ids (id)")
    db.execute("ALTER TABLE other ADD note text")
    db.execute("VACUUM FULL other")
    ids.insert(100)
    ids.add(100)

    rebuild.finish().expect(0)
    assert ids.missing() == []


def test_index_build_passes_a_worker_that_waits_to_begin_its_capture(ids, db, worker):
    writer = ids.begin_insert(100)
    rebuild = worker.start_rebuild("ids")
    ids.wait_for_lock_request()

    db.execute(INDEX_BUILD)

    writer.commit()
    rebuild.wait().expect(0)
    assert ids.missing() == []


def test_index_build_passes_a_worker_that_waits_for_its_tables_lock(ids, db, worker):
    migration = db.begin("LOCK ids")
    rebuild = worker.start_rebuild("ids")
    db.wait_for_blocked_by(migration)

    db.execute(INDEX_BUILD)

    migration.rollback()
    rebuild.wait().expect(0)


def begin_index_build(db, pool):
    """Returns once it waits for a read of the worker's."""
    builder = db.connect(autocommit=True)
    builder.cursor().execute(f"SET statement_timeout = '{PATIENCE / 6}s'")
    build = pool.submit(builder.cursor().execute, INDEX_BUILD)
    waiting = "SELECT wait_event = 'virtualxid' FROM pg_stat_activity WHERE pid = %s"
    wait_for(lambda: db.value(waiting, [builder.get_backend_pid()]), "the build to wait")
    return build


def test_index_build_that_meets_a_read_of_the_log_waits_only_for_that(ids, db, worker):
    rebuild = worker.start_rebuild("ids", stop_at=["swap_script", "settle"])
    rebuild.wait_stopped("swap_script")

    with ThreadPoolExecutor() as pool:
        build = begin_index_build(db, pool)
        rebuild.resume().wait_stopped("settle")
        build.result()

    rebuild.finish().expect(0)


def test_the_same_under_follow(db, worker, redis):
    followed = Followed(db, worker, redis)
    db.execute("CREATE TABLE other (id int)")
    followed.insert(1, 10)
    followed.configure()
    worker.run("install").expect(0)
    daemon = followed.wait_until_following(followed.start_daemon(stop_at=["clear"]))
    followed.delete(1)
    daemon.wait_stopped("clear")

    with ThreadPoolExecutor() as pool:
        build = begin_index_build(db, pool)
        daemon.resume()
        followed.delete(2)
        daemon.wait_stopped("clear")  # in a later read, which the build has not seen
        build.result()
