"""What `monitor` carries into the new filter. An add with no row can get there in no other way."""

import base64
import re

import pytest
from redis import Redis

from support.cluster import Cluster
from support.formats import BUILT_IN, Subject
from support.ids import BY_COLUMN, SETTINGS, Ids
from support.overlap import OverlappingWriters
from support.sentinel import SentinelGroup

pytestmark = pytest.mark.needs_redis

CAPTURES = {"trigger": "trigger", "column": BY_COLUMN, "reread": "reread"}


@pytest.fixture
def ids(db, worker, redis):
    return Ids(db, worker, redis, monitor=True).create()


def rebuild_around_adds(worker, name, add, **options):
    """Calls add(101) while the monitor is open, and add(102) just before the first try."""
    rebuild = worker.start_rebuild(name, stop_at=["monitoring", "swap_script"], **options)
    rebuild.wait_stopped("monitoring")
    add(101)
    rebuild.resume().wait_stopped("swap_script")
    add(102)
    return rebuild.finish().expect(0).report


@pytest.mark.parametrize("format_name", [name for name in BUILT_IN if name != "native"])
def test_adds_around_the_swap_stay_even_if_they_change_no_bit(db, worker, redis, format_name):
    subject = Subject(format_name, db, worker, redis)
    subject.publish(103, capture="reread", monitor=True)
    subject.delete(101, 103)

    report = rebuild_around_adds(
        worker, "users", lambda number: worker.add("users", subject.members(number, number))
    )

    assert subject.answers(1, 102) == {"maybe"}
    assert subject.answers(103, 103) == {"absent"}
    assert report["monitor_tries"] == 2
    assert worker.tick()["outcome"] == "not_due"
    assert 0 < report["monitor_ms"] < report["seconds"] * 1000
    assert [client for client in redis.client_list() if "O" in client["flags"]] == []


def test_the_last_add_is_lost_without_the_count(ids, worker):
    ids.publish()

    rebuild_around_adds(worker, "ids", ids.add, without=["count"])

    assert ids.absent([101, 102]) == [102]


@pytest.mark.parametrize(("without", "absent"), [([], []), (["late_rows"], [11])])
@pytest.mark.parametrize("capture", CAPTURES)
def test_add_from_before_the_monitor_is_in_at_the_swap(ids, worker, capture, without, absent):
    ids.publish(capture=CAPTURES[capture])
    rebuild = worker.start_rebuild(
        "ids", stop_at=["swap", "monitoring", "swapped"], without=without
    )
    rebuild.wait_stopped("swap")
    ids.add(11)
    rebuild.resume().wait_stopped("monitoring")
    ids.insert(11)

    rebuild.resume().wait_stopped("swapped")

    assert ids.missing() == absent


def test_swap_waits_for_a_transaction_whose_add_came_before_the_monitor(ids, worker):
    ids.publish()
    ids.plant_stale()
    rebuild = worker.start_rebuild("ids", stop_at=["swap", "waiting", "swapped"])
    rebuild.wait_stopped("swap")
    writer = ids.begin_insert(11)
    ids.add(11)
    rebuild.resume().wait_stopped("waiting")
    writer.commit()

    rebuild.resume().wait_stopped("swapped")

    assert ids.swapped
    assert ids.missing() == []


