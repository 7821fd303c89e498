"""The URLs and secrets that applications already hold."""

import pytest

from support.certificates import Authority
from support.ids import Ids
from support.pgbouncer import PgBouncer
from support.sample import SETTINGS, names
from support.ship import postgres_with_tls, reader_url

TRIGGERS = "SELECT tgrelid::regclass::text FROM pg_trigger WHERE NOT tgisinternal"


@pytest.fixture
def role(db, users):
    role = db.server.create_role("a b")
    db.execute(f"GRANT SELECT ON users TO {role}")
    users.insert(1, 10)
    return role


@pytest.mark.parametrize(
    "url",
    [
        "postgresql+psycopg2://{role}:a%20b@{place}",
        "jdbc:postgresql://{place}?user={role}&password=a+b&reWriteBatchedInserts=true",
        "postgresql://{role}:a%20b@{place}?schema=public&connection_limit=1",
    ],
    ids=["SQLAlchemy", "JDBC", "Prisma"],
)
def test_url_of_another_client_logs_in(db, users, worker, client, role, url):
    worker.postgres = url.format(role=role, place=f"127.0.0.1:{db.server.port}/{db.name}")
    users.configure()

    assert worker.rebuild("users")["rows"] == 10
    assert client.holds(names(1, 10))


def test_jdbcs_ssl_does_not_fall_back_to_plain_text(db, users, worker):
    worker.postgres = f"jdbc:postgresql://127.0.0.1:{db.server.port}/{db.name}?user=postgres&ssl"
    users.configure()

    assert "SSL was required" in worker.rebuild("users", status=1)["error"]


@pytest.mark.parametrize(
    ("setting", "text", "cause"),
    [
        ("postgres", "host=127.0.0.1 password=hunter2 TimeZone=Asia/Shanghai", "TimeZone is a"),
        ("postgres", "host=127.0.0.1 password=hunter2 pool_max_conns=5", "parameters that libpq"),
        ("redis", "127.0.0.1:6380,password=hunter2=,ssl=True", "StackExchange.Redis"),
    ],
)
def test_connection_string_of_another_driver_is_named(worker, setting, text, cause):
    worker.configure({"users": SETTINGS}, **{setting: text})

    error = worker.run("check", "--offline").expect(2).stderr

    assert cause in error
    assert "hunter2" not in error


def test_prismas_certificate_options_lead_to_sslrootcert(tmp_path, worker):
    authority = Authority(tmp_path / "authority")
    with postgres_with_tls(authority, "trust") as server:
        url = f"{reader_url(server)}?sslaccept=strict"

        def check(options):
            worker.configure({"one": {"query": "SELECT 'x'"}}, postgres=url + options)
            return worker.run("check", env={"HOME": str(tmp_path)})

        for options in ("", f"&sslcert={authority.certificate}"):
            assert "sslrootcert=FILE" in check(options).expect(1).stderr.split("; fix: ")[1]
        check(f"&sslrootcert={authority.certificate}").expect(0)


def test_line_end_of_a_password_is_named(db, users, worker, role):
    worker.postgres = db.url_as(role + ":${PW}")
    users.configure()

    assert "line break" in worker.rebuild("users", status=1, env={"PW": "a b\n"})["remedy"]
    assert "line break" not in worker.rebuild("users", status=1, env={"PW": "a"})["remedy"]


@pytest.mark.parametrize("option", ["schema=App", "currentSchema=absent,%22App%22"])
def test_schema_is_the_search_path_even_through_pgbouncer(db, worker, redis, option):
    db.execute("""
        CREATE TABLE public.ids (id bigint);
        CREATE FUNCTION public.same(id bigint) RETURNS bigint IMMUTABLE RETURN 0;
        CREATE SCHEMA "App"; SET search_path = "App";
        CREATE FUNCTION same(id bigint) RETURNS bigint IMMUTABLE RETURN id""")
    with PgBouncer(db.server, {"default_pool_size": "4"}) as bouncer:
        worker.postgres = f"{bouncer.url(db.name)}?{option}"
        ids = Ids(db, worker, redis).create().publish(member="same(id)")
        assert db.column(TRIGGERS) == ["ids"]

        rebuild = worker.frozen_at("upload", "ids")
        ids.insert(100)

        assert rebuild.finish().expect(0).report["caught_up"] == 1
        assert ids.missing() == []
        # The application gets these backends next, one after another.
        paths = db.psql(bouncer.url(db.name), script=4 * "SHOW search_path;")
        assert set(paths) == {'"$user", public'}

        db.psql(db.url, script=worker.run("uninstall", "--print").expect(0).stdout)
        assert db.column(TRIGGERS) == []
