"""A worker that is slow, frozen or cut off holds no writer for long, and loses no member."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.ids import LOG, Ids
from support.pgbouncer import PgBouncer
from support.postgres import Postgres
from support.proxy import Proxy
from support.wait import PATIENCE, wait_for
from support.worker import PHASES, Worker


@pytest.fixture
def ids(db, worker, redis):
    ids = Ids(db, worker, redis).create().publish()
    ids.plant_stale()
    # A write that is held for good must fail its test, not hang it.
    db.execute(f"SET statement_timeout = '{PATIENCE}s'")
    return ids


def test_fence_holds_a_writer_until_the_swap_whatever_its_lock_timeout(ids, db, worker):
    rebuild = worker.frozen_at("swap_script", "ids")
    writer = db.connect(autocommit=True)
    writer.cursor().execute("SET lock_timeout = 1")
    waiting = f"SELECT cardinality(pg_blocking_pids({writer.get_backend_pid()}))"

    with ThreadPoolExecutor() as pool:
        write = pool.submit(writer.cursor().execute, "INSERT INTO ids VALUES (100)")
        wait_for(lambda: write.done() or db.value(waiting), "the writer to meet the fence")
        time.sleep(0.05)
        # Readers, and writes that change no member, pass.
        db.execute("SELECT FROM ids; UPDATE ids SET at = now()")
        held = not write.done()
        report = rebuild.finish().expect(0).report
        write.result()

    assert held
    assert ids.swapped
    assert report["pause_ms"] >= 50


def write_past_a_frozen_fence(ids, worker, **options):
    ids.configure(max_pause="1s")
    rebuild = worker.start_rebuild("ids", stop_at=["swap_script", "swapped"], **options)
    rebuild.wait_stopped("swap_script")
    ids.insert(100)
    ids.add(100)
    return rebuild


@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "pgbouncer"])
def test_frozen_fence_falls_and_the_woken_worker_tries_it_again(ids, db, worker, pooled):
    with PgBouncer(db.server) as bouncer:
        worker.postgres = bouncer.url(db.name) if pooled else db.url
        rebuild = write_past_a_frozen_fence(ids, worker)

        rebuild.resume().wait_stopped("swapped")
        assert not ids.swapped
        rebuild.finish().expect(0)

    assert ids.swapped
    assert ids.missing() == []


def test_fence_that_falls_just_after_the_swap_costs_no_second_rebuild(ids, worker):
    ids.configure(max_pause="1s")
    rebuild = worker.frozen_at("swapped", "ids")
    ids.insert(100)  # returns once PostgreSQL has ended the fence

    report = rebuild.finish().expect(0).report

    assert report["reason"] == "on demand"
    assert ids.swapped
    assert ids.missing() == []


def test_the_woken_worker_loses_a_member_without_the_deadline(ids, worker):
    rebuild = write_past_a_frozen_fence(ids, worker, without=["swap_deadline"])

    rebuild.resume().wait_stopped("swapped")

    assert ids.missing() == [100]


def test_fence_falls_while_redis_hangs_and_the_late_swap_is_refused(ids, worker, redis_server):
    with Proxy(redis_server.port) as proxy:
        worker.redis = f"redis://127.0.0.1:{proxy.port}"
        ids.configure(max_pause="1s")
        rebuild = worker.start_rebuild("ids", stop_at=["swap_script", "swapped"])
        rebuild.wait_stopped("swap_script")
        proxy.silence()
        rebuild.resume()
        ids.insert(100)
        ids.add(100)

        proxy.restore()
        rebuild.wait_stopped("swapped")

        assert not ids.swapped
        assert ids.missing() == []


def test_pool_of_one_fails_the_rebuild_and_ends_the_capture(ids, db, worker):
    with PgBouncer(db.server, {"default_pool_size": "1", "query_wait_timeout": "1"}) as bouncer:
        worker.postgres = bouncer.url(db.name)
        ids.configure(max_wait="1s")

        assert "pool of two" in worker.rebuild("ids", status=1)["remedy"]

        assert not ids.swapped
        ids.wait_for_capture_to_end()


def test_large_members_cannot_keep_a_frozen_fence_up(tmp_path, redis_server, redis):
    """On a Unix socket, where no timeout reaches a server that is blocked in sending."""
    server = Postgres()
    server.settings["unix_socket_directories"] = str(server.directory)
    trust = "local all all trust\nhost all all 127.0.0.1/32 trust\n"
    server.settings["hba_file"] = str(server.write("hba", trust))
    with server, server.create_database() as db:
        url = f"host={server.directory} port={server.port} user=postgres dbname={db.name}"
        with Worker(tmp_path, url, redis_server.url) as worker:
            ids = Ids(db, worker, redis, format="native", member="repeat(id::text, 30000)")
            ids.create().publish(max_pause="2s")
            rebuild = worker.frozen_at("before_fence", "ids")
            writer = db.begin("INSERT INTO ids SELECT generate_series(100, 120)")

            rebuild.resume()
            ids.wait_for_lock_request()
            rebuild.send(signal.SIGSTOP)
            writer.commit()

            db.execute(f"SET statement_timeout = '{PATIENCE / 3}s'")
            ids.insert(200)
            assert db.value("SELECT count(*) FROM ids") == 32


def test_large_member_at_the_fence_only_costs_another_try(ids, db, worker):
    ids.publish(format="native", key="long", member="repeat('x', id::int)", error_rate=1e-9)
    rebuild = worker.frozen_at("before_fence", "ids")
    ids.insert(200, 100_000)

    assert rebuild.finish().expect(0).report["caught_up"] == 2
    assert worker.contains("ids", ["x" * 200, "x" * 100_000]) == ["maybe", "maybe"]


def test_overlapping_long_transactions_are_not_stalled(ids, db, worker):
    ids.configure(max_pause="100ms", max_wait="1s")
    rebuild = worker.start_rebuild("ids", stop_at=["swap", "before_fence"]).wait_stopped("swap")
    writers = [ids.begin_insert(100), ids.begin_insert(101)]

    # One is always open, and at its stop point before the fence the worker would never end.
    rebuild.resume()
    writers[0].commit()
    writers[0].cursor().execute("INSERT INTO ids VALUES (102)")
    report = rebuild.wait().expect(1).report

    assert "overlap: 2 were open at once, for over 1" in report["error"]
    assert "`monitor: true`, or `max_pause: 0s`" in report["remedy"]
    assert not ids.swapped
    assert worker.run("--json", "run").report["outcome"] == "not_due"


def test_fence_that_meets_a_writer_gives_way_and_is_tried_again(ids, worker):
    ids.configure(max_pause="1s")
    rebuild = worker.frozen_at("before_fence", "ids")
    slow = ids.begin_insert(100)

    rebuild.resume()
    ids.wait_for_lock_request()
    ids.insert(101)  # queues behind the fence, which queues behind `slow`
    assert not ids.swapped
    slow.commit()
    rebuild.finish().expect(0)

    assert ids.swapped
    assert ids.missing() == []


def test_writer_that_denies_the_last_fence_is_named(ids, worker):
    ids.configure(max_pause="200ms", max_wait="1ms")
    rebuild = worker.frozen_at("before_fence", "ids")
    slow = ids.begin_insert(100)

    report = rebuild.finish().expect(1).report

    assert f"process {slow.get_backend_pid()}" in report["error"]


def test_vacuum_does_not_hold_the_fence_up(ids, db, worker):
    db.begin(f"LOCK ids, {LOG} IN SHARE UPDATE EXCLUSIVE MODE")  # as vacuum does

    worker.rebuild("ids", without=["readers"])  # which a real vacuum is not among

    assert ids.swapped


BEFORE_THE_SWAP = [*PHASES[PHASES.index("scan") : PHASES.index("settle")], "before_fence"]


def cut_capture_and_write(ids, db):
    for pid in ids.control_pids():
        db.execute("SELECT pg_terminate_backend(%s)", [pid])
    ids.wait_for_capture_to_end()
    ids.insert(100)


@pytest.mark.parametrize("point", BEFORE_THE_SWAP)
def test_control_connection_killed_before_the_swap_means_no_swap(ids, db, worker, point):
    rebuild = worker.frozen_at(point, "ids")
    cut_capture_and_write(ids, db)
    ids.add(100)

    rebuild.finish().expect(1)

    assert not ids.swapped
    assert ids.missing() == []


@pytest.mark.parametrize("point", ["swap_script", "swapped", "settle"])
def test_control_connection_killed_from_the_swap_on_means_a_repair(ids, db, worker, point):
    rebuild = worker.frozen_at(point, "ids")
    cut_capture_and_write(ids, db)  # whose add went to the old filter

    result = rebuild.finish().expect(0)

    assert result.report["reason"] == "the last swap never settled"
    assert ids.missing() == []
    assert worker.tick()["outcome"] == "not_due"


def test_nothing_is_logged_while_no_rebuild_runs(ids, db, worker):
    ids.insert(100)
    db.execute("UPDATE ids SET id = id + 1000")
    worker.run("run", "--dry-run", "--rebuild", "ids").expect(0)

    assert db.value(f"SELECT pg_relation_size('{LOG}')") == 0


def test_log_is_empty_after_a_rebuild(ids, worker):
    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(100, 101)
    assert ids.logged == 2

    rebuild.finish().expect(0)

    assert ids.logged == 0


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_log_stops_growing_without_its_worker_and_the_next_one_prunes_it(ids, worker, redis, fate):
    ids.configure(lease="1500ms" if fate == signal.SIGSTOP else "2m")
    rebuild = worker.frozen_at("upload", "ids")
    ids.insert(100)
    logged = ids.logged

    rebuild.send(fate)
    ids.wait_for_capture_to_end()
    ids.insert(101)
    assert ids.logged == logged

    redis.flushall()
    ids.configure(lease="2m")
    worker.frozen_at("scan", "ids")
    assert ids.logged == 0


def test_log_stops_growing_when_a_worker_dies_waiting_to_begin(ids, worker):
    ids.begin_insert(100)
    rebuild = worker.start_rebuild("ids")
    ids.wait_for_lock_request()

    rebuild.kill()
    wait_for(lambda: not ids.control_pids(granted=False), "PostgreSQL to notice")
    ids.insert(101)

    assert ids.logged == 0


def test_log_rows_restored_from_another_cluster_are_pruned(ids, db, worker):
    db.execute(f"INSERT INTO {LOG} VALUES ('4000000000', '+', '100')")

    worker.rebuild("ids")

    assert ids.logged == 0
    assert ids.absent([100]) == [100]


def test_capture_does_not_hold_back_vacuum(ids, db, worker):
    rebuild = worker.start_rebuild("ids", stop_at=["upload", "settle"]).wait_stopped("upload")
    ids.insert(100)
    rebuild.resume().wait_stopped("settle")  # has drained, fenced and swapped
    (pid,) = ids.control_pids()

    horizon = "SELECT num_nonnulls(backend_xid, backend_xmin) FROM pg_stat_activity WHERE pid = %s"
    assert db.value(horizon, [pid]) == 0
    locked = db.column("SELECT relation::regclass::text FROM pg_locks WHERE pid = %s", [pid])
    assert not {"ids", LOG} & set(locked)


def test_heartbeat_outlasts_a_poolers_idle_timeout(ids, db, worker):
    with PgBouncer(db.server, {"idle_transaction_timeout": "2"}) as bouncer:
        worker.postgres = bouncer.url(db.name)
        ids.configure(lease="5s")
        rebuild = worker.frozen_at("scan", "ids")
        gate = db.begin("LOCK ids")
        rebuild.resume()
        db.wait_for_blocked_by(gate)
        time.sleep(2.7)
        gate.close()

        rebuild.wait().expect(0)
