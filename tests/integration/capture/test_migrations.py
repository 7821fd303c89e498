"""A worker that only waits holds up no migration, and no statement that queues behind one.

A statement that would wait for the worker waits for good here, and ends on its timeout."""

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


def test_index_builds_pass_a_follower_between_its_reads(db, worker, redis):
    followed = Followed(db, worker, redis)
    db.execute(f"CREATE TABLE other (id int); SET statement_timeout = '{PATIENCE / 6}s'")
    followed.insert(1, 10)
    daemon = followed.start()

    def freeze_between_reads():
        daemon.freeze()
        reading = "SELECT count(*) FROM pg_locks WHERE relation::regclass::text ~ '_log$'"
        return not db.value(reading) or not daemon.resume()

    wait_for(freeze_between_reads, "a pause between two reads")
    db.execute(INDEX_BUILD)

    daemon.resume()
    followed.wait_for_intervals()
    assert daemon.outcomes("members") == ["rebuilt"]
