"""What is particular to Kvrocks: scripts that replicate piecemeal, bitmaps, and a shorter INFO."""

import threading

import pytest

from support.formats import Subject
from support.kvrocks import Kvrocks
from support.sample import names
from support.strict_proxy import StrictProxy, bulk, error, hiding, refusing


def calls(redis, command):
    return redis.info("commandstats").get(f"cmdstat_{command}", {}).get("calls", 0)


@pytest.mark.parametrize("format_name", ["native", "redisson", "redisbloom"])
def test_reader_of_a_replica_never_finds_the_key_missing(db, worker, redis_server, format_name):
    subject = Subject(format_name, db, worker, redis_server.client)
    settings = {"capacity": 500_000, "error_rate": 0.01}
    subject.publish(10, **settings)
    readings, done = [], threading.Event()
    with Kvrocks() as replica:
        replica.follow(redis_server)

        def read():
            while not done.is_set():
                readings.append(replica.client.exists("users"))

        reader = threading.Thread(target=read)
        reader.start()
        try:
            for _ in range(10):
                worker.rebuild("users")
            replica.catch_up(redis_server)
        finally:
            done.set()
            reader.join()

    assert set(readings) == {1}


def test_monitor_is_refused(db, worker, redis):
    subject = Subject("redisbloom", db, worker, redis)
    subject.publish(10, capture="reread", monitor=True)
    subject.delete(10, 10)

    for command in (["check"], ["run", "--rebuild", "users"]):
        assert "Redis or Valkey" in worker.run(*command).expect(1).stderr
    assert subject.answers(1, 10) == {"maybe"}


@pytest.mark.parametrize("event", ["restart", "failover"])
def test_lost_adds_are_repaired_when_every_server_is_pid_1(db, worker, event):
    in_a_container = hiding("nothing", process_id="1", tcp_port="6666")
    with Kvrocks() as old, Kvrocks() as new, StrictProxy(old.port, in_a_container) as proxy:
        new.follow(old)
        worker.redis = proxy.url
        subject = Subject("redisbloom", db, worker, old.client)
        subject.publish(100)
        new.catch_up(old)
        assert worker.tick()["outcome"] == "not_due"
        subject.insert(101, 200)

        if event == "restart":
            old.outlive_its_first_second()
            old.restart()
        else:
            new.promote()
            proxy.target = new.port

        assert worker.tick()["reason"] == "Redis restarted or failed over"
        assert subject.answers(1, 200) == {"maybe"}


def adopt_bitmap(subject, worker, count, **settings):
    """Leaves the filter as an application would have made it, by SETBIT."""
    subject.publish(count, **settings)
    bits = subject.redis.get("users")
    subject.forget()
    with subject.redis.pipeline(transaction=False) as pipeline:
        pipeline.delete("users")
        for at, byte in enumerate(bits):
            for bit in range(8 if byte else 0):
                if byte & 0x80 >> bit:
                    pipeline.setbit("users", 8 * at + bit, 1)
        pipeline.execute()
    assert subject.redis.type("users") == b"bitmap"


@pytest.mark.parametrize("format_name", ["redisson", "guava", "bitmap"])
def test_filter_that_setbit_made_is_taken_over(db, worker, redis, format_name):
    subject = Subject(format_name, db, worker, redis)
    adopt_bitmap(subject, worker, 1_000, **subject.sized(3_000, 1e-4))
    assert subject.answers(1, 1_000) == {"maybe"}
    worker.run("verify", "users").expect(0)
    worker.run("check").expect(0)
    subject.delete(1, 200)

    assert worker.rebuild("users")["dropped"] == pytest.approx(200, rel=0.2)
    assert subject.answers(201, 1_000) == {"maybe"}


def test_wrong_spelling_is_refused_over_a_bitmap(db, worker, redis):
    subject = Subject("guava", db, worker, redis)
    size = subject.sized(3_000, 1e-4)
    adopt_bitmap(subject, worker, 1_000, **size)

    subject.configure(member="upper(name)", **size)
    subject.refused("encoding", "--allow", "overwrite")


