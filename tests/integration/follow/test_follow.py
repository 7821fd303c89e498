"""`follow`: changes reach the live filter between rebuilds, and any doubt leads to a rebuild."""

import signal

import pytest

from support.follower import FORMATS, LOG
from support.keys import helper_keys, transient_keys
from support.wait import wait_for


def state(redis, field):
    (key,) = (key for key in helper_keys(redis, "state") if b"members" in key)
    return int(redis.hget(key, field))


@pytest.mark.parametrize("format", FORMATS)
def test_every_kind_of_change_reaches_the_filter_without_a_rebuild(followed, db, redis, format):
    db.execute("UPDATE members SET active = false WHERE id > 90")
    daemon = followed.start(format)
    before = followed.bits("members")

    followed.insert(101, 300)
    followed.delete(1, 20)
    db.execute("UPDATE members SET id = id + 1000 WHERE id BETWEEN 21 AND 30")
    db.execute("UPDATE members SET active = NOT active WHERE id BETWEEN 81 AND 100")
    db.execute("UPDATE members SET note = 'no change of member'")
    db.execute("INSERT INTO members (id) VALUES (NULL)")
    db.begin("DELETE FROM members").rollback()

    followed.wait_until_equal_to_a_rebuild()
    assert followed.bits("members") != before
    assert daemon.outcomes("members") == ["rebuilt"]
    wait_for(lambda: state(redis, "rows") == 270, "the state to show the rows")


def test_duplicate_stays_until_its_last_row_goes(followed, db):
    followed.insert(7)
    followed.start()

    db.execute("DELETE FROM members WHERE row = 7 OR id = 8")
    wait_for(lambda: not followed.has(8), "the delete")
    assert followed.has(7)

    followed.delete(7)
    wait_for(lambda: not followed.has(7), "the last row's delete")


def test_saturated_counter_keeps_its_bit(followed, db):
    db.execute("INSERT INTO members (id) SELECT 500 FROM generate_series(1, 17)")
    daemon = followed.start()

    db.execute("DELETE FROM members WHERE id = 8 OR id = 500 AND row <> 117")
    wait_for(lambda: not followed.has(8), "the delete")

    assert followed.has(500)
    assert daemon.outcomes("members") == ["rebuilt"]


def test_changes_around_the_scan_are_counted_exactly_once(followed, db, worker):
    followed.configure()
    worker.run("install").expect(0)
    daemon = followed.start_daemon(stop_at=["scan", "upload"]).wait_stopped("scan")
    # Logged, and scanned too.
    followed.insert(201)
    followed.delete(1)
    # Open while the scan takes its snapshot, and older than a transaction that the scan sees.
    straddler = db.begin("INSERT INTO members (id) VALUES (202); DELETE FROM members WHERE id = 2")
    followed.insert(203)
    daemon.resume().wait_stopped("upload")
    straddler.commit()
    followed.wait_until_following(daemon.resume())
    followed.wait_until_equal_to_a_rebuild()

    followed.delete(201, 203)

    followed.wait_until_equal_to_a_rebuild()
    assert daemon.outcomes("members") == ["rebuilt"]


def test_bit_is_not_cleared_under_an_open_insert_of_its_member(followed, db, redis):
    daemon = followed.start(max_pause="3s")
    daemon.freeze()
    followed.delete(7, 8)
    writer = db.begin("INSERT INTO members (id) VALUES (7)")
    redis.setbit("members", 7, 1)
    daemon.resume()

    # Inserts go on meanwhile.
    followed.wait_for_intervals(2)
    assert followed.has(7)

    writer.commit()
    wait_for(lambda: not followed.has(8), "the delete")
    assert followed.has(7)


def test_follower_that_wakes_after_its_fence_fell_clears_nothing(followed, db, redis, worker):
    followed.configure(max_pause="2s")
    worker.run("install").expect(0)
    daemon = followed.start_daemon(stop_at=["clear"])
    followed.wait_until_following(daemon)
    followed.delete(7)
    daemon.wait_stopped("clear")

    followed.insert(7)  # returns once PostgreSQL has ended the fence
    redis.setbit("members", 7, 1)
    gate = db.begin(f"LOCK {LOG}")  # since its next read would hide a loss
    daemon.resume()
    db.wait_for_blocked_by(gate)

    assert followed.has(7)


