"""The ACL in docs/production.md is enough, and grants no command that goes unused."""

import re

import pytest

from support.cluster import Cluster
from support.formats import BUILT_IN, Subject
from support.redis_server import RedisServer
from support.sentinel import MASTER, SentinelGroup
from support.worker import ROOT

# Redis asks no permission for the first two. The test itself sends the last.
UNLISTED = {"auth", "hello", "config|resetstat"}


def documented_rules(*rows):
    """The rules in those rows of the table whose first cell holds one of `rows`."""
    section = (ROOT / "docs/production.md").read_text().split("## The least ACL")[1]
    table = dict(re.findall(r"^\| (.+?) \| `([~+].+)` \|$", section, re.MULTILINE))
    rules = []
    for row in rows:
        (found,) = (text for label, text in table.items() if row in label)
        rules += found.replace("KEY", "users").replace("\\|", "|").split()
    return rules


def rules_for(format_name, capture, *more):
    captures = [f"capture: {capture}"] if capture != "none" else []
    return documented_rules("every filter", f"`{format_name}`", *captures, *more)


def grant(server, rules):
    server.client.execute_command("ACL SETUSER", "worker", "reset", "on", ">secret", *rules)


def denied(server):
    return {entry["object"] for entry in server.client.acl_log()}


def as_worker(url):
    return url.replace("//", "//worker:secret@")


def use_every_command(subject, worker, capture, **settings):
    """A first build, a takeover, adds and inserts during a rebuild, and the other commands."""
    settings |= {"capture": capture, "max_pause": "10s"}
    subject.configure(**settings)
    if capture == "trigger":
        worker.run("install").expect(0)
    worker.run("check").expect(0)
    # `check` tries commands on purpose, which is no proof that a rebuild needs them.
    subject.redis.acl_log_reset()
    subject.redis.config_resetstat()
    subject.publish(100, **settings)

    points = ["scan", "catch_up", "swap"]
    rebuild = worker.start_rebuild("users", stop_at=points)
    for number, point in enumerate(points, 101):
        rebuild.wait_stopped(point)
        subject.insert(number, number)
        worker.add("users", subject.members(number, number))
        worker.rebuild("users", status=4)
        rebuild.resume()
    assert "warning" not in rebuild.wait().expect(0).stderr

    worker.rebuild("users", "--dry-run")
    worker.run("status").expect(0)
    worker.run("verify", "users").expect(0)
    worker.run("explain", "users", *subject.members(1, 1)).expect(0)
    assert subject.answers(1, 103) == {"maybe"}


@pytest.mark.parametrize(
    ("format_name", "capture"), [("native", "journal"), *((name, "trigger") for name in BUILT_IN)]
)
def test_documented_acl_is_enough_and_all_of_it_is_used(db, worker, format_name, capture):
    rules = rules_for(format_name, capture)
    with RedisServer() as server:
        grant(server, rules)
        worker.redis = as_worker(server.url)

        use_every_command(Subject(format_name, db, worker, server.client), worker, capture)

        used = {name.removeprefix("cmdstat_") for name in server.client.info("commandstats")}
        assert denied(server) == set()
    assert used - UNLISTED == {rule[1:] for rule in rules if rule.startswith("+")}


def test_documented_acl_is_enough_for_the_monitor(db, worker):
    extra = documented_rules("monitor: true")
    with RedisServer() as server:
        grant(server, rules_for("bitmap", "none") + extra)
        worker.redis = as_worker(server.url)

        subject = Subject("bitmap", db, worker, server.client)
        use_every_command(subject, worker, "trigger", monitor=True)

        used = {name.removeprefix("cmdstat_") for name in server.client.info("commandstats")}
        assert denied(server) == set()
    assert used >= {rule[1:] for rule in extra if rule.startswith("+")}


def test_documented_acl_is_enough_on_a_cluster(db, worker):
    with Cluster() as cluster:
        for node in cluster.nodes:
            grant(node, rules_for("native", "journal", "a cluster"))
        worker.redis = as_worker(cluster.url)
        subject = Subject("native", db, worker, cluster.owner("users").client)

        use_every_command(subject, worker, "journal", shards=6)

        cluster.begin_migration("users").move("users")
        assert subject.answers(1, 103) == {"maybe"}


def test_documented_acl_is_enough_behind_sentinel(db, worker):
    with SentinelGroup() as group:
        grant(group.primary, rules_for("native", "journal", "with replicas", "a database"))
        grant(group.sentinel, documented_rules("on a Sentinel"))
        sentinel = {"master": MASTER, "urls": [as_worker(group.sentinel.url)]}
        worker.redis = {"url": as_worker("redis:///1"), "sentinel": sentinel}

        use_every_command(Subject("native", db, worker, group.primary.client), worker, "journal")

        for server in (group.primary, group.sentinel):
            assert denied(server) == set()
