"""What a monitor may cost Redis, what it sees of others, and servers that deny it."""

import pytest

from support.ids import SETTINGS, Ids
from support.redis_server import RedisServer
from support.wait import wait_for

pytestmark = pytest.mark.needs_redis

MB = 1 << 20
USUAL_LIMIT = 32 * MB


@pytest.fixture
def redis_server():
    """Each test changes its settings."""
    with RedisServer() as server:
        yield server


@pytest.fixture
def ids(db, worker, redis):
    ids = Ids(db, worker, redis, monitor=True, capture="reread").create().publish()
    ids.plant_stale()
    return ids


def used(redis):
    return redis.info("memory")["used_memory"]


@pytest.mark.parametrize("stop", ["monitoring", "swap_script"])
def test_frozen_worker_costs_redis_the_pubsub_limit_and_cannot_swap(ids, worker, redis, stop):
    rebuild = worker.frozen_at(stop, "ids")
    before = used(redis)

    grown = []
    for _ in range(3 * USUAL_LIMIT // 2 // 100_000):
        redis.set("cache", b"x" * 100_000)
        grown.append(used(redis) - before)

    assert USUAL_LIMIT / 2 < max(grown) < USUAL_LIMIT + MB
    assert grown[-1] < MB
    assert "the monitor was lost" in rebuild.finish().expect(1).report["error"]
    assert not ids.swapped


def is_monitored(redis):
    return any("O" in client["flags"] for client in redis.client_list())


def test_long_writer_is_waited_out_with_the_monitor_closed(ids, worker, redis):
    rebuild = worker.frozen_at("monitoring", "ids")
    writer = ids.begin_insert(100)
    assert is_monitored(redis)

    rebuild.resume()
    wait_for(lambda: not is_monitored(redis), "the monitor to close")

    assert not ids.swapped
    writer.commit()
    rebuild.finish().expect(0)
    assert ids.missing() == []


def test_memory_guard_counts_that_limit(ids, worker, redis):
    redis.config_set("maxmemory", used(redis) + USUAL_LIMIT // 2)

    assert "a monitor that falls behind" in worker.run("check").expect(3).stderr
    assert worker.rebuild("ids", status=3)["guard"] == "memory"

    redis.config_set("client-output-buffer-limit", f"pubsub {USUAL_LIMIT // 4} 0 0")
    worker.rebuild("ids")


def test_server_with_no_such_limit_is_not_monitored(ids, worker, redis):
    redis.config_set("client-output-buffer-limit", "pubsub 0 0 0")

    for command in (["check"], ["run", "--rebuild", "ids"]):
        assert "client-output-buffer-limit" in worker.run(*command).expect(1).stderr
    assert "cmdstat_monitor" not in redis.info("commandstats")


def test_nothing_of_other_applications_reaches_a_log_or_a_file(ids, worker, redis):
    rebuild = worker.frozen_at("monitoring", "ids", "--verbose")

    redis.set("hunter2", "hunter2")
    redis.setbit("ids", 7_654_321, 1)

    rebuild.finish().expect(0)
    assert "debug" in rebuild.stderr
    for text in (path.read_bytes() for path in worker.directory.rglob("*") if path.is_file()):
        assert b"hunter2" not in text
        assert b"7654321" not in text


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("-monitor", "+monitor"),
        ("-subscribe", "+subscribe"),
        ("-unsubscribe", "+unsubscribe"),
        ("resetchannels", "&bloomswap:monitor*"),
        ("-pubsub", "PUBSUB"),
    ],
)
def test_denial_is_named_and_nothing_falls_back(ids, worker, redis, rule, named):
    redis.execute_command("ACL SETUSER default", rule)

    for command in (["check"], ["run", "--rebuild", "ids"]):
        assert named in worker.run(*command).expect(1).stderr
    assert not ids.swapped


def test_server_that_denies_config_is_taken_to_have_the_usual_limit(ids, worker, redis):
    redis.execute_command("ACL SETUSER default -config")

    worker.run("check").expect(0)
    assert worker.rebuild("ids")["monitor_tries"] == 1


def monitor_beside_another(worker, redis, **settings):
    """Returns the frozen worker that monitors. The filter `other` is yet to be built."""
    plain = SETTINGS | {"capture": "reread"}
    worker.configure({"ids": plain | {"monitor": True}, "other": plain | settings})
    monitoring = worker.frozen_at("monitoring", "ids")
    redis.config_resetstat()
    return monitoring


@pytest.mark.parametrize(("without", "waits"), [([], True), (["give_way"], False)])
def test_upload_of_another_filter_waits_for_the_monitor(ids, worker, redis, without, waits):
    monitoring = monitor_beside_another(worker, redis)

    def looks():
        return sum(
            each["calls"] for name, each in redis.info("commandstats").items() if "pubsub" in name
        )

    other = worker.start_rebuild("other", without=without)
    wait_for(lambda: looks() >= 3 or not other.running, "the upload to wait")

    assert ("cmdstat_setrange" not in redis.info("commandstats")) == waits
    monitoring.kill()
    other.wait().expect(0)


def test_missing_filter_waits_one_lease_for_a_frozen_monitor_and_then_goes_in_chunks(
    ids, worker, redis
):
    size = {"format": "guava", "capacity": 10_000_000, "error_rate": 0.01}
    monitor_beside_another(worker, redis, lease="5s", max_wait="1h", **size)

    result = worker.run("run", "--rebuild", "other").expect(0)

    assert "uploading although a monitor may be open" in result.stderr
    assert redis.strlen("other") > 8 * MB
    assert "cmdstat_psetex" not in redis.info("commandstats")
