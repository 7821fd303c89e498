"""Servers and services with rules of their own, or an INFO that tells less."""

import re

import pytest
from redis import Redis

from bloomswap import Filter
from support.formats import BUILT_IN, Subject
from support.keys import transient_keys
from support.redis_server import RedisServer
from support.sample import names
from support.strict_proxy import StrictProxy, error, hiding, refusing
from support.worker import ROOT

CALL = re.compile(rb"redis\.p?call\(")
LITERAL_CALL = re.compile(rb"redis\.p?call\(('TIME'\)|'[A-Z.]+', KEYS\[\d\](?!, KEYS\[\D))")


def is_literal(script):
    return len(CALL.findall(script)) == len(LITERAL_CALL.findall(script))


def like_alibaba_and_serverless(command, forward):
    if len(command) > 3_999:
        return error("ERR too many arguments")
    if command[0] == b"EVAL" and (command[2] == b"0" or not is_literal(command[1])):
        return error("ERR bad lua script for redis cluster")
    return forward()


def test_every_script_names_its_commands_and_keys_literally():
    scripts = [*ROOT.glob("worker/store/lua/*.lua"), *ROOT.glob("lib/*/**/*.lua")]

    assert len(scripts) > 30
    # Only `monitor` sends that one, and no such service has MONITOR.
    assert [path.name for path in scripts if not is_literal(path.read_bytes())] == ["tally.lua"]


@pytest.mark.parametrize("format_name", BUILT_IN)
def test_filter_works_behind_a_strict_proxy(db, worker, redis_server, format_name):
    with StrictProxy(redis_server.port, like_alibaba_and_serverless) as proxy:
        worker.redis = proxy.url
        subject = Subject(format_name, db, worker, redis_server.client)
        settings = subject.sized(1_000, 1e-15)  # 50 hashes
        settings["capture"] = "journal" if format_name == "native" else "reread"
        subject.publish(100, **settings)
        worker.run("check").expect(0)
        rebuild = worker.frozen_at("catch_up", "users")
        subject.insert(101, 400)
        worker.add("users", subject.members(101, 400))

        rebuild.resume().wait().expect(0)
        assert subject.answers(1, 400) == {"maybe"}


def test_python_client_works_behind_a_strict_proxy(users, redis_server, client):
    users.publish(10, error_rate=1e-15)
    with StrictProxy(redis_server.port, like_alibaba_and_serverless) as proxy:
        Filter(Redis.from_url(proxy.url), "users").add_many(names(11, 400))

    assert client.holds(names(1, 400))


def test_server_without_scripts_is_named(users, worker, redis_server):
    off = refusing("EVAL", "ERR This instance has Lua scripting support disabled")
    with StrictProxy(redis_server.port, off) as proxy:
        users.configure(redis=proxy.url)

        for command in (["check"], ["run", "--rebuild", "users"]):
            assert "turn on the server's Lua scripts" in worker.run(*command).expect(1).stderr


def test_string_over_the_servers_limit_is_refused_before_the_scan(users, worker):
    with RedisServer({"proto-max-bulk-len": "2mb"}) as server:
        worker.redis = server.url
        users.insert(1, 10)
        users.configure(capacity=2_000_000, error_rate=0.01, shards=1, where="1 / (id - 5) < 9")

        for command in (["check"], ["run", "--rebuild", "users"]):
            assert "proto-max-bulk-len" in worker.run(*command).expect(1).stderr

        users.configure(capacity=2_000_000, error_rate=0.01, shards=2)
        worker.rebuild("users")


def test_command_that_a_script_may_not_run_is_named_by_the_run(users, worker):
    with RedisServer() as server:
        server.client.execute_command("ACL SETUSER default -rename")
        users.configure(redis=server.url)

        report = worker.rebuild("users", status=1)

    assert report["error"].startswith("RENAME failed in a script")
    assert "ACL SETUSER" in report["remedy"]


@pytest.fixture
def restarting(db, worker):
    """A Redis of its own, behind a proxy, and a way to restart it without its last add."""
    with RedisServer() as server, StrictProxy(server.port, hiding("nothing")) as proxy:
        worker.redis = proxy.url
        subject = Subject("bitmap", db, worker, server.client)

        def lose_an_add():
            server.client.save()
            subject.insert(101, 101)
            worker.add("users", ["101"])
            server.restart()
            assert subject.answers(101, 101) == {"absent"}

        yield subject, proxy, lose_an_add


def test_restart_is_noticed_without_a_run_id(restarting, worker):
    subject, proxy, lose_an_add = restarting
    proxy.rule = hiding("run_id", "master_replid2", "server_time_usec", process_id="1")
    subject.publish(100)
    assert worker.tick()["outcome"] == "not_due"

    lose_an_add()

    assert worker.tick()["reason"] == "Redis restarted or failed over"
    assert subject.answers(1, 101) == {"maybe"}


def test_state_that_knows_no_boot_makes_no_filter_due(restarting, worker):
    subject, proxy, _ = restarting
    proxy.rule = hiding("run_id")
    subject.publish(100)
    assert subject.redis.hdel("bloomswap:{users}:users:state", "boots") == 1

    assert worker.tick()["outcome"] == "not_due"


def test_server_that_shows_no_restart_gets_a_warning(restarting, worker):
    subject, proxy, _ = restarting
    proxy.rule = hiding("run_id", "master_replid", "server_time_usec")
    subject.configure()

    for command in (["check"], ["run", "--rebuild", "users"]):
        assert "does not show when this Redis restarts" in worker.run(*command).expect(0).stderr


def test_hidden_maxmemory_is_taken_for_a_full_server(users, worker):
    with RedisServer() as server, StrictProxy(server.port, hiding("maxmemory")) as proxy:
        redis = server.client
        for number in range(1_000):
            redis.set(f"session{number}", bytes(4_000), ex=1_000)
        redis.config_set("maxmemory-policy", "volatile-lru")
        redis.config_set("maxmemory", redis.info("memory")["used_memory"] + 2_000_000)
        worker.redis = proxy.url
        users.insert(1, 10)
        users.configure(capacity=8_000_000, error_rate=0.01)

        result = worker.run("--json", "run", "--rebuild", "users")

        assert redis.info("stats")["evicted_keys"] == 0
        assert result.expect(3).report["guard"] == "memory"
        assert "does not show its maxmemory" in worker.run("check").expect(3).stderr
        assert transient_keys(redis) == []
        users.configure(allow="memory")
        worker.rebuild("users")
