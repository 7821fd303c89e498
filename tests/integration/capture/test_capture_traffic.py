"""The captures that see rows, under an application that never stops writing."""

import pytest

from support.ids import BY_COLUMN, COLUMNS, BitmapApplication, Ids
from support.native import NativeApplication
from support.pgbouncer import PgBouncer
from support.traffic import Order, Traffic

FIRST_TWO_ORDERS = 4 * (Order.ADD_AFTER_COMMIT, Order.ADD_BEFORE_COMMIT)
GRACE_MS = 100
CAPTURES = {
    "journal": {"capture": "journal", "format": "native", "capacity": 10_000, "error_rate": 1e-9},
    "trigger": {"capture": "trigger"},
    "column": {"capture": BY_COLUMN},
    "reread": {"capture": "reread"},
    "monitor": {"capture": "trigger", "monitor": True},
}


@pytest.fixture
def ids(db, worker, redis):
    schema = f"CREATE TABLE ids ({COLUMNS}); CREATE INDEX ON ids (at)"
    return Ids(db, worker, redis, max_pause="10s").create(schema)


@pytest.fixture
def traffic(db, redis_server):
    def traffic(application=BitmapApplication, **options):
        return Traffic(
            db,
            lambda: application(redis_server.url, "ids"),
            insert="INSERT INTO ids VALUES (%s)",
            first_member=11,
            **options,
        )

    return traffic


def rebuild_under(traffic, worker, rebuilds, writes, **options):
    """Spreads the rebuilds over the writes, and stops at the first false negative."""
    reports = []
    with traffic:
        while len(reports) < rebuilds and not traffic.tally.false_negatives:
            due = writes * (len(reports) + 1) // rebuilds
            traffic.wait_for_writes(max(due - len(traffic.members), 1))
            reports.append(worker.rebuild("ids", **options))
            traffic.sweep()
    tally = traffic.tally
    caught_up = sum(report["caught_up"] for report in reports)
    print(f"{len(reports)} rebuilds, {len(traffic.members)} writes, {tally.lookups} lookups,")
    print(f"{caught_up} caught up, {len(tally.false_negatives)} false negatives")
    return reports


@pytest.mark.parametrize(
    ("rebuilds", "writes"), [(10, 1000), pytest.param(200, 100_000, marks=pytest.mark.slow)]
)
def test_trigger_gives_no_false_negative_in_the_first_two_orders(
    ids, worker, traffic, rebuilds, writes
):
    ids.publish()
    application = traffic(writers=FIRST_TWO_ORDERS, pause=0.001)

    reports = rebuild_under(application, worker, rebuilds, writes)

    assert application.tally.false_negatives == set()
    assert len(reports) == rebuilds
    assert len(application.members) >= writes
    assert application.tally.lookups >= writes
    assert sum(report["caught_up"] for report in reports) > 0
    assert all(report["pause_ms"] > 0 for report in reports)


def test_the_same_traffic_sees_false_negatives_without_the_fence(ids, worker, traffic):
    ids.publish()
    application = traffic(writers=FIRST_TWO_ORDERS, pause=0.001)

    rebuild_under(application, worker, 200, 4000, without=["fence"])

    assert application.tally.false_negatives


def test_trigger_gives_no_false_negative_behind_pgbouncer(ids, db, worker, traffic):
    role = db.server.create_role()
    db.execute(f"GRANT INSERT ON ids TO {role}")

    with PgBouncer(db.server, {"default_pool_size": "2"}, users=(role,)) as bouncer:
        worker.postgres = bouncer.url(db.name)
        ids.publish()
        writers = bouncer.url(db.name, role)
        application = traffic(writers=FIRST_TWO_ORDERS, pause=0.001, url=writers)

        reports = rebuild_under(application, worker, 5, 300)

        assert application.tally.false_negatives == set()
        assert sum(report["caught_up"] for report in reports) > 0
        assert ids.control_pids() == []


@pytest.mark.needs_redis
@pytest.mark.parametrize("capture", CAPTURES)
def test_nothing_is_missing_through_a_pool_that_the_writers_share(
    ids, db, worker, traffic, capture
):
    with PgBouncer(db.server, {"default_pool_size": "6"}) as bouncer:
        worker.postgres = bouncer.url(db.name)
        ids.publish(grace=f"{GRACE_MS}ms", **CAPTURES[capture])
        application = traffic(
            NativeApplication if capture == "journal" else BitmapApplication,
            writers=2 * tuple(Order),
            # The other captures promise this order's members only once the swap has settled.
            readers=2 if capture in ("journal", "monitor") else 0,
            grace=GRACE_MS / 1000,
            url=worker.postgres,
        )

        rebuild_under(application, worker, 5, 300)

    assert application.tally.false_negatives == set()
    assert all(application.tally.written[order] > 0 for order in Order)


@pytest.mark.parametrize("capture", ["trigger", BY_COLUMN], ids=["trigger", "column"])
def test_nothing_is_missing_at_exit_in_any_order(ids, worker, traffic, capture):
    ids.publish(capture=capture, grace=f"{GRACE_MS}ms")
    application = traffic(writers=2 * tuple(Order), readers=0, grace=GRACE_MS / 1000)

    reports = rebuild_under(application, worker, 5, 300)

    assert application.tally.false_negatives == set()
    assert all(application.tally.written[order] > 0 for order in Order)
    assert sum(report["caught_up"] for report in reports) > 0


@pytest.mark.parametrize("capture", ["trigger", BY_COLUMN], ids=["trigger", "column"])
def test_the_third_order_loses_members_without_settling(ids, worker, traffic, capture):
    ids.publish(capture=capture, grace=f"{GRACE_MS}ms")
    application = traffic(writers=6 * [Order.ADD_BEFORE_INSERT], readers=0, grace=GRACE_MS / 1000)

    rebuild_under(application, worker, 100, 1000, without=["settle"])

    assert application.tally.false_negatives


@pytest.mark.parametrize("rebuilds", [5, pytest.param(100, marks=pytest.mark.slow)])
def test_reread_of_a_view_by_a_read_only_role_leaves_nothing_missing(
    ids, db, worker, traffic, rebuilds
):
    role = db.server.create_role()
    db.execute(f"CREATE VIEW members AS SELECT id FROM ids; GRANT SELECT ON members TO {role}")
    db.execute(f"ALTER ROLE {role} SET default_transaction_read_only = on")
    worker.postgres = db.url_as(role)
    ids.publish(table="members", where=None, capture="reread", grace=f"{GRACE_MS}ms")
    application = traffic(writers=2 * tuple(Order), readers=0, grace=GRACE_MS / 1000)

    reports = rebuild_under(application, worker, rebuilds, 60 * rebuilds)

    assert application.tally.false_negatives == set()
    assert len(reports) == rebuilds
    assert all(application.tally.written[order] > 0 for order in Order)


def test_the_same_traffic_loses_members_without_reading_again(ids, worker, traffic):
    ids.publish(capture="reread")
    application = traffic(writers=2 * tuple(Order), readers=0)

    rebuild_under(application, worker, 100, 1000, without=["reread"])

    assert application.tally.false_negatives