def test_fence_is_left_down_while_there_is_nothing_to_clear(followed, db, redis):
    followed.insert(7)
    followed.start()

    db.execute("DELETE FROM members WHERE row = 7")
    followed.wait_for_intervals(3)

    # The mark goes up before the first fence does.
    assert state(redis, "unsettled") == 0
    followed.delete(8)
    wait_for(lambda: state(redis, "unsettled") == 1, "the mark")


def test_mass_delete_is_applied_in_steps(followed, redis):
    followed.insert(101, 30_000)
    daemon = followed.start()

    followed.delete(11, 30_000)

    wait_for(lambda: redis.bitcount("members") == 10, "the deletes")
    assert daemon.outcomes("members") == ["rebuilt"], daemon.stderr


def test_filter_whose_first_members_are_all_gone_is_still_known_as_ours(followed, redis, worker):
    daemon = followed.start()

    followed.insert(201, 300)
    followed.delete(1, 100)
    wait_for(lambda: not any(followed.has(member) for member in range(1, 101)), "the deletes")
    followed.wait_for_intervals()

    worker.run("status", "members").expect(0)
    assert daemon.outcomes("members") == ["rebuilt"], daemon.stderr

    redis.pipeline().delete("members").setbit("members", 1_000_000, 1).execute()
    followed.wait_until_following(daemon, times=2)


def test_verify_agrees_with_a_follower(followed, worker):
    followed.start("redisson")
    followed.insert(101, 200)
    followed.delete(1, 50)
    followed.wait_until_equal_to_a_rebuild()

    worker.run("verify", "members").expect(0)


def test_log_is_pruned_and_vacuum_is_not_held_back(followed, db):
    followed.start()
    followed.delete(1, 50)
    wait_for(lambda: not followed.has(50), "the delete")

    wait_for(lambda: db.value(f"SELECT count(*) FROM {LOG}") == 0, "the pruning")

    def vacuum_frees_them():
        db.execute("VACUUM members")
        return db.value("SELECT relallvisible FROM pg_class WHERE relname = 'members'") > 0

    wait_for(vacuum_frees_them, "vacuum to remove the deleted rows")


