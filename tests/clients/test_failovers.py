"""Each client takes its answers from the primary, wherever that goes."""

from urllib.parse import urlsplit

import pytest

from support.clients import OLDER, RefusedError, Target
from support.cluster import Cluster
from support.conformance import await_maybe, drivers, every_version, filled, works
from support.endpoint import Endpoint
from support.native import Answer, Client, Status
from support.proxy import Proxy
from support.python_client import MEMBERS, create
from support.sample import names
from support.sentinel import MASTER
from support.wait import wait_for

pytestmark = every_version


def add_at(url, member):
    with Client(url, "users") as client:
        assert client.add(member) == Status.OK


@pytest.fixture
def endpoint():
    with Endpoint() as endpoint:
        create(lambda _: endpoint.old)
        yield endpoint


def test_client_that_only_reads_leaves_a_demoted_primary(endpoint, connect):
    handle = filled(connect(Target(endpoint.url)))
    assert handle.contains("late") == Answer.ABSENT

    endpoint.move()
    add_at(endpoint.new.url, "late")

    await_maybe(handle, "late")
    assert works(handle)


def test_new_primary_does_not_vouch_for_a_reply_of_the_old_one(endpoint, connect):
    """Lettuce and ioredis send again, on a new connection, only the commands that had no reply."""
    with Proxy(urlsplit(endpoint.url).port) as proxy:
        handle = filled(connect(Target(f"redis://127.0.0.1:{proxy.port}")))
        endpoint.move()
        add_at(endpoint.new.url, "late")

        proxy.cut_after(rb":165\r\n(:[01]\r\n){2}")  # the end mark, and the member's two bits

        await_maybe(handle, "late")
        assert proxy.dropped_replies == 1


def test_replica_neither_answers_nor_takes_an_add(endpoint, connect):
    endpoint.move()
    endpoint.old.client.config_set("replica-read-only", "no")
    handle = connect(Target(endpoint.old.url))

    assert handle.contains("nobody") == Answer.UNAVAILABLE
    assert "replica" in handle.error
    assert handle.add("late") == Status.ERROR


@pytest.mark.parametrize("crash", [False, True], ids=["replaced", "crashed"])
def test_client_that_only_reads_follows_sentinel(group, connect, crash):
    handle = filled(connect(Target(group.sentinel.url, "sentinel"), timeout=0))
    group.replica.catch_up(group.primary)
    # Sentinel waits four of these periods before it demotes the old primary.
    group.sentinel.ask("DEBUG", "publish-period", 600_000)

    group.fail_over(crash)
    add_at(group.primary.url, "late")

    if crash:
        await_maybe(handle, "late")
    else:  # The old primary runs on, and no client can tell before Sentinel's word reaches it.
        wait_for(lambda: handle.contains("late") == Answer.MAYBE, "the client to move")
        assert group.replica.is_primary
    wait_for(lambda: works(handle), "all answers")


@drivers("ioredis")
def test_ioredis_that_would_not_hear_of_a_failover_is_refused(group, connect):
    with pytest.raises(RefusedError, match="failoverDetector"):
        connect(Target(group.sentinel.url, "sentinel"), option="no-failover-detector")


def test_adds_survive_a_resize_in_a_cluster(connect, cluster, users, worker):
    key = "a}b"  # so the journals' tags have to be searched for
    worker.redis = cluster.url
    users.publish(100, key=key, shards=8)
    assert all(node.client.keys(f"{key}*") for node in cluster.nodes)
    handle = connect(Target(cluster.url, "cluster"), key)
    users.configure(key=key, shards=8, capacity=10_000)

    rebuild = worker.frozen_at("swap", "users")
    assert handle.add(*names(101, 200)) == Status.OK
    rebuild.resume().wait().expect(0)

    assert handle.answers(names(1, 200)) == {Answer.MAYBE}
    assert handle.answers(names(201, 300)) == {Answer.ABSENT}


def test_flushed_cluster_is_unavailable_to_old_and_new_clients(connect, cluster):
    target = Target(cluster.url, "cluster")
    old = filled(connect(target))

    cluster.reset()

    for handle in (old, connect(target)):
        assert handle.add(*MEMBERS) == Status.NO_FILTER, handle.error
        assert handle.answers(MEMBERS) == {Answer.UNAVAILABLE}


def test_client_follows_a_slot_that_moves(connect, cluster):
    handle = filled(connect(Target(cluster.url, "cluster")))

    migration = cluster.begin_migration("users")
    try:
        migration.move("users")
        assert handle.add(*names(101, 150)) == Status.OK, handle.error
        assert works(handle), handle.error
    finally:
        migration.finish()

    assert handle.add(*names(151, 200)) == Status.OK
    assert handle.answers(names(1, 200)) == {Answer.MAYBE}


@pytest.fixture(scope="module")
def shared_replicated_cluster():
    with Cluster(replicas=True) as cluster:
        yield cluster


@pytest.fixture
def replicated(shared_replicated_cluster):
    cluster = shared_replicated_cluster
    cluster.reset()
    create(cluster.owner)
    return cluster


@pytest.mark.parametrize("crash", [False, True], ids=["replaced", "crashed"])
def test_client_follows_a_clusters_failover(replicated, connect, crash):
    handle = filled(connect(Target(replicated.url, "cluster"), timeout=0))
    primary = replicated.owner("users")
    replicated.replica_of[primary].catch_up(primary)

    replicated.fail_over(primary, crash)
    with Client(replicated.url, "users") as client:
        assert client.add_many(names(101, 150)) == Status.OK

    assert Answer.ABSENT not in handle.answers(names(1, 150))
    wait_for(lambda: handle.answers(names(1, 150)) == {Answer.MAYBE}, "the new primary's answers")


def check_only_primaries_are_asked(handle, replicas):
    for replica in replicas:
        replica.client.config_resetstat()

    filled(handle)

    for replica in replicas:
        served = replica.client.info("commandstats")
        assert served.keys().isdisjoint(["cmdstat_bitfield_ro", "cmdstat_getrange"])


@drivers("go-redis", "go-redis-9.7", "ioredis", "ioredis-5", "node-redis", "node-redis-5")
def test_cluster_client_that_reads_from_replicas_is_refused(replicated, connect):
    with pytest.raises(RefusedError, match="replica can miss"):
        connect(Target(replicated.url, "cluster"), option="replica-reads")


@drivers("lettuce", "lettuce-6")
def test_lettuce_asks_a_clusters_primaries_whatever_it_is_set_to_read(replicated, connect):
    handle = connect(Target(replicated.url, "cluster"), option="replica-reads")

    check_only_primaries_are_asked(handle, replicated.replica_of.values())


@drivers("lettuce", "go-redis", "ioredis", "node-redis", *OLDER)
def test_sentinels_replica_gives_no_answer(driver, group, connect):
    target = Target(group.sentinel.url, "sentinel")
    wait_for(lambda: group.sentinel.client.sentinel_slaves(MASTER), "Sentinel to find the replica")

    if driver.name.startswith("go-redis"):
        with pytest.raises(RefusedError, match="NewFailoverClient"):
            connect(target, option="replica-reads")
    elif driver.name.startswith("ioredis"):
        assert connect(target, option="replica-reads").answers(MEMBERS) == {Answer.UNAVAILABLE}
    else:
        check_only_primaries_are_asked(connect(target, option="replica-reads"), [group.replica])
