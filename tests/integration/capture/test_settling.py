"""After the swap, the captures that see rows put back the adds that went to the old filter."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.ids import BY_COLUMN, Ids
from support.keys import helper_keys
from support.wait import wait_for


@pytest.fixture(params=["trigger", BY_COLUMN, "reread"], ids=["trigger", "column", "reread"])
def ids(db, worker, redis, request):
    return Ids(db, worker, redis, capture=request.param).create().publish()


@pytest.fixture
def trigger_ids(db, worker, redis):
    return Ids(db, worker, redis).create().publish()


def swap_away_the_add_of(member, ids, worker, **options):
    """Returns the worker, frozen at the start of settling. It freezes again if it has to wait."""
    ids.add(member)
    rebuild = worker.start_rebuild("ids", stop_at=["settle", "waiting"], **options)
    rebuild.wait_stopped("settle")
    assert ids.absent([member]) == [member]
    return rebuild


def wait_until_healed(ids):
    wait_for(lambda: ids.missing() == [], "the member to be put back")


def test_member_is_put_back_while_grace_still_runs(ids, worker):
    ids.configure(grace="10m")
    rebuild = swap_away_the_add_of(100, ids, worker).resume()

    ids.insert(100)
    wait_until_healed(ids)

    assert rebuild.running


def test_transaction_open_at_the_swap_is_waited_for(ids, worker):
    rebuild = swap_away_the_add_of(100, ids, worker)
    writer = ids.begin_insert(100)

    rebuild.resume().wait_stopped("waiting").resume()
    ids.insert(101)
    wait_until_healed(ids)
    ids.begin_insert(102)  # began too late to matter
    writer.commit()
    rebuild.wait().expect(0)

    assert ids.missing() == []


def test_insert_that_waits_for_a_table_lock_is_waited_for_until_it_commits(ids, db, worker):
    rebuild = swap_away_the_add_of(100, ids, worker, without=["readers"])
    index_build = db.begin("LOCK ids IN SHARE MODE")
    writer = db.connect()

    with ThreadPoolExecutor() as pool:
        insert = pool.submit(writer.cursor().execute, "INSERT INTO ids VALUES (100)")
        db.wait_for_blocked_by(index_build)
        rebuild.resume().wait_stopped("waiting").resume()
        index_build.commit()
        insert.result()
    with pytest.raises(TimeoutError):
        rebuild.wait(timeout=0.7)
    writer.commit()
    rebuild.wait().expect(0)

    assert ids.missing() == []


@pytest.mark.parametrize("prepared", [False, True], ids=["open", "prepared"])
def test_role_without_privileges_sees_the_transaction_and_names_it(ids, db, worker, prepared):
    role = db.server.create_role()
    for schema in db.column("SELECT nspname FROM pg_namespace WHERE nspname ~ 'public|bloomswap'"):
        db.execute(f"GRANT SELECT, DELETE ON ALL TABLES IN SCHEMA {schema} TO {role}")
        db.execute(f"GRANT UPDATE ON ALL SEQUENCES IN SCHEMA {schema} TO {role}")
    worker.postgres = db.url_as(role)
    ids.configure(max_wait="300ms")
    rebuild = swap_away_the_add_of(100, ids, worker)
    writer = ids.begin_insert(100)
    if prepared:
        writer.cursor().execute("PREPARE TRANSACTION 'order-7'")

    result = rebuild.finish()
    if prepared:
        db.execute("COMMIT PREPARED 'order-7'")

    error = result.expect(1).report["error"]
    assert ("order-7" if prepared else f"process {writer.get_backend_pid()}") in error
    assert "did not settle" in error


def test_readers_vacuum_other_databases_and_other_workers_do_not_fail_a_rebuild(ids, db, worker):
    other = {"table": "ids", "member": "id", "capture": "trigger"}
    worker.configure({"other": other})
    worker.run("install").expect(0)
    worker.frozen_at("settle", "other")
    ids.configure(max_wait="500ms")
    db.begin("SELECT FROM ids")
    db.begin("LOCK ids IN SHARE UPDATE EXCLUSIVE MODE")

    with db.server.create_database() as elsewhere:
        elsewhere.begin("CREATE TABLE busy ()")

        assert worker.rebuild("ids")["outcome"] == "rebuilt"


def test_sigterm_lets_a_short_settling_finish(ids, worker):
    rebuild = swap_away_the_add_of(100, ids, worker)
    ids.insert(100)

    rebuild.send(signal.SIGTERM)

    assert rebuild.finish().report["outcome"] == "rebuilt"
    assert ids.missing() == []
    assert worker.tick()["outcome"] == "not_due"


def test_sigterm_in_a_long_settling_leaves_the_repair_to_the_next_run(trigger_ids, worker):
    ids = trigger_ids
    ids.configure(grace="10m")
    rebuild = swap_away_the_add_of(100, ids, worker)

    rebuild.send(signal.SIGTERM)
    assert "did not settle" in rebuild.finish().expect(1).report["error"]
    ids.insert(100)
    ids.configure(grace="0s")

    assert "never settled" in worker.tick()["reason"]
    assert ids.missing() == []


@pytest.mark.parametrize("point", ["swapped", "settle"])
def test_swap_of_a_killed_worker_is_repaired_by_the_next_run(ids, worker, redis, point):
    ids.add(100)
    worker.frozen_at(point, "ids").kill()
    ids.insert(100)
    redis.delete(*helper_keys(redis, "lease"))  # as its expiry would
    assert ids.missing() == [100]
    worker.run("status").expect(1)

    assert "never settled" in worker.tick()["reason"]

    assert ids.missing() == []
    assert worker.tick()["outcome"] == "not_due"


def test_timeout_does_not_cut_settling_short(trigger_ids, worker):
    ids = trigger_ids
    ids.configure(timeout="2s")
    rebuild = swap_away_the_add_of(100, ids, worker)
    writer = ids.begin_insert(100)

    with pytest.raises(TimeoutError):
        rebuild.resume().wait_stopped("waiting").resume().wait(timeout=2)
    writer.commit()

    rebuild.wait().expect(0)
    assert ids.missing() == []


def test_read_that_hangs_does_not_make_settling_endless(db, worker, redis):
    ids = Ids(db, worker, redis, capture=BY_COLUMN).create().publish()
    ids.configure(timeout="3s", max_wait="1s", grace="100ms")
    rebuild = swap_away_the_add_of(100, ids, worker)
    db.begin("LOCK ids")

    error = rebuild.finish().expect(1).report["error"]

    assert "did not settle" in error
    assert "timed out" in error


def test_poison_row_does_not_keep_other_members_from_being_put_back(trigger_ids, db, worker):
    ids = trigger_ids.publish(member="id + 0 / (id - 666)")
    rebuild = swap_away_the_add_of(100, ids, worker)
    ids.insert(666)
    writer = ids.begin_insert(100)

    rebuild.resume().wait_stopped("waiting").resume()
    writer.commit()
    report = rebuild.finish().expect(1).report

    assert "did not settle" in report["error"]
    assert "SQLSTATE 22012" in report["error"]
    assert ids.missing() == [666]
