"""What each release left in Redis and in PostgreSQL opens whole."""

import json

import pytest

from support.keys import helper_keys
from support.sample import names
from support.worker import ROOT

RELEASES = ROOT / "tests/releases"
MEMBERS = {"native": names(1, 100), "redisson": names(1, 100), "bitmap": map(str, range(1, 101))}
MEMBERS = {name: list(members) for name, members in MEMBERS.items()}
TRIGGERS = "SELECT oid || ':' || xmin FROM pg_trigger ORDER BY 1"


def load_redis(redis, worker, db, release):
    # A state names the Redis process that it was written to, which no file can know.
    db.execute("CREATE TABLE one AS SELECT 1 AS id")
    servers = {}
    for shards in (1, 2):
        worker.configure({"native": {"table": "one", "member": "id", "shards": shards}})
        worker.rebuild("native")
        servers[shards] = redis.hgetall(*helper_keys(redis, "state"))
        redis.flushall()

    for key, value in json.loads((release / "redis.json").read_text()).items():
        if isinstance(value, str):
            redis.set(key, bytes.fromhex(value))
            continue
        redis.hset(key, mapping=value)
        for field in value.keys() & {"servers", "boots"}:
            redis.hset(key, field, servers[2 if ":native:" in key else 1][field.encode()])


@pytest.fixture(params=["0.1.0", "0.2.0"])
def run(db, worker, redis, redis_server, request):
    """Runs today's program as a role, on all that the release left."""
    release = RELEASES / request.param
    load_redis(redis, worker, db, release)
    db.psql(db.url, "-f", RELEASES / "schema.sql")
    db.execute("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC")
    db.psql(db.url, "-f", release / "install.sql")
    worker.config.write_text((RELEASES / "bloomswap.yaml").read_text())
    env = {"PGHOST": "127.0.0.1", "PGPORT": str(db.server.port), "PGDATABASE": db.name}
    env["REDIS_URL"] = redis_server.url
    return lambda *args, role="old_worker", **options: worker.start(
        *args, env=env | {"PGUSER": role}, **options
    )


def answers(run, name):
    lines = "".join(f"{member}\n" for member in [*MEMBERS[name], "101"])
    result = run("contains", name, "-", stdin=lines.encode()).wait()
    return [line.split("\t")[0] for line in result.stdout.splitlines()]


def stored(redis):
    read = {b"string": redis.get, b"hash": redis.hgetall}
    return {key: read[redis.type(key)](key) for key in redis.scan_iter()}


def test_upgrade_alone_makes_no_filter_due(run, redis):
    before = stored(redis)

    run("install", role="postgres").wait().expect(0)

    reports = run("--json", "run").wait().expect(0).reports
    assert {name: report["outcome"] for name, report in reports.items()} == dict.fromkeys(
        MEMBERS, "rechecked"
    )
    seen = run("--json", "status").wait().reports
    # No daemon follows the bitmap here.
    assert {name: status["health"] for name, status in seen.items()} == {
        "native": "ok",
        "redisson": "ok",
        "bitmap": "stalled",
    }
    run("check").wait().expect(0)
    for name in MEMBERS:
        assert answers(run, name) == ["maybe"] * 100 + ["absent"]
    after = stored(redis)
    assert after.keys() == before.keys()
    for key, value in before.items():
        # A state gains the fields of its rechecks.
        assert (
            value.items() <= after[key].items() if key.endswith(b":state") else value == after[key]
        )


def test_install_upgrades_the_trigger_in_place_without_stopping_a_writer(run, db):
    assert "an earlier version" in run("run", "--rebuild", "redisson").wait().expect(1).stderr
    triggers = db.column(TRIGGERS)
    writer = db.begin("INSERT INTO users VALUES (102, 'User102', true)")

    run("install", role="postgres").wait().expect(0)
    writer.commit()

    assert db.column(TRIGGERS) == triggers
    stranger = db.server.create_role()
    may = "SELECT has_table_privilege(%s, %s, 'SELECT, INSERT, DELETE')"
    assert not db.value(may, [stranger, "bloomswap_bitmap.bloomswap_bitmap_log"])
    for member, name in enumerate(["redisson", "bitmap"], 200):
        rebuild = run("--json", "run", "--rebuild", name, stop_at=["upload"]).wait_stopped("upload")
        db.execute("INSERT INTO users VALUES (%s, %s, true)", [member, f"User{member}"])
        assert rebuild.finish().expect(0).report["caught_up"] == 1


def test_uninstall_removes_what_the_release_installed(run, db):
    run("uninstall", role="postgres").wait().expect(0)

    assert db.column("SELECT relname FROM pg_class WHERE relname ~ '^bloomswap'") == []
    assert db.column(TRIGGERS) == []
