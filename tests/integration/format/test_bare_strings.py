"""Filters that an application writes with SETBIT: redisson, guava, gozero and bitmap."""

import pytest

from support.formats import Subject
from support.keys import dump_all

CONFIG = "{users}:config"


@pytest.fixture
def make(db, worker, redis):
    return lambda name: Subject(name, db, worker, redis)


@pytest.fixture
def redisson(make):
    """With no size in its settings."""
    subject = make("redisson")
    subject.configure(capacity=None, error_rate=None)
    return subject


def try_init(redis, size=70_001, hashes=9):
    """As Redisson's tryInit, but with a size that no formula gives."""
    config = {"size": size, "hashIterations": hashes}
    redis.hset(CONFIG, mapping=config | {"expectedInsertions": 500, "falseProbability": "1.0E-4"})


@pytest.mark.parametrize("name", ["redisson", "guava", "bitmap"])
def test_string_made_anew_after_an_eviction_is_due(make, worker, redis, name):
    subject = make(name)
    subject.publish(1_000, schedule="@yearly")
    last_bit = 8 * redis.strlen("users") - 1
    redis.delete("users")
    redis.setbit("users", last_bit, 1)

    assert worker.tick(without=["recognise"])["outcome"] == "not_due"
    assert worker.tick()["outcome"] == "rebuilt"
    assert subject.answers(1, 1_000) == {"maybe"}


@pytest.mark.parametrize("name", ["redisson", "guava", "bitmap"])
def test_native_filter_is_not_overwritten(make, worker, client, name):
    subject = make(name)
    subject.insert(1, 10)
    worker.configure({"users": {"table": "users", "member": "name"}})
    worker.rebuild("users")
    subject.configure()

    report = worker.rebuild("users", status=3)

    assert report["guard"] == "overwrite"
    assert "holds a native filter" in report["error"]
    assert "set `format: native`" in report["remedy"]
    assert client.holds(["user1"])


def test_bitmap_is_what_setbit_makes(make, worker, redis):
    subject = make("bitmap")
    subject.insert(5, 21)
    for number in range(5, 22):
        redis.setbit("users", number, 1)
    before = redis.get("users")

    worker.rebuild("users")

    assert redis.get("users") == before
    assert worker.contains("users", ["5", "x", "4294967295"]) == ["maybe", "unavailable", "absent"]
    worker.run("add", "users", "30", "x").expect(1)
    assert redis.get("users") == before


def test_key_that_changes_type_during_a_rebuild_is_left_alone(make, worker, redis):
    make("bitmap").insert(1, 10)
    rebuild = worker.frozen_at("swap", "users")
    redis.rpush("users", "job")

    rebuild.resume().wait().expect(1)
    assert redis.lrange("users", 0, -1) == [b"job"]


def test_guava_is_not_resized(make, worker):
    subject = make("guava")
    subject.publish(100)
    subject.configure(capacity=2_000)

    assert "would change from" in subject.refused("resize")["error"]
    assert subject.answers(1, 100) == {"maybe"}

    subject.forget()
    assert "the live filter has" in subject.refused("resize")["error"]

    worker.rebuild("users", "--allow", "resize", "--allow", "encoding")
    assert subject.answers(1, 100) == {"maybe"}


@pytest.mark.parametrize(
    ("bits", "without_a_state"),
    [(100_000, "resize"), (400_000, "resize"), (199_999, "encoding"), (200_001, "encoding")],
)
def test_gozero_with_other_bits_is_refused(make, redis, bits, without_a_state):
    subject = make("gozero")
    subject.publish(100)
    before = redis.get("users")
    subject.configure(bits=bits)

    assert "give `bits` the application's value" in subject.refused("resize")["remedy"]
    subject.forget()
    subject.refused(without_a_state)
    assert redis.get("users") == before


def test_gozero_that_is_too_small_asks_for_more_bits(make, worker):
    subject = make("gozero")
    subject.insert(1, 200)
    subject.configure(bits=2_000)

    warning = worker.run("run", "--rebuild", "users").expect(0).stderr

    assert "200 members are over the capacity of 100" in warning
    assert "raise `bits` together with the application's" in warning
    assert worker.status(1)["health"] == "overfull"
    assert "raise `bits`" in worker.run("status").expect(1).stdout
    assert worker.tick()["outcome"] == "not_due"
    assert subject.answers(1, 200) == {"maybe"}


def test_gozero_warns_if_the_live_filter_cannot_confirm_its_bits(make, worker, redis):
    subject = make("gozero")
    subject.insert(1, 100)
    subject.configure()
    redis.setbit("users", 199_999, 0)

    for command in ["check"], ["run", "--rebuild", "users"]:
        assert "the live filter is empty" in worker.run(*command).expect(0).stderr


