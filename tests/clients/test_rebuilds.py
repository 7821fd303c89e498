"""No rebuild or resize makes a present member read as absent, through any client."""

import pytest

from support.conformance import Application
from support.native import Answer, Status
from support.sample import names
from support.traffic import Order, Traffic


def test_nothing_is_lost_under_writers_in_all_three_orders(db, worker, connect):
    db.execute("CREATE TABLE members AS SELECT generate_series(-1000, 0)::bigint AS id")
    settings = {"table": "members", "member": "id", "error_rate": 1e-6, "shards": 2}
    shared = Application(connect(key="members"))

    def rebuild(capacity):
        worker.configure({"members": settings | {"capacity": capacity, "grace": "100ms"}})
        return worker.rebuild("members")

    rebuild(20_000)
    with Traffic(db, lambda: shared, writers=2 * tuple(Order), grace=0.1) as traffic:
        reports = []
        for capacity in sorted(2 * [*range(30_000, 80_000, 10_000)]):
            traffic.wait_for_writes(10)
            reports.append(rebuild(capacity))
            traffic.sweep()

    assert traffic.tally.false_negatives == set()
    assert traffic.tally.unavailable == 0
    assert all(traffic.tally.written[order] for order in Order)
    assert len({report["bytes"] for report in reports}) == 5
    assert sum(report["caught_up"] for report in reports) > 0


@pytest.mark.parametrize("phase", ["scan", "swap"])
def test_adds_during_a_resize_survive_it(users, worker, handle, client, phase):
    users.publish(100, shards=2)
    users.configure(shards=2, capacity=50_000)

    rebuild = worker.frozen_at(phase, "users")
    assert handle.add(*names(101, 400)) == Status.OK  # only the journal has these
    rebuild.resume().wait().expect(0)
    assert handle.add("with the old header") == Status.OK

    members = ["with the old header", *names(1, 400)]
    assert client.holds(members)
    assert handle.answers(members) == {Answer.MAYBE}


def test_unfinished_filter_is_unavailable_but_keeps_adds(users, worker, handle):
    users.insert(1, 100)

    rebuild = worker.frozen_at("upload", "users")
    assert handle.add("alice") == Status.OK
    assert handle.answers(["alice", "nobody"]) == {Answer.UNAVAILABLE}
    assert "build" in handle.error
    rebuild.resume().wait().expect(0)

    assert handle.contains_many(["alice", "nobody"]) == [Answer.MAYBE, Answer.ABSENT]


@pytest.mark.parametrize(("before", "after"), [(4, 2), (2, 4), (4, 1)])
def test_client_follows_a_filter_that_was_rebuilt_with_other_shards(
    users, worker, redis, connect, before, after
):
    users.publish(100, shards=before)
    reader, *writers = (connect() for _ in range(9))
    assert all(each.answers(names(1, 30)) == {Answer.MAYBE} for each in [reader, *writers])

    redis.flushall()
    users.configure(shards=after, capacity=1_000)
    worker.rebuild("users")

    for writer, member in zip(writers, names(101, 108), strict=True):
        assert writer.add(member) == Status.OK
    assert reader.answers(names(1, 108)) == {Answer.MAYBE}
