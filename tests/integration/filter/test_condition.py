"""One judgement feeds what is due, `status`, the metrics and the exit status of `run`."""

import re
import time

import pytest

from support.formats import Subject
from support.keys import set_state
from support.metrics import metrics_of
from support.sample import names

YEARLY = {"schedule": "@yearly"}


def metrics(worker):
    return metrics_of(worker.run("status", "--prometheus").stdout, "users")


def fail_for_long(worker, redis, status):
    worker.rebuild("users", status=status)
    set_state(redis, failures=20)  # so that no load can delay this test past the back-off


@pytest.mark.parametrize("schedule", ["@yearly", "none"])
def test_failure_fails_each_run_without_mail_and_is_then_tried_again(
    users, db, worker, redis, schedule
):
    users.publish(100, schedule=schedule)
    db.execute("ALTER TABLE users RENAME name TO login")
    fail_for_long(worker, redis, status=1)
    db.execute("ALTER TABLE users RENAME login TO name")

    result = worker.run("--quiet").expect(1)
    assert (result.stdout, result.stderr) == ("", "")
    assert re.match(r"users: not due until \S+ \(backing off", worker.run().expect(1).stdout)
    assert worker.tick(status=1)["outcome"] == "not_due"
    seen = worker.status(1)
    assert (seen["health"], seen["reason"]) == ("failed", "backing off after a failure")

    set_state(redis, failed_ms=1)
    assert worker.status(1)["due"]
    assert worker.tick()["reason"] == "the last try failed"
    assert worker.status(0)["health"] == "ok"


def test_refusal_that_is_waited_out_exits_as_a_refusal_but_rebuild_does_not_wait(
    users, worker, redis
):
    users.publish(100)
    users.delete(1, 90)
    fail_for_long(worker, redis, status=3)

    assert "shrank" in worker.tick(status=3)["error"]

    users.insert(1, 90)
    assert worker.rebuild("users")["outcome"] == "rebuilt"


def test_loss_does_not_wait_for_the_backoff_of_an_earlier_failure(users, worker, redis, client):
    users.publish(100)
    users.delete(1, 90)
    fail_for_long(worker, redis, status=3)
    users.insert(1, 90)
    redis.delete("users")

    assert worker.tick()["outcome"] == "rebuilt"
    assert client.holds(names(1, 100))


def test_rebuild_by_a_clock_that_was_a_year_ahead_is_distrusted(users, worker, redis):
    users.publish(100, schedule="@daily")
    ahead_ms = int(1000 * (time.time() + 365 * 86_400))
    set_state(redis, started_ms=ahead_ms, finished_ms=ahead_ms)

    assert "in the future" in worker.status(1)["error"]
    assert worker.tick()["outcome"] == "rebuilt"
    assert worker.status(0)["health"] == "ok"


def test_filter_that_the_set_has_outgrown_is_resized(users, worker, client):
    users.publish(1_000, error_rate=0.01)
    users.insert(1_001, 11_000)
    client.add_many(names(1_001, 11_000))
    assert (worker.status(1)["health"], metrics(worker)["overfull"]) == ("overfull", 1)

    report = worker.tick()

    assert "outgrown" in report["reason"]
    assert client.count_maybe(names(20_001, 30_000)) < 100
    assert (worker.status(0)["due"], metrics(worker)["overfull"]) == (False, 0)


@pytest.mark.parametrize("name", ["native", "redisson", "guava"])
def test_filter_far_over_its_capacity_is_not_ok_and_not_rebuilt_in_vain(db, worker, redis, name):
    Subject(name, db, worker, redis).publish(3_000, capacity=1_000, error_rate=0.01, **YEARLY)

    seen = worker.status(1)
    verdict = worker.run("--json", "verify", "users").expect(1).report

    assert (seen["health"], verdict["outcome"]) == ("overfull", "overfull")
    assert "raise `capacity`" in seen["remedy"]
    assert worker.tick()["outcome"] == "not_due"


def test_fixed_size_that_is_full_of_stale_members_is_rebuilt(users, worker, client):
    users.publish(900, capacity=1_000, error_rate=0.01)
    client.add_many(names(5_001, 6_000))

    assert worker.tick()["dropped"] == pytest.approx(1_000, rel=0.1)
    assert metrics(worker)["dropped_members"] == pytest.approx(1_000, rel=0.1)


def test_filter_that_is_lost_after_each_rebuild_is_not_rebuilt_in_a_loop(users, worker, redis):
    users.publish(100)
    for _ in range(5):
        redis.delete("users")
        assert worker.tick()["outcome"] == "rebuilt"
    set_state(redis, finished_ms=int(1000 * (time.time() + 120)))  # no load can outlast that
    redis.delete("users")

    report = worker.tick(status=1)

    assert (report["outcome"], report["error"]) == ("not_due", "the live filter is missing")
    set_state(redis, finished_ms=int(1000 * (time.time() - 11)))
    assert worker.tick()["outcome"] == "rebuilt"


def test_messages_name_the_filter_and_give_rates_in_percent(users, worker):
    assert "--rebuild users`" in worker.status(1)["remedy"]
    users.publish(11, error_rate=0.01)
    users.delete(1, 11)

    remedy = worker.rebuild("users", status=3)["remedy"]

    assert ("--allow empty" in remedy, "allow:" in remedy) == (True, False)
    assert "  <0.0001%  " in worker.run("status").stdout
