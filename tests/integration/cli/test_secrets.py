"""Passwords and members appear in no log, report or stored state."""

from pathlib import Path

import pytest

from support.keys import helper_keys
from support.proxy import Proxy
from support.redis_server import RedisServer
from support.sample import SETTINGS
from support.wait import wait_for

PASSWORD = "hunter2secret"
MEMBER = "alice.private@example.com"


def everything_said(worker, redis, status):
    """The output of a rebuild and of a check, plain and as JSON, and the state left behind."""
    results = [
        worker.run(*form, "run", "--rebuild-all").expect(status) for form in ([], ["--json"])
    ]
    results += [worker.run("check"), worker.run("--json", "check")]
    states = [redis.hgetall(key) for key in helper_keys(redis, "state")]
    return "\n".join(map(str, results + states))


@pytest.mark.parametrize(("given", "status"), [(PASSWORD, 0), (PASSWORD + "-typo", 1)])
@pytest.mark.parametrize("form", ["uri", "conninfo"])
def test_database_password_stays_secret(users, db, postgres, worker, redis, form, given, status):
    role = postgres.create_role(PASSWORD)
    db.execute(f"GRANT SELECT ON users TO {role}")
    dsn = {
        "uri": db.url_as(f"{role}:{given}"),
        "conninfo": f"host=127.0.0.1 port={postgres.port} dbname={db.name} user={role} "
        f"password={given}",
    }
    users.configure(postgres=dsn[form])

    assert PASSWORD not in everything_said(worker, redis, status)


@pytest.mark.parametrize(("given", "status"), [(PASSWORD, 0), (PASSWORD + "-typo", 1)])
def test_redis_password_stays_secret(users, worker, given, status):
    with RedisServer({"requirepass": PASSWORD}) as server:
        users.configure(redis=server.url.replace("//", f"//:{given}@"))

        assert PASSWORD not in everything_said(worker, server.client, status)


@pytest.mark.parametrize(
    "broken",
    [
        {"postgres": f"postgresql://app:{PASSWORD}%zz@127.0.0.1/app"},
        {"postgres": f"host=127.0.0.1 password=my {PASSWORD}"},
        {"redis": f"redis://:{PASSWORD}@127.0.0.1:port"},
    ],
    ids=["uri", "conninfo", "redis"],
)
def test_malformed_address_is_not_quoted(worker, redis, broken):
    worker.configure({"users": SETTINGS}, **broken)

    assert PASSWORD not in everything_said(worker, redis, 2)


@pytest.mark.parametrize("setting", ["postgres", "replica"])
@pytest.mark.parametrize(
    "dsn",
    [
        # However these are split, every host in them is loopback.
        "postgres://127.0.0.1:{password}/rest@127.0.0.1:{port}/app",
        "postgres://127.0.0.1:{port}/{password}@127.0.0.1:{port}/app?user=postgres",
        "postgres://postgres:half@127.0.0.1:{port}/{password}@127.0.0.1:{port}/app",
        "host=127.0.0.1 port={port} user= password={password}",
    ],
    ids=["slash", "digits", "at", "empty user"],
)
def test_password_that_libpq_would_misplace_is_refused(
    users, postgres, worker, redis, setting, dsn
):
    users.insert(1, 10)
    dsn = dsn.format(password=PASSWORD, port=postgres.port)
    worker.configure({"users": SETTINGS}, **{setting: dsn})

    assert PASSWORD not in str(worker.run("--json", "run", "--rebuild-all"))
    said = everything_said(worker, redis, 2)
    assert PASSWORD not in said
    assert "percent-encoded" in said
    assert redis.keys() == []


@pytest.mark.parametrize(
    ("member", "status"),
    [("name", 0), ("name::int", 1), ("name::json::text", 1), ("name::regrole::text", 1)],
)
def test_member_stays_secret_even_when_postgresql_quotes_it(
    users, db, worker, redis, member, status
):
    db.execute("INSERT INTO users VALUES (1, %s)", [MEMBER])
    users.configure(member=member)

    assert "alice" not in everything_said(worker, redis, status)


@pytest.mark.parametrize("sqlstate", ["42704", "42BS0", "53000", "08006"])
def test_member_stays_secret_under_any_sqlstate(users, db, worker, redis, sqlstate):
    db.execute(f"""
        CREATE FUNCTION tell(name text) RETURNS text LANGUAGE plpgsql
        AS $$BEGIN RAISE SQLSTATE '{sqlstate}' USING MESSAGE = name, HINT = name; END$$""")
    db.execute("INSERT INTO users VALUES (1, %s)", [MEMBER])
    users.configure(member="tell(name)")

    assert "alice" not in everything_said(worker, redis, 1)


def test_init_hides_its_urls_from_ps(db, worker, redis):
    with Proxy(db.server.port) as proxy:
        proxy.silence()
        url = f"postgresql://postgres:{PASSWORD}@127.0.0.1:{proxy.port}/{db.name}"
        init = worker.start(
            "init", "--postgres", url, f"--redis={worker.redis}", "--table", "t", "--member", "m"
        )
        wait_for(lambda: not proxy.idle, "init to connect")

        shown = Path(f"/proc/{init.pid}/cmdline").read_text()

    assert "--postgres" in shown
    assert PASSWORD not in shown
    assert worker.redis not in shown
