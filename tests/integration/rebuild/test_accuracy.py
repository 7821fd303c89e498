"""After a rebuild every row reads "maybe", and deleted rows only as often as the rate allows."""

import math

import pytest

from support.keys import transient_keys
from support.native import HEADER_BYTES, shard_keys
from support.sample import names


def most_false_positives(lookups, rate):
    """Four standard deviations above the mean."""
    return lookups * rate + 4 * math.sqrt(lookups * rate * (1 - rate))


@pytest.mark.parametrize(
    ("kept", "rate"), [(1, 0.01), (50, 1e-6), (2_000, 0.5), (20_000, 0.01), (50_000, 1e-4)]
)
def test_rebuild_keeps_every_row_and_forgets_the_deleted(users, worker, client, kept, rate):
    deleted = names(kept + 1, kept + 10_000)
    users.publish(kept + len(deleted), error_rate=rate)
    assert client.holds(deleted)

    users.delete(kept + 1, kept + len(deleted))
    users.configure(error_rate=rate, capacity=kept)
    report = worker.rebuild("users", "--allow", "shrink")

    assert (report["outcome"], report["rows"]) == ("rebuilt", kept)
    assert client.holds(names(1, kept))
    assert client.count_maybe(deleted) <= most_false_positives(len(deleted), rate)


@pytest.mark.parametrize("rate", [0.5, 0.03, 0.001, 1e-6])
def test_filter_in_redis_is_within_5_percent_of_the_optimum(users, redis, rate):
    capacity = 100_000
    report = users.publish(10, capacity=capacity, error_rate=rate)

    optimum = capacity * -math.log(rate) / math.log(2) ** 2 / 8
    assert optimum <= redis.strlen("users") - HEADER_BYTES <= 1.05 * optimum
    assert report["bytes"] == redis.strlen("users")


def test_filter_grows_with_the_set_under_a_running_client(users, worker, client):
    small = users.publish(100, error_rate=0.01)
    assert client.holds(names(1, 100))

    users.insert(101, 40_000)
    large = worker.rebuild("users")

    assert small["capacity"] < 40_000 <= large["capacity"]
    assert client.holds(names(1, 40_000))
    assert client.count_maybe(names(50_001, 60_000)) <= most_false_positives(10_000, 0.01)


def test_headroom_leaves_room_for_members_to_come(users, worker):
    users.publish(10_000, headroom="100%")

    assert worker.rebuild("users")["capacity"] == pytest.approx(20_000, rel=0.1)


def test_shards_share_the_members_between_them(users, worker, client, redis):
    report = users.publish(8_000, shards=4)

    fills = [redis.bitcount(key) for key in shard_keys("users", 4)]
    assert report["shards"] == 4
    assert min(fills) > 0.8 * max(fills)
    assert client.holds(names(1, 8_000))

    users.delete(1, 1_000)
    worker.rebuild("users")
    assert client.holds(names(1_001, 8_000))
    assert client.count_maybe(names(1, 1_000)) == 0


def test_number_of_shards_outlasts_growth(users, worker, client):
    assert users.publish(1_000)["shards"] == 1

    users.configure(capacity=2_000_000)
    report = worker.rebuild("users")

    assert report["bytes"] > 8 << 20
    assert report["shards"] == 1
    assert client.holds(names(1, 1_000))


def test_rebuild_leaves_only_the_filter_and_its_state_and_neither_expires(users, worker, redis):
    users.publish(100, shards=2)
    worker.rebuild("users")

    assert transient_keys(redis) == []
    assert {key: redis.ttl(key) for key in redis.scan_iter()} == {
        b"users": -1,
        b"users:shard:1": -1,
        b"bloomswap:{users}:users:state": -1,
    }
