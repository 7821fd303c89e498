"""A Redisson application whose members lie in sixteen tables on two servers."""

import pytest

from support.adoption import init, urls
from support.shards import GRACE_MS, PATTERN, create_shards, loses_nothing, sharded_traffic
from support.traffic import Order

ROWS = 3_200
SIZE = {"capacity": 200_000, "error_rate": 1e-4}


@pytest.fixture
def application(java, db, other_db, redis_server):
    create_shards([db, other_db], ROWS)
    application = java.redisson(redis_server.port, "links", "Long", **SIZE)
    application.add(*range(1, ROWS + 1))
    return application


def test_no_false_negative_in_100_rebuilds(application, db, other_db, worker):
    links = {"table": PATTERN, "member": "id", "format": "redisson", "codec": "kryo5"}
    links |= {"capture": "reread", "monitor": True, "grace": f"{GRACE_MS}ms"}
    worker.configure({"links": links | {"sources": [{}, {"postgres": other_db.url}]}})

    loses_nothing([db, other_db], worker, lambda: application, rebuilds=100)


def test_init_and_run_adopt_it_under_traffic_that_adds_first(application, db, other_db, worker):
    db.execute("DELETE FROM t_link_0 WHERE id = 16")
    env = urls(worker) | {"DATABASE_URL_2": other_db.url}
    options = {"writers": 2 * [Order.ADD_BEFORE_INSERT], "pause": 0.02, "grace": 1}

    with sharded_traffic([db, other_db], lambda: application, **options) as traffics:
        init(worker, "--postgres", db.url, "--postgres", other_db.url)
        assert worker.tick(env=env)["outcome"] == "rebuilt"
        for traffic in traffics:
            traffic.wait_for_writes(10)

    assert [traffic.tally.false_negatives for traffic in traffics] == [set(), set()]
    assert application.contains(range(1, ROWS + 1)) == [n != 16 for n in range(1, ROWS + 1)]
