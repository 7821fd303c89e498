"""The recipe that takes an application from the real Redisson to the Java client."""

import re
from types import SimpleNamespace

import pytest

from support import recipes
from support.conformance import drivers
from support.java import Java
from support.manual import fenced
from support.native import Answer
from support.rolling_deploy import steps_of, take_steps
from support.sample import names

pytestmark = drivers("lettuce")

STEPS = steps_of("From Redisson to the native format")
EARLY_BUILD = ("bloomswap run", "old", "old")


@pytest.fixture(scope="module")
def java():
    with Java() as application:
        yield application


@pytest.fixture
def move(db, worker, java, redis_server, connect):
    db.execute("CREATE TABLE users (username text PRIMARY KEY)")
    db.insert("users", names(1, 50))
    recipes.configure(worker, "usernames")
    worker.run("run").expect(0)
    recipes.configure(worker, "usernames", "usernames_native")
    key = re.search(r"key: (\S+)", fenced("recipes.md", "yaml", "usernames_native:"))[1]

    def open_filter(which):
        if which == "old":
            return java.redisson(redis_server.port, "bf:usernames", "String", "", 1_000_000, 0.01)
        handle = connect(key=key)

        # This is stricter than mayContain, so that "unavailable" cannot pass for a success.
        def contains(members):
            return [answer == Answer.MAYBE for answer in handle.contains_many(members)]

        return SimpleNamespace(add=handle.add, contains=contains)

    return lambda steps: take_steps(db, worker, open_filter, steps)


@pytest.mark.parametrize("before", [[], [EARLY_BUILD]], ids=["as written", "built early"])
def test_rolling_deploy_answers_404_for_no_user(move, before):
    assert move([*before, *STEPS]) == set()


def test_users_are_lost_without_the_rebuild(move):
    assert move([EARLY_BUILD, *(step for step in STEPS if "--rebuild" not in step[0])])


def test_users_are_lost_if_the_last_two_steps_are_one(move):
    assert move([step for step in STEPS if step != ("Deploy", "both", "new")])