DOUBTS = {
    "truncate": "TRUNCATE members; INSERT INTO members (id) SELECT generate_series(3, 101)",
    "trigger_disabled": """
        ALTER TABLE members DISABLE TRIGGER bloomswap_members;
        UPDATE members SET id = 101 WHERE id = 1;
        ALTER TABLE members ENABLE ALWAYS TRIGGER bloomswap_members""",
    "connection_killed": """
        SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE application_name = 'bloomswap' AND datname = current_database();
        UPDATE members SET id = 101 WHERE id = 1""",
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_gap_leads_to_a_rebuild(followed, db, doubt):
    daemon = followed.start()

    db.execute(DOUBTS[doubt])

    followed.wait_until_following(daemon, times=2)
    followed.wait_until_equal_to_a_rebuild()
    assert followed.has(101)
    assert not followed.has(1)


def test_expression_that_only_claims_to_be_immutable_leads_to_a_rebuild(followed, db):
    shifted = "CREATE OR REPLACE FUNCTION shift(bigint) RETURNS bigint IMMUTABLE RETURN $1 + {}"
    db.execute(shifted.format(0))
    daemon = followed.start(member="shift(id)")

    db.execute(shifted.format(1000))
    followed.delete(1)

    followed.wait_until_following(daemon, times=2)
    assert "never been counted" in daemon.stderr
    followed.wait_until_equal_to_a_rebuild()


def test_lost_live_key_leads_to_a_rebuild(followed, redis):
    daemon = followed.start()

    redis.pipeline().delete("members").setbit("members", 5000, 1).execute()

    followed.wait_until_following(daemon, times=2)
    followed.wait_until_equal_to_a_rebuild()


def test_redis_restart_leads_to_a_rebuild(followed, redis_server):
    daemon = followed.start()

    redis_server.stop()
    followed.insert(101)
    redis_server.start()

    followed.wait_until_following(daemon, times=2)
    followed.wait_until_equal_to_a_rebuild()


def test_schedule_still_applies(followed, redis):
    daemon = followed.start(schedule="every 1s")

    redis.setbit("members", 5000, 1)  # as an add whose transaction was rolled back

    wait_for(lambda: not followed.has(5000), "the next rebuild")
    assert "a rebuild is scheduled" in daemon.stderr


def test_native_filter_is_resized_when_the_set_outgrows_it(followed, redis):
    daemon = followed.start("native", capacity="auto")

    followed.insert(101, 5_000)

    followed.wait_until_following(daemon, times=2)
    assert state(redis, "capacity") >= 5_000


def test_rebuild_on_demand_takes_over_and_the_daemon_follows_again(followed, worker):
    daemon = followed.start()
    assert worker.run("--json", "run").expect(0).reports["members"]["outcome"] == "not_due"

    assert worker.rebuild("members")["outcome"] == "rebuilt"

    followed.wait_until_following(daemon, times=2)
    followed.delete(7)
    wait_for(lambda: not followed.has(7), "the delete")


def test_second_daemon_takes_over_when_the_first_dies(followed):
    first = followed.start(lease="3s")
    second = followed.start_daemon()
    wait_for(lambda: "busy" in second.outcomes("members"), "the second daemon to stand by")

    first.kill()
    followed.delete(7)
    followed.wait_until_following(second)
    followed.delete(8)

    followed.wait_until_equal_to_a_rebuild()


def test_reload_goes_on_following(followed):
    daemon = followed.start()

    daemon.send(signal.SIGHUP)

    followed.wait_until_following(daemon, times=2)
    followed.delete(7)
    wait_for(lambda: not followed.has(7), "the delete")


def test_stop_leaves_the_filter_settled_and_the_trigger_idle(followed, db, redis, worker):
    daemon = followed.start()
    followed.delete(7)
    wait_for(lambda: not followed.has(7), "the delete")
    worker.run("status", "members").expect(0)

    followed.stop(daemon)

    assert state(redis, "unsettled") == 0
    assert transient_keys(redis) == []
    logged = db.value(f"SELECT count(*) FROM {LOG}")
    followed.insert(101)
    assert db.value(f"SELECT count(*) FROM {LOG}") == logged


def test_death_after_a_clear_makes_the_filter_due(followed, redis, worker):
    daemon = followed.start()
    followed.delete(7)
    wait_for(lambda: not followed.has(7), "the delete")

    daemon.kill()
    redis.delete(*helper_keys(redis, "lease"))
    followed.insert(7)  # whose add, in the third order, the clear undid

    assert worker.run("--json", "run").expect(0).reports["members"]["outcome"] == "rebuilt"
    assert followed.has(7)


def test_one_shot_run_does_the_rebuild_alone(followed, worker, redis):
    followed.configure()
    worker.run("install").expect(0)

    assert worker.rebuild("members")["rows"] == 100
    assert transient_keys(redis) == []


@pytest.mark.parametrize(
    "settings",
    [{"where": "now() > '2020-01-01'"}, {"member": "id + extract(day FROM now())::int"}],
    ids=["where", "member"],
)
def test_expression_that_is_not_immutable_is_refused(followed, db, worker, settings):
    followed.configure(**settings)

    assert "immutable" in worker.run("install").expect(2).stderr
    assert db.value(f"SELECT to_regclass('{LOG}')") is None


def test_trigger_installed_without_follow_is_refused(followed, worker):
    followed.configure(follow="off")
    worker.run("install").expect(0)
    worker.rebuild("members")
    followed.configure()

    assert "bloomswap install members" in worker.rebuild("members", status=1)["remedy"]
