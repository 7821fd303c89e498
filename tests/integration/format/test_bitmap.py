"""A bitmap is told from text, and from one that was evicted, however its ids come and go."""

import pytest

from support.adoption import init, settings
from support.cron import SOON
from support.formats import Subject


@pytest.fixture
def subject(db, worker, redis):
    return Subject("bitmap", db, worker, redis)


@pytest.mark.parametrize("ids", [[1, 2, 3, 4, 5], [1, 7], [1]], ids=["|", "A", "@"])
def test_ids_that_spell_a_letter_are_adopted(subject, worker, redis, ids):
    for member in ids:
        subject.insert(member, member)
        redis.setbit("users", member, 1)
    assert redis.get("users").decode().isprintable()

    assert worker.rebuild("users")["rows"] == len(ids)


def test_init_finds_such_a_bitmap(subject, worker, redis):
    subject.insert(1, 5)
    redis.set("users", "|")

    assert settings(init(worker, "--key", "users"))["format"] == "bitmap"


@pytest.mark.parametrize("text", ["1", "ok", "session"])
def test_short_text_is_not_overwritten(subject, redis, text):
    subject.insert(1, 100)
    redis.set("users", text)

    assert "string of text" in subject.refused("overwrite")["error"]
    assert redis.get("users") == text.encode()


def test_application_that_clears_ids_can_turn_the_whole_set_over(subject, db, worker, cron, redis):
    subject.publish(100, capture="reread", **SOON)

    for first in range(1, 301, 50):
        subject.sign_up(first + 100, first + 149)
        subject.delete(first, first + 49)
        for member in range(first, first + 50):
            redis.setbit("users", member, 0)
        assert worker.status(0)["health"] == "ok"
        assert cron.tick()["outcome"] == "rechecked"

    redis.delete("users")
    redis.setbit("users", 401, 1)
    assert worker.status(1)["health"] == "missing"
