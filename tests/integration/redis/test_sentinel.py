"""Redis behind Sentinel."""

import pytest

from support.native import Client, Status
from support.sample import names
from support.sentinel import MASTER, SentinelGroup
from support.server import reserve_port
from support.wait import wait_for

PASSWORD = "sentinel-secret"


@pytest.fixture
def group(worker):
    with SentinelGroup() as group:
        worker.redis = group.config
        yield group


def client_of(group):
    return Client("redis://", "users", **group.client_fields)


def test_first_sentinel_that_answers_names_the_primary(users, worker, tmp_path):
    (tmp_path / "secret").write_text(PASSWORD + "\n")
    with SentinelGroup(PASSWORD) as group, reserve_port() as closed:
        urls = [f"redis://127.0.0.1:{closed.getsockname()[1]}", group.sentinel.url]
        sentinel = {"master": MASTER, "urls": urls, "password_file": "secret"}
        worker.redis = {"url": "redis:///3", "sentinel": sentinel}

        users.publish(100)

        with Client(group.primary.url.replace("/0", "/3"), "users") as client:
            assert client.holds(names(1, 100))


def test_mistakes_are_named(users, worker, group):
    worker.redis = {"sentinel": {"master": "other", "urls": [group.sentinel.url]}}
    users.configure()
    assert "no master is named other" in str(worker.run("--rebuild", "users").expect(1))

    worker.redis = group.sentinel.url
    users.configure()
    assert "is a Sentinel" in str(worker.run("--rebuild", "users"))


def test_crash_that_lost_adds_makes_the_filter_due(group, users, worker):
    users.publish(100, schedule="@yearly")
    group.replica.catch_up(group.primary)
    group.replica.fall_behind()
    with client_of(group) as client:
        users.insert(101, 110)
        assert client.add_many(names(101, 110)) == Status.OK

        group.fail_over(crash=True)
        assert client.holds(names(1, 100))
        assert client.count_maybe(names(101, 110)) == 0

        assert "failed over" in worker.tick()["reason"]
        assert client.holds(names(1, 110))
    assert worker.tick()["outcome"] == "not_due"


@pytest.mark.parametrize(
    "may_subscribe", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["told", "asking"]
)
def test_handle_leaves_a_replaced_primary_before_it_is_demoted(group, users, may_subscribe):
    users.publish(100)
    group.replica.catch_up(group.primary)
    if not may_subscribe:
        group.sentinel.client.execute_command("ACL SETUSER default -subscribe")
    # Sentinel waits four of these periods before it demotes the old primary.
    group.sentinel.ask("DEBUG", "publish-period", 600_000)

    with client_of(group) as client:
        assert client.holds(names(1, 100))
        group.fail_over(crash=False)

        with Client(group.primary.url, "users") as on_new_primary:

            def add_arrives():
                return client.add("late") == Status.OK and on_new_primary.holds(["late"])

            assert add_arrives() if may_subscribe else wait_for(add_arrives, "the handle to move")
    assert group.replica.is_primary


def test_handle_keeps_its_primary_while_sentinel_is_down(group, users):
    users.publish(100)
    with client_of(group) as client:
        assert client.holds(names(1, 100))

        group.sentinel.kill()

        assert client.add("late") == Status.OK
        assert client.holds([*names(1, 100), "late"])


def test_failover_that_lost_part_of_a_rebuild_stops_the_swap(group, users, worker):
    users.publish(100)
    rebuild = worker.start_rebuild("users", stop_at=["catch_up", "swap"]).wait_stopped("catch_up")
    group.replica.catch_up(group.primary)
    group.replica.fall_behind()
    rebuild.resume().wait_stopped("swap")

    group.fail_over(crash=False)

    assert "Redis lost writes" in str(rebuild.resume().wait().expect(1))
    with client_of(group) as client:
        assert client.holds(names(1, 100))


def test_adds_that_a_failover_lost_during_the_scan_are_no_wrong_spelling(group, users, worker):
    users.publish(100, capture="reread")
    users.delete(1, 30)
    users.insert(101, 160)
    worker.add("users", names(101, 130))
    rebuild = worker.frozen_at("scan", "users")
    group.replica.catch_up(group.primary)
    group.replica.fall_behind()
    worker.add("users", names(131, 160))

    group.fail_over(crash=True)

    assert rebuild.resume().wait().expect(0).report["gained"] == pytest.approx(30, abs=3)
