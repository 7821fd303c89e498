"""What each client sends, and how it takes the settings of the application's Redis client."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.clients import RefusedError, Target
from support.conformance import drivers, every_version, filled, works
from support.manual import fenced
from support.native import Answer, Status
from support.proxy import Proxy
from support.python_client import MEMBERS, create
from support.redis_server import RedisServer
from support.sample import names
from support.wait import wait_for

pytestmark = every_version


@pytest.fixture(autouse=True)
def empty_filter(redis_server):
    create(lambda _: redis_server)


def commands_served(redis):
    """Apart from those of the test itself."""
    stats = redis.info("commandstats")
    ours = ("cmdstat_info", "cmdstat_config", "cmdstat_client")
    return {name: each["calls"] for name, each in stats.items() if not name.startswith(ours)}


def test_single_lookup_is_one_round_trip(connect, redis_server, redis):
    with Proxy(redis_server.port) as proxy, ThreadPoolExecutor(1) as thread:
        handle = filled(connect(Target(f"redis://127.0.0.1:{proxy.port}")))
        redis.config_resetstat()
        assert handle.contains("nobody") == Answer.ABSENT
        whole = commands_served(redis)
        assert whole["cmdstat_bitfield_ro"] == 1
        redis.config_resetstat()

        proxy.hold_replies()
        lookup = thread.submit(handle.contains, "nobody")
        wait_for(lambda: commands_served(redis) == whole, "every command before any reply")
        assert not lookup.done()
        proxy.restore()

        assert lookup.result() == Answer.ABSENT
        assert commands_served(redis) == whole


def test_threads_that_share_a_filter_get_their_own_answers(handle):
    def work(first):
        mine, nobody = names(first, first + 19), f"nobody{first}"
        found = [(handle.add(member), handle.contains(member)) for member in mine]
        return set(found), handle.contains_many([nobody, *mine])

    with ThreadPoolExecutor(16) as threads:
        results = list(threads.map(work, range(0, 320, 20)))

    assert results == [({(Status.OK, Answer.MAYBE)}, [Answer.ABSENT, *[Answer.MAYBE] * 20])] * 16


def test_connection_that_redis_closed_is_opened_again(connect, redis):
    handle = filled(connect())

    redis.client_kill_filter(_type="normal", skipme=True)

    wait_for(lambda: works(handle), "the client to connect again")


def test_documented_acl_is_enough(connect, users, worker):
    rules = fenced("native-format.md", "", "~KEY").replace("KEY", "users").split()
    with RedisServer() as server:
        worker.redis = server.url
        users.publish(100, shards=2)
        server.client.execute_command("ACL SETUSER", "app", "on", ">secret", *rules)
        handle = connect(Target(f"redis://app:secret@127.0.0.1:{server.port}"))

        rebuild = worker.frozen_at("swap", "users")
        assert handle.add("late") == Status.OK, handle.error
        rebuild.resume().wait().expect(0)

        assert handle.answers([*MEMBERS, "late"]) == {Answer.MAYBE}


@drivers("c", "redis-py", "lettuce", "go-redis", "ioredis", "node-redis")
def test_server_without_hello_passes_for_a_primary(connect):
    with RedisServer({"rename-command": "HELLO "}) as server:
        create(lambda _: server)

        assert works(filled(connect(Target(server.url), option="resp2")))


@drivers("lettuce", "go-redis", "ioredis", "node-redis")
def test_older_protocol_changes_no_answer_and_still_shows_a_replica(connect):
    with RedisServer() as server, RedisServer() as primary:
        create(lambda _: server)
        handle = filled(connect(Target(server.url), option="resp2"))

        server.follow(primary)

        assert handle.contains("nobody") == Answer.UNAVAILABLE
        assert "replica" in handle.error


@drivers("go-redis", "node-redis", "node-redis-5")
def test_client_side_cache_is_not_used(connect, redis):
    handle = filled(connect(option="cache"))
    redis.config_resetstat()

    assert {handle.contains("nobody") for _ in range(5)} == {Answer.ABSENT}
    assert commands_served(redis)["cmdstat_bitfield_ro"] == 5


@drivers("ioredis", "ioredis-5")
def test_ioredis_may_pipeline_by_itself(connect):
    assert works(filled(connect(option="auto-pipelining")))


@drivers("node-redis")
def test_key_prefix_of_node_redis_does_not_apply(connect):
    assert works(filled(connect(option="key-prefix")))


@pytest.mark.parametrize(
    ("name", "option", "remedy"),
    [
        ("ioredis", "key-prefix", "pass a client without it"),
        ("node-redis", "pool", "pass a single client"),
        ("node-redis-5", "pool", "pass a single client"),
        ("go-redis", "ring", "pass a .redis.Client"),
    ],
)
def test_client_that_could_give_a_wrong_answer_is_refused(
    start_driver, redis_server, name, option, remedy
):
    with pytest.raises(RefusedError, match=remedy):
        start_driver(name).open(Target(redis_server.url), "users", option=option)
