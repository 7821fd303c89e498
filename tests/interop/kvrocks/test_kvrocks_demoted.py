"""Format redisbloom when its primary is demoted."""

from support.endpoint import Endpoint
from support.formats import Subject
from support.kvrocks import Kvrocks
from support.suites.demoted_primary import check_contains_follows_the_endpoint


def test_contains_follows_the_endpoint(db, worker):
    with Endpoint(Kvrocks) as endpoint:
        worker.redis = {"url": endpoint.url, "retry": "0s"}
        subject = Subject("redisbloom", db, worker, endpoint.old.client)

        check_contains_follows_the_endpoint(endpoint, subject, worker)
