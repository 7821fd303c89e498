"""A primary that is demoted keeps its connections and answers reads, from data that grows stale."""

import pytest

from support.endpoint import Endpoint
from support.formats import BUILT_IN, Subject
from support.native import Client
from support.sample import names
from support.suites.demoted_primary import check_contains_follows_the_endpoint


@pytest.fixture
def endpoint(worker):
    with Endpoint() as endpoint:
        worker.redis = {"url": endpoint.url, "retry": "0s"}
        yield endpoint


@pytest.mark.parametrize("format_name", BUILT_IN)
def test_contains_follows_the_endpoint(endpoint, db, worker, format_name):
    subject = Subject(format_name, db, worker, endpoint.old.client)

    check_contains_follows_the_endpoint(endpoint, subject, worker)


def test_worker_writes_nothing_to_a_replica_that_takes_writes(endpoint, users, worker):
    users.publish(100)
    endpoint.move()
    endpoint.move_back()
    replica = endpoint.old.client
    replica.config_set("replica-read-only", "no")
    replica.config_resetstat()

    assert "it is a replica" in worker.rebuild("users", status=1)["error"]
    assert "cmdstat_eval" not in replica.info("commandstats")


def test_rebuild_leaves_a_demoted_primary_that_still_takes_writes(endpoint, users, worker):
    users.publish(100)
    users.insert(101, 110)
    endpoint.old.client.config_set("replica-read-only", "no")
    rebuild = worker.frozen_at("upload", "users")

    endpoint.move()

    rebuild.resume().wait().expect(0)
    with Client(endpoint.new.url, "users") as client:
        assert client.holds(names(1, 110))
