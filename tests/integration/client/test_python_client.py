"""What is particular to the Python clients. tests/clients has what every client must do."""

import pytest

from bloomswap import AddError, Answer
from support.cluster import Cluster
from support.python_client import MEMBERS, Asyncio, Blocking, create, filled


@pytest.fixture
def new_filter(kind, redis_server):
    client = kind.Redis.from_url(redis_server.url)
    return lambda key="users": kind.Filter(client, key)


def test_only_an_absent_member_is_not_in_a_filter(kind, redis_server, new_filter):
    assert "nobody" in new_filter()
    create(lambda _: redis_server)

    python = filled(kind, kind.Redis.from_url(redis_server.url))

    assert [member in python for member in ("user1", "nobody")] == [True, False]
    assert set(python.contains_many(iter(MEMBERS))) == {Answer.MAYBE}
    assert python.last_error is None


def test_failed_add_raises_with_its_reason(redis, new_filter):
    redis.set("users", "another string")

    with pytest.raises(AddError, match="not a native filter"):
        new_filter().add("bob")


def test_misuse_is_refused(kind, new_filter):
    with pytest.raises(TypeError, match="put it in a list"):
        new_filter().add_many("alice")
    other, remedy = {
        Blocking: (Asyncio, "use bloomswap.asyncio.Filter"),
        Asyncio: (Blocking, "use bloomswap.Filter"),
    }[type(kind)]
    with pytest.raises(TypeError, match=remedy):
        kind.Filter(other.Redis(), "users")


def test_cluster_client_that_reads_from_replicas_is_refused(kind):
    with Cluster() as cluster, pytest.raises(ValueError, match="primaries"):
        kind.Filter(kind.RedisCluster.from_url(cluster.url, read_from_replicas=True), "users")
