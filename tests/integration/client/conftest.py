"""The Python tests run on both of its clients, and on each kind of deployment."""

from collections.abc import Iterator

import pytest

from support import sentinel
from support.cluster import Cluster
from support.python_client import Asyncio, Blocking, create
from support.python_servers import SetUp, master_for


@pytest.fixture(params=[Blocking, Asyncio])
def kind(request: pytest.FixtureRequest) -> Iterator[Blocking | Asyncio]:
    with request.param() as kind:
        yield kind


@pytest.fixture
def network(kind, monkeypatch):
    network = kind.Network(monkeypatch)
    yield network
    network.thaw()


@pytest.fixture(scope="module")
def shared_cluster():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.reset()
    create(shared_cluster.owner)
    return shared_cluster


@pytest.fixture
def single(kind, redis_server):
    create(lambda _: redis_server)
    return SetUp(
        [redis_server], lambda **o: kind.Redis(host="127.0.0.1", port=redis_server.port, **o)
    )


@pytest.fixture
def watched(kind, single):
    (primary,) = single.servers
    with sentinel.Sentinel(primary) as a, sentinel.Sentinel(primary) as b:
        yield SetUp([primary, a, b], lambda **o: master_for(kind, [a, b], **o))


@pytest.fixture
def clustered(kind, cluster):
    return SetUp(
        cluster.nodes, lambda **o: kind.RedisCluster("127.0.0.1", cluster.nodes[0].port, **o)
    )


@pytest.fixture(params=["single", "watched", "clustered"])
def each(request, kind):
    return request.getfixturevalue(request.param)
