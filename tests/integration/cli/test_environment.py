"""What a container's environment hands the program: missing variables, and late proxies."""

import time

import pytest

from support.formats import Subject
from support.keys import helper_keys
from support.proxy import Proxy
from support.sample import SETTINGS


@pytest.fixture
def with_url(db, worker):
    """Makes the config name PostgreSQL by a variable, and gives the environment that sets it."""
    worker.postgres = "${TEST_DATABASE_URL}"
    return {"TEST_DATABASE_URL": db.url}


def test_commands_that_read_only_redis_need_no_postgres(worker, users, with_url):
    users.insert(1, 100)
    users.configure(schedule="@yearly")
    worker.rebuild("users", env=with_url)

    worker.add("users", ["new"])

    assert worker.contains("users", ["user1", "new", "nobody"]) == ["maybe", "maybe", "absent"]
    assert worker.run("explain", "users", "new").expect(0).stdout.endswith(" maybe\n")
    assert not worker.status(0)["due"]
    for command in (["run"], ["check"], ["verify", "users"], ["install"]):
        assert "TEST_DATABASE_URL is not set" in worker.run(*command).expect(2).stderr


def test_status_without_postgres_still_shows_the_refusal_of_an_edit(worker, users, with_url):
    users.insert(1, 100)
    users.configure()
    worker.rebuild("users", env=with_url)
    users.configure(where="id < 5")
    worker.rebuild("users", status=3, env=with_url)

    assert worker.status(1)["health"] == "failed"


def test_variable_in_the_key_or_in_redis_is_always_needed(worker):
    for setting in ("key", "redis"):
        worker.configure({"users": SETTINGS | {setting: "${TEST_UNSET}"}})

        assert "TEST_UNSET is not set" in worker.run("contains", "users", "x").expect(2).stderr


def test_lookup_that_must_ask_for_the_type_names_the_variable(db, worker, redis):
    Subject("redisson", db, worker, redis).publish(10)
    redis.delete(*helper_keys(redis, "state"))
    worker.config.write_text(worker.config.read_text().replace(db.url, "${TEST_UNSET}"))

    result = worker.run("contains", "users", "user1").expect(2)

    assert result.stdout == "unavailable\tuser1\n"
    assert "the environment lacks TEST_UNSET" in result.stderr


@pytest.mark.parametrize("quote", ["'", '"'])
def test_urls_may_keep_the_quotes_of_an_env_file(db, worker, users, redis_server, quote):
    urls = {"TEST_POSTGRES": db.url, "TEST_REDIS": redis_server.url}
    worker.configure({"users": SETTINGS}, postgres="${TEST_POSTGRES}", redis="${TEST_REDIS}")
    users.insert(1, 10)

    quoted = {name: f"{quote}{url}{quote}" for name, url in urls.items()}

    assert worker.rebuild("users", env=quoted)["rows"] == 10
    assert worker.tick(env=urls)["outcome"] == "not_due"


@pytest.mark.parametrize("server", ["postgres", "redis"])
def test_run_waits_for_a_proxy_that_starts_beside_it(db, worker, users, redis_server, server):
    users.insert(1, 10)
    port = db.server.port if server == "postgres" else redis_server.port
    proxy = Proxy(port)
    setattr(worker, server, getattr(worker, server).replace(f":{port}", f":{proxy.port}"))
    users.configure()

    run = worker.start("--json", "run")
    time.sleep(1.5)
    with proxy:
        assert run.wait().expect(0).report["outcome"] == "rebuilt"
