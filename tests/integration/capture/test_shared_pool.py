"""A pooler gives a worker's backends to the application, and names say nothing of who is who."""

from contextlib import closing

import psycopg2
import pytest

from support.ids import CAPTURES, SETTINGS, Ids
from support.pgbouncer import PgBouncer


@pytest.mark.parametrize("capture", CAPTURES)
def test_application_on_a_workers_old_backend_is_waited_for(db, worker, redis, capture):
    with PgBouncer(db.server, {"default_pool_size": "4"}) as bouncer:
        worker.postgres = bouncer.url(db.name)
        Ids(db, worker, redis, **CAPTURES[capture]).create().publish()

        with closing(psycopg2.connect(worker.postgres)) as orm:
            cursor = orm.cursor()
            cursor.execute("SHOW application_name")
            assert cursor.fetchone() == ("bloomswap",)
            worker.add("ids", ["100"])

            rebuild = worker.start_rebuild("ids", stop_at=["waiting_for_reader", "swapped"])
            rebuild.wait_stopped("waiting_for_reader")
            cursor.execute("INSERT INTO ids VALUES (100)")
            orm.commit()

        rebuild.finish().expect(0)
    assert worker.contains("ids", ["100"]) == ["maybe"]


def test_workers_under_the_applications_name_do_not_wait_for_each_other(db, worker, redis):
    Ids(db, worker, redis).create()
    worker.postgres = f"{db.url}?application_name=shop"
    worker.configure({"one": SETTINGS, "two": SETTINGS})
    worker.run("install").expect(0)
    other = worker.frozen_at("upload", "one")

    # It would freeze, were it to wait for a transaction.
    worker.rebuild("two", stop_at=["waiting_for_reader", "waiting"])

    other.finish().expect(0)


@pytest.mark.parametrize("size", [2, 4])
def test_trigger_filters_that_fall_due_together_queue_in_a_small_pool(db, worker, redis, size):
    Ids(db, worker, redis).create()
    names = [f"f{number}" for number in range(4)]
    with PgBouncer(db.server, {"default_pool_size": str(size)}) as bouncer:
        worker.postgres = bouncer.url(db.name)
        worker.configure(dict.fromkeys(names, SETTINGS | {"grace": "300ms"}))
        worker.run("install").expect(0)

        # Each is a worker of its own, which knows nothing of the others.
        rebuilds = [worker.start_rebuild(name) for name in names]

        assert [rebuild.wait().expect(0).report["rows"] for rebuild in rebuilds] == [10] * 4