def test_large_bitmap_becomes_a_string_only_if_it_is_lost(db, worker, redis):
    subject = Subject("guava", db, worker, redis)
    adopt_bitmap(subject, worker, 1_000, **subject.sized(1_000_000))

    assert "rewrites whole at each SETBIT" in subject.refused("overwrite")["error"]

    redis.delete("users")
    redis.setbit("users", 9_580_000, 1)
    worker.rebuild("users")
    assert subject.answers(1, 10) == {"maybe"}


def test_large_string_is_written_once(db, worker, redis):
    subject = Subject("guava", db, worker, redis)
    before = calls(redis, "setrange"), calls(redis, "psetex")

    subject.publish(1_000, **subject.sized(4_000_000))

    assert (calls(redis, "setrange"), calls(redis, "psetex")) == (before[0], before[1] + 2)
    assert subject.answers(1, 10) == {"maybe"}


def test_late_members_rewrite_the_string_once(db, worker, redis):
    subject = Subject("guava", db, worker, redis)
    subject.publish(100, capture="reread")
    rebuild = worker.frozen_at("catch_up", "users")
    subject.insert(101, 120)
    before = calls(redis, "setbit"), calls(redis, "bitfield")

    rebuild.resume().wait().expect(0)

    assert (calls(redis, "setbit"), calls(redis, "bitfield")) == (before[0], before[1] + 1)
    assert subject.answers(1, 120) == {"maybe"}


def test_no_read_goes_past_the_end_of_a_string(db, worker, redis):
    subject = Subject("bitmap", db, worker, redis)
    subject.publish(10)
    assert worker.contains("users", ["4294967295"]) == ["absent"]

    redis.flushall()
    subject.format = "native"
    large = subject.publish(0, capacity=100_000)["bytes"]
    subject.configure(capacity=1_000)
    assert worker.rebuild("users")["bytes"] == large
    assert subject.answers(1, 10) == {"maybe"}


def test_reported_error_rate_is_the_servers_own(db, worker, redis):
    subject = Subject("redisbloom", db, worker, redis)

    reported = subject.publish(13_500, capacity=13_500, error_rate=0.01)["error_rate"]

    found = redis.execute_command("BF.MEXISTS", "users", *names(100_001, 150_000))
    assert reported == pytest.approx(sum(found) / 50_000, rel=0.4)


def test_members_fit_a_limit_on_arguments(db, worker, redis_server):
    def at_most_3999(command, forward):
        return error("ERR too many arguments") if len(command) > 3_999 else forward()

    with StrictProxy(redis_server.port, at_most_3999) as proxy:
        worker.redis = proxy.url
        subject = Subject("redisbloom", db, worker, redis_server.client)
        subject.publish(10_000)

        assert subject.answers(1, 10_000) == {"maybe"}


def test_limit_of_valkey_bloom_is_named(db, worker, redis_server):
    def like_valkey_bloom(command, forward):
        if command == [b"CONFIG", b"GET", b"bf.bloom-memory-usage-limit"]:
            return b"*2\r\n" + bulk(command[2]) + bulk(b"134217728")
        if command[0] == b"EVAL" and b"BF.RESERVE" in command[1] and int(command[-1]) > 10**8:
            return error("ERR operation exceeds bloom object memory limit")
        return forward()

    with StrictProxy(redis_server.port, like_valkey_bloom) as proxy:
        worker.redis = proxy.url
        subject = Subject("redisbloom", db, worker, redis_server.client)
        subject.configure(capacity=200_000_000, error_rate=0.01)

        for command in (["check"], ["run", "--rebuild", "users"]):
            assert "bf.bloom-memory-usage-limit" in worker.run(*command).expect(1).stderr


def test_module_without_bf_insert_is_refused_before_the_scan(db, worker, redis_server):
    like_dragonfly = refusing("BF.INSERT", "ERR unknown command `BF.INSERT`")
    with StrictProxy(redis_server.port, like_dragonfly) as proxy:
        worker.redis = proxy.url
        subject = Subject("redisbloom", db, worker, redis_server.client)
        subject.insert(1, 10)
        subject.configure(where="1 / (id - 5) < 9")

        for command in (["check"], ["run", "--rebuild", "users"]):
            assert "lack BF.INSERT" in worker.run(*command).expect(1).stderr
