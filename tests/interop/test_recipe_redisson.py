"""The Redisson recipes of docs/recipes.md, on the real Redisson."""

import re

import pytest

from support import recipes
from support.manual import fenced
from support.rolling_deploy import Instance, steps_of, take_steps

STEPS = steps_of("Growing a Redisson filter")
EXISTING = [f"existing{number}" for number in range(50)]


@pytest.fixture
def open_filter(java, redis_server):
    """Opens a filter as an instance does when it starts, in Redisson's default codec."""

    def open_filter(which):
        if which == "old":
            text = fenced("recipes.md", "java", "tryInit")
            pattern = r'getBloomFilter\("(.*?)"\).*tryInit\((\w+), ([\d.]+)\)'
        else:
            text = fenced("recipes.md", "yaml", "usernames_v2:")
            pattern = r"key: (\S+).*capacity: (\d+).*error_rate: (\S+)"
        key, capacity, rate = re.search(pattern, text, re.S).groups()
        return java.redisson(redis_server.port, key, "String", "", int(capacity), float(rate))

    return open_filter


@pytest.fixture(autouse=True)
def first_build(db, worker):
    db.execute("CREATE TABLE users (username text PRIMARY KEY)")
    db.insert("users", EXISTING)
    recipes.configure(worker, "usernames")
    worker.run("run").expect(0)


def test_spring_config_keeps_new_users_and_forgets_deleted_ones(db, worker, open_filter):
    instance = Instance(db, open_filter, "old", "old")
    db.execute("DELETE FROM users WHERE username = %s", [EXISTING[0]])
    assert instance.absent(EXISTING) == set()

    rebuild = worker.frozen_at("upload", "usernames")
    instance.register(["İpek"])
    rebuild.finish().expect(0)

    assert instance.absent([*EXISTING, "İpek"]) == {EXISTING[0]}


def test_spring_config_keeps_a_user_whose_row_comes_after_the_swap(db, worker, open_filter):
    usernames = open_filter("old")
    rebuild = worker.frozen_at("swap_script", "usernames")

    usernames.add("ann")
    rebuild.finish().expect(0)
    db.insert("users", ["ann"])

    assert usernames.contains(["ann"]) == [True]


@pytest.fixture
def grow(db, worker, open_filter):
    recipes.configure(worker, "usernames", "usernames_v2")
    return lambda steps: take_steps(db, worker, open_filter, steps)


def test_rolling_deploy_loses_no_user(grow):
    assert grow(STEPS) == set()


def test_nor_does_it_if_the_schedule_builds_the_new_filter_early(grow):
    assert grow([("bloomswap run", "old", "old"), *STEPS]) == set()


def test_new_users_are_lost_without_the_step_that_adds_to_both_and_reads_the_new(grow):
    lost = grow([step for step in STEPS if step != ("Deploy", "both", "new")])

    assert len(lost) == 10
    assert lost.isdisjoint(EXISTING)
