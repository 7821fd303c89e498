"""Filters share connections, pipelines and their wait for `grace`."""

import json
import resource
import signal
from datetime import datetime
from pathlib import Path

import pytest

from support.cluster import Cluster
from support.keys import helper_keys, transient_keys
from support.native import Client, Status
from support.proxy import Proxy
from support.sample import SETTINGS, names
from support.wait import wait_for

YEARLY = SETTINGS | {"schedule": "@yearly"}
PATIENT = YEARLY | {"grace": "1s"}


@pytest.fixture(autouse=True)
def ten_users(users):
    users.insert(1, 10)


def many(count, settings):
    return {f"f{n}": settings for n in range(count)}


def outcomes(result):
    return [report["outcome"] for report in result.reports.values()]


def phase_times(process, phase):
    """When each filter last entered it."""
    lines = map(json.loads, process.stderr.splitlines())
    return {
        line["filter"]: datetime.fromisoformat(line["time"]).timestamp()
        for line in lines
        if line["message"] == f"phase {phase}"
    }


@pytest.mark.parametrize("count", [40, pytest.param(1500, marks=pytest.mark.slow)])
def test_many_filters_are_built_on_few_files_and_connections(worker, redis, count):
    worker.configure(many(count, {}), defaults=YEARLY)
    redis.config_resetstat()

    process = worker.start("--json", "run")
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (64, 64))

    assert outcomes(process.wait(300).expect(0)) == ["rebuilt"] * count
    assert redis.info("stats")["total_connections_received"] <= 32
    assert transient_keys(redis) == []


@pytest.mark.parametrize("command", ["run", "status"])
def test_idle_filters_are_read_in_a_few_pipelines(worker, redis, redis_server, command):
    filters = many(300, SETTINGS | {"recheck": "1h"})
    worker.configure(filters)
    worker.run().expect(0)
    redis.config_resetstat()

    result = worker.run("--json", command)

    stats = redis.info("all")
    assert list(result.reports) == list(filters)
    assert stats["total_connections_received"] == 1
    assert stats["total_reads_processed"] < 100
    assert stats["cmdstat_info"]["calls"] <= 3
    assert stats["total_commands_processed"] < 10 * len(filters)


def test_idle_daemon_has_one_thread_and_no_postgres_connection(db, worker):
    worker.configure(many(20, YEARLY))
    daemon = worker.start("--json", "--daemon")
    wait_for(lambda: daemon.stdout.count("not_due") == 20, "every filter to be built")

    # A daemon's logs have a thread of their own.
    wait_for(lambda: len(list(Path(f"/proc/{daemon.pid}/task").iterdir())) <= 2, "threads to end")
    ours = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'bloomswap'"
    wait_for(lambda: db.value(ours) == 0, "the connections to close")


def test_each_filter_of_a_cluster_is_judged_by_its_own_node(worker):
    with Cluster() as cluster:
        worker.redis = {"url": cluster.url, "retry": "0s"}
        filters = many(12, YEARLY)
        worker.configure(filters)
        worker.run().expect(0)
        assert outcomes(worker.run("--json").expect(0)) == ["not_due"] * 12

        dead = cluster.other_than(cluster.nodes[0])
        for node in cluster.nodes:
            node.client.config_set("cluster-require-full-coverage", "no")
        expected = {name: cluster.owner(name) is dead for name in filters}
        dead.stop()

        reports = worker.run("--json", "status").expect(1).reports
        assert {name: each["health"] != "ok" for name, each in reports.items()} == expected


@pytest.mark.parametrize("count", [1, 300])
def test_redis_that_is_down_is_tried_as_often_for_any_number_of_filters(
    worker, redis, redis_server, count
):
    with Proxy(redis_server.port) as proxy:
        proxy.cut(refuse=True)
        worker.redis = {"url": f"redis://127.0.0.1:{proxy.port}", "retry": "0s"}
        worker.configure(many(count, YEARLY))
        redis.config_resetstat()

        assert outcomes(worker.run("--json").expect(1)) == ["failed"] * count
        assert redis.info("stats")["total_connections_received"] == 2


def test_silent_redis_holds_up_only_its_own_filters(worker, redis_server):
    with Proxy(redis_server.port) as proxy:
        proxy.silence()
        silent = {"redis": {"url": f"redis://127.0.0.1:{proxy.port}", "timeout": "1h"}}
        worker.configure(many(20, YEARLY | silent) | {"users": YEARLY})

        daemon = worker.start("--json", "--daemon")

        daemon.wait_for_outcome("users", "rebuilt")
        daemon.send(signal.SIGTERM)
        assert "exiting now" not in daemon.wait().expect(0).stderr


def test_filters_that_start_together_share_their_grace(worker):
    worker.configure(many(4, YEARLY | {"grace": "2s"}), concurrency=1)

    result = worker.run("--json", "--verbose").expect(0)

    flagged, scanned = phase_times(result, "capture"), phase_times(result, "scan")
    assert flagged["f1"] < scanned["f0"]
    assert all(scanned[name] - flagged[name] >= 1.99 for name in flagged)


@pytest.mark.parametrize("without", [[], ["rows_before_scan"]], ids=["waits", "without"])
def test_parked_rebuild_loses_no_add_from_before_or_meanwhile(db, worker, redis_server, without):
    worker.configure(many(2, PATIENT), concurrency=1)
    worker.run().expect(0)
    with Client(redis_server.url, "f0") as client:
        writer = db.begin("INSERT INTO users VALUES (0, 'early')")
        assert client.add("early") == Status.OK
        rebuild = worker.start(
            "--json", "-v", "--rebuild-all", stop_at=["waiting"], without=without
        )
        if without:
            rebuild.wait()
        else:
            rebuild.wait_stopped("waiting")
        assert client.add("meanwhile") == Status.OK
        writer.commit()

        assert "waiting for `grace`" in rebuild.finish().expect(0).stderr
        assert client.holds(["meanwhile"])
        assert client.holds(["early"]) == (not without)


def test_parked_rebuild_gives_its_lease_back_to_wait_for_a_long_one(users, db, worker, redis):
    gate = users.block_scan_at(1)
    settings = PATIENT | {"lease": "4s", "capacity": 1000}
    worker.configure(
        {"long": settings | {"member": "gated(id, name)", "grace": "0.5s"}, "users": settings},
        concurrency=1,
    )
    process = worker.start("--json", "--verbose")

    wait_for(lambda: "it will start again" in process.stderr, "it to give way")
    wait_for(lambda: not redis.keys("*users*"), "its keys to go")
    gate.close()

    assert outcomes(process.wait().expect(0)) == ["rebuilt", "rebuilt"]
    assert worker.contains("users", names(1, 10)) == ["maybe"] * 10


def test_signal_undoes_the_parked_rebuilds(worker, redis):
    worker.configure(many(5, YEARLY | {"grace": "30s"}), concurrency=1)
    process = worker.start("--json")
    wait_for(lambda: len(helper_keys(redis, "journal")) == 5, "all to be parked")

    process.send(signal.SIGTERM)

    assert outcomes(process.wait().expect(1)) == ["failed"] * 5
    assert redis.keys() == []


def test_parked_rebuilds_finish_across_a_reload(worker, redis):
    filters = many(3, PATIENT)
    worker.configure(filters, concurrency=1)
    daemon = worker.start("--json", "--daemon")
    wait_for(lambda: helper_keys(redis, "journal"), "one to be parked")

    daemon.send(signal.SIGHUP)

    for name in filters:
        daemon.wait_for_outcome(name, "not_due")
        assert [each for each in daemon.outcomes(name) if each != "busy"] == ["rebuilt", "not_due"]
