"""status, check, verify and explain on a BF.* filter, whose bits cannot be read."""

import pytest

from support.formats import Subject
from support.suites.verify import check_verify_finds_exactly_the_absent_members


@pytest.fixture
def subject(db, worker, redis):
    return Subject("redisbloom", db, worker, redis)


def test_verify_finds_exactly_the_absent_members(subject, worker):
    check_verify_finds_exactly_the_absent_members(subject, worker)


def test_verify_measures_the_rate_that_lookups_meet(subject, worker):
    subject.publish(20_000, capacity=20_000, error_rate=0.2)

    measured = worker.run("--json", "verify", "users").expect(0).report["error_rate"]

    asked = worker.contains("users", subject.members(100_001, 150_000)).count("maybe")
    assert asked > 0
    assert measured == pytest.approx(asked / 50_000, rel=0.3)


def test_check_passes_and_makes_no_key(subject, worker, redis):
    worker.run("check").expect(0)

    assert redis.keys() == []


def test_status_and_explain_go_without_the_bits(subject, worker):
    subject.publish(100, capacity=5_000)

    status = worker.run("--json", "status").expect(0).report
    explained = worker.run("--json", "explain", "users", "user1").expect(0).report

    assert (status["rows"], status["capacity"]) == (100, 5_000)
    assert (status["fill"], status["error_rate"]) == (None, None)
    assert (explained["bits"], explained["answer"]) == ([], "maybe")