def test_redisson_shape_is_adopted_as_it_stands(redisson, worker, redis):
    try_init(redis)
    redis.expire(CONFIG, 1_000)
    before = redis.hgetall(CONFIG)
    assert worker.contains("users", ["user1"]) == ["absent"]
    redisson.insert(1, 600)

    result = worker.run("run", "--rebuild", "users").expect(0)

    assert "the live filter is empty" in result.stderr
    assert "600 members are over the capacity of 500" in result.stderr
    assert (redis.hgetall(CONFIG), redis.ttl(CONFIG)) == (before, -1)
    assert redis.strlen("users") == 8_751
    assert redisson.answers(1, 600) == {"maybe"}


def test_redisson_is_resized_only_when_allowed(redisson, worker, redis):
    try_init(redis)
    redisson.publish(100, capacity=500, error_rate=0.0001)
    redisson.configure(capacity=1_000, error_rate=0.03)

    redisson.refused("resize")
    assert redis.hget(CONFIG, "size") == b"70001"

    worker.rebuild("users", "--allow", "resize")
    assert redis.hgetall(CONFIG) == {
        b"size": b"7298",
        b"hashIterations": b"5",
        b"expectedInsertions": b"1000",
        b"falseProbability": b"0.03",
    }
    assert redisson.answers(1, 100) == {"maybe"}


@pytest.mark.parametrize("evicted", [[CONFIG], [CONFIG, "users"]], ids=["config", "both"])
def test_evicted_redisson_comes_back_in_the_shape_that_clients_hold(
    redisson, worker, redis, evicted
):
    try_init(redis)
    redisson.publish(100, capacity=None, error_rate=None, schedule="@yearly")
    redis.delete(*evicted)
    assert redisson.answers(1, 1) == {"unavailable"}

    assert worker.tick()["outcome"] == "rebuilt"
    assert redis.hmget(CONFIG, "size", "hashIterations") == [b"70001", b"9"]


def test_size_that_nothing_records_is_not_guessed(redisson, worker, redis):
    try_init(redis)
    redisson.publish(100, capacity=None, error_rate=None, schedule="@yearly")
    assert "`capacity: 500` and `error_rate: 0.0001`" in worker.run("check").expect(0).stderr
    redis.flushall()

    report = worker.tick(status=3)

    assert (report["guard"], redis.exists("users", CONFIG)) == ("resize", 0)
    assert "tryInit" in report["remedy"]


@pytest.mark.parametrize("name", ["redisson", "guava", "bitmap"])
def test_filter_that_the_application_wiped_and_half_reloaded_is_missing(make, worker, redis, name):
    subject = make(name)
    subject.publish(500)
    half = redis.get("users").rstrip(b"\0")
    subject.insert(501, 1_000)
    worker.rebuild("users")
    redis.set("users", half)

    assert worker.status(1)["health"] == "missing"
    assert worker.tick()["gained"] == pytest.approx(500, rel=0.1)


@pytest.mark.parametrize("before", ["nothing", "config", "stray string"])
def test_try_init_during_a_rebuild_stops_the_swap(redisson, worker, redis, before):
    if before == "config":
        try_init(redis)
    else:
        redisson.configure()
    if before == "stray string":
        redis.set("users", "x")
    redisson.insert(1, 100)
    rebuild = worker.frozen_at("swap", "users", "--allow", "overwrite")
    try_init(redis, size=12_345)
    bitmap = redis.get("users")

    assert "config hash changed" in rebuild.resume().wait().expect(1).report["error"]
    assert (redis.hget(CONFIG, "size"), redis.get("users")) == (b"12345", bitmap)


def test_failed_swap_writes_no_config(make, worker, redis):
    make("redisson").insert(1, 100)
    rebuild = worker.frozen_at("swap", "users")
    redis.delete(*redis.keys("*:shadow-*"))

    rebuild.resume().wait().expect(1)
    assert not redis.exists(CONFIG)


@pytest.mark.parametrize(
    "command",
    [
        ["SET", "users", "a session"],
        ["SET", CONFIG, "text"],
        ["HSET", CONFIG, "size", "0", "hashIterations", "5"],
    ],
    ids=["no config", "string", "size 0"],
)
def test_what_is_no_redisson_filter_is_not_overwritten(redisson, worker, redis, command):
    redisson.configure()
    redisson.insert(1, 100)
    redis.execute_command(*command)
    before = dump_all(redis)

    redisson.refused("overwrite")
    assert before.items() <= dump_all(redis).items()

    worker.rebuild("users", "--allow", "overwrite")
    assert redisson.answers(1, 100) == {"maybe"}


def test_type_comes_from_the_settings_or_the_state_or_the_column(redisson, db, worker, redis):
    redisson.publish(100, member="id")
    redisson.configure(member="id", type="Integer")
    assert worker.contains("users", ["1"]) == ["absent"]

    redisson.configure(member="id::integer")
    assert worker.contains("users", ["1"]) == ["maybe"]

    redisson.forget()
    assert worker.contains("users", ["1"]) == ["absent"]
    redisson.configure(member="id")
    assert worker.contains("users", ["1"]) == ["maybe"]