def test_every_way_to_set_a_bit_counts_and_no_other_key_does(ids, worker, redis, redis_server):
    ids.publish()
    rebuild = worker.frozen_at("monitoring", "ids")

    redis.execute_command("sEtBiT", "ids", 20, 1)
    redis.pipeline(transaction=True).setbit("ids", 21, 1).getbit("ids", 30).execute()
    redis.eval("return redis.call('setbit', KEYS[1], 22, 1)", 1, "ids")
    redis.execute_command("BITFIELD ids GET u1 31 OVERFLOW SAT SET u1 23 1 set u1 #24 1")
    many = redis.pipeline(transaction=False)
    for member in range(1_000, 11_000):
        many.setbit("ids", member, 1)
    many.setbit("ids", 32, 0).setbit("ids2", 33, 1).bitcount("ids").execute()
    redis.set("note", '\r\n+1.0 [0 lua] "SETBIT" "ids" "34" "1"\r\n')
    with Redis(port=redis_server.port, db=1) as other:
        other.setbit("ids", 35, 1)
        other.delete("ids")

    assert rebuild.finish().expect(0).report["monitor_tries"] == 1
    assert ids.absent(range(20, 36)) == list(range(25, 36))
    assert redis.bitcount("ids") == 10 + 5 + 10_000


def test_key_of_every_byte_is_told_from_one_that_nearly_matches(ids, worker, redis):
    key = bytes(range(256)) + b'] "\\x41'
    ids.configure(key="KEY", capture="reread")
    binary = f"!!binary {base64.b64encode(key).decode()}"
    worker.config.write_text(worker.config.read_text().replace('"KEY"', binary))
    worker.rebuild("ids")

    def add(member):
        redis.setbit(key, member, 1)
        redis.setbit(key.replace(b"\\x41", b"A"), member + 100, 1)

    rebuild_around_adds(worker, "ids", add)

    assert [redis.getbit(key, member) for member in (101, 102, 201, 202)] == [1, 1, 0, 0]


def test_transactions_that_always_overlap_do_not_keep_it_from_swapping(ids, db, worker):
    ids.publish(max_pause="40ms", max_wait="30s")

    with OverlappingWriters(db, "ids"):
        report = worker.rebuild("ids")

    assert (report["monitor_tries"], report["pause_ms"]) == (1, 0)


def test_monitor_finds_the_keys_node_in_a_cluster(db, worker):
    with Cluster() as cluster:
        owner = cluster.owner("ids")
        worker.redis = cluster.other_than(owner).url
        ids = Ids(db, worker, owner.client, monitor=True).create().publish()

        rebuild_around_adds(worker, "ids", ids.add)

        assert ids.absent([101, 102]) == []


def test_monitor_finds_the_primary_and_database_behind_sentinel(db, worker):
    with SentinelGroup() as group, Redis(port=group.primary.port, db=3) as redis:
        worker.redis = group.config | {"url": "redis:///3"}
        ids = Ids(db, worker, redis, monitor=True).create().publish()

        rebuild_around_adds(worker, "ids", ids.add)

        assert ids.absent([101, 102]) == []


def test_two_monitors_on_one_server_keep_to_their_own_keys(ids, worker, redis):
    settings = SETTINGS | {"capture": "reread", "monitor": True}
    worker.configure({"ids": settings, "other": settings})
    for name in ("ids", "other"):
        worker.rebuild(name)
    other = worker.start_rebuild("other", stop_at=["swap", "monitoring"]).wait_stopped("swap")
    first = worker.frozen_at("monitoring", "ids")
    other.resume().wait_stopped("monitoring")
    ids.add(101)
    redis.setbit("other", 102, 1)

    for rebuild in (first, other):
        assert rebuild.finish().expect(0).report["monitor_tries"] == 1
    assert ids.absent([101, 102]) == [102]
    assert [redis.getbit("other", member) for member in (101, 102)] == [0, 1]


def test_each_run_says_whether_it_monitored(ids, worker):
    ids.configure(capture="reread")

    first, second = (worker.run("run", "--rebuild", "ids").expect(0) for _ in range(2))

    assert "replaced at once, with no monitor" in first.stderr
    assert "monitor" not in first.stdout + second.stderr
    assert re.search(r"monitor open [\d.]+ m?s for 1 try", second.stdout)


def test_turning_it_on_makes_no_filter_due(ids, worker):
    ids.publish(monitor=False)

    ids.configure(monitor=True)

    assert worker.tick()["outcome"] == "not_due"
