"""Each bad day of the runbook, mended by the page's own commands."""

import os
import re
import signal
import subprocess

import pytest

from support.cluster import Cluster
from support.keys import dump_all
from support.manual import blocks
from support.sample import names
from support.wait import PATIENCE
from support.worker import BUILD, ROOT, SANITIZER_REPORT, Result

PAGE = "docs/runbook.md"

# At this rate a test can take "maybe" for present. No schedule falls due during a test.
USERS = {
    "table": "users",
    "member": "name",
    "capacity": 2000,
    "error_rate": 1e-9,
    "schedule": "every 3650d",
    "recheck": "1ms",
}
FORMATS = {
    "native": {"shards": 3},
    "redisson": {"format": "redisson", "codec": "kryo5", "capture": "trigger"},
    "guava": {"format": "guava", "capture": "reread"},
}


def filter_of(format_name):
    """Gives the test a `day` in that format."""
    return pytest.mark.parametrize("day", [format_name], indirect=True)


def section(heading):
    """Gives the test the shell blocks under that heading, as `steps`."""
    return pytest.mark.parametrize("steps", [heading], indirect=True, ids=["page"])


def shell_blocks():
    """Those of each heading."""
    _, *parts = re.split(r"^## (.*)\n", (ROOT / PAGE).read_text(), flags=re.M)
    return {
        heading: re.findall(r"^```sh\n(.*?)^```$", text, re.M | re.S)
        for heading, text in zip(parts[::2], parts[1::2], strict=True)
    }


class Step:
    """One shell block. It stops at the first command that fails."""

    def __init__(self, script, worker):
        self.script = script
        self.worker = worker
        self.has_run = False

    def __call__(self, status=0, adding=""):
        """`adding` is a flag that the page's text says to add to the first command."""
        self.has_run |= not adding
        env = {k: v for k, v in os.environ.items() if not k.startswith(("PG", "BLOOMSWAP_"))}
        env |= {"PATH": f"{BUILD}:{env['PATH']}", "REDIS_URL": self.worker.redis}
        script = self.script.replace("\n", f" {adding}\n", 1) if adding else self.script
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.worker.directory,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert not SANITIZER_REPORT.search(done.stderr), done.stderr
        return Result(done.returncode, done.stdout, done.stderr).expect(status).stdout


@pytest.fixture
def steps(request, worker):
    """A test must run every block of its section."""
    found = [Step(script, worker) for script in shell_blocks()[request.param]]
    yield found
    assert [step.script for step in found if not step.has_run] == []


class Day:
    """A filter of 1,000 users, built and healthy."""

    def __init__(self, format_name, db, worker, users):
        self.db = db
        self.worker = worker
        self.users = users
        self.settings = USERS | FORMATS[format_name]
        users.insert(1, 1000)
        self.configure()
        worker.run("install").expect(0)
        worker.rebuild("users")

    def configure(self, **settings):
        self.worker.configure({"users": self.settings | settings})

    def sign_up(self, first, last):
        self.users.insert(first, last)
        self.worker.add("users", names(first, last))

    def not_found(self, column="name"):
        """How many of the table's members get another answer than "maybe"."""
        answers = self.worker.contains("users", self.db.column(f"SELECT {column} FROM users"))
        return len(answers) - answers.count("maybe")


@pytest.fixture
def day(request, db, worker, users):
    return Day(request.param, db, worker, users)


def test_the_page_has_a_row_for_each_alert_and_no_other():
    rules = re.findall(r"- alert: (\w+)", (ROOT / "config/prometheus-rules.yaml").read_text())
    rows = re.findall(r"^\| `(Bloomswap\w+)` \|", (ROOT / PAGE).read_text(), re.M)

    assert rules
    assert sorted(rows) == sorted(rules)


def test_every_block_of_the_page_belongs_to_a_test():
    tested = {
        mark.args[1][0]
        for name, test in globals().items()
        if name.startswith("test_")
        for mark in getattr(test, "pytestmark", [])
        if mark.name == "parametrize" and mark.args[0] == "steps"
    }
    covered = [
        ("sh", script)
        for heading, scripts in shell_blocks().items()
        if heading in tested
        for script in scripts
    ]

    assert covered == blocks(PAGE)


@section("Alerts")
@filter_of("native")
def test_status_gives_the_cause_and_the_fix(steps, day, redis):
    (status,) = steps
    assert re.search(r"^users +ok ", status(), re.M)

    redis.delete("users:shard:1")

    assert re.search(r"^users +missing .*incomplete; fix: ", status(1), re.M | re.S)
    assert day.worker.tick()["outcome"] == "rebuilt"
    assert day.not_found() == 0


@section("Redis was flushed")
@filter_of("redisson")
def test_a_flush_is_repaired_by_the_next_run_or_by_hand(steps, day, worker, redis):
    (repair,) = steps
    day.configure(schedule="none")
    redis.flushall()
    assert worker.status(1)["health"] == "missing"
    assert worker.tick()["outcome"] == "rebuilt"
    assert day.not_found() == 0

    redis.flushall()
    assert "none absent" in repair()
    assert day.not_found() == 0


@section("Redis was flushed")
@filter_of("guava")
def test_a_flushed_filter_that_the_application_refilled_may_need_allowing(steps, day, redis):
    (repair,) = steps
    last_bit = 8 * redis.strlen("users") - 1
    redis.flushall()
    redis.setbit("users", last_bit, 0)  # a client's add makes the key, and `bloomswap add` does not
    day.sign_up(1001, 1400)
    day.users.delete(1201, 1400)
    assert day.worker.status(1)["health"] == "unchecked"

    assert "refused by guard encoding" in repair(3)
    assert day.not_found() == 0

    repair(adding="--allow encoding")
    assert day.not_found() == 0


@section("A rebuild was refused")
@filter_of("native")
def test_a_purge_is_refused_until_it_is_allowed(steps, day, worker, redis):
    dry_run, allow = steps
    day.users.delete(1, 800)
    worker.rebuild("users", status=3)
    assert worker.status(1)["health"] == "failed"
    before = dump_all(redis)

    assert "would be refused by guard shrink" in dry_run(3)
    assert dump_all(redis) == before

    allow()
    assert day.not_found() == 0
    assert set(worker.contains("users", names(1, 800))) == {"absent"}
    assert worker.status(0)["health"] == "ok"


@section("A user gets a 404")
@filter_of("redisson")
def test_each_finding_about_an_absent_member(steps, day, db):
    look, rebuild = steps
    db.execute("INSERT INTO users VALUES (0, 'Alice')")
    day.worker.add("users", ["Alice"])
    assert look().endswith(" absent\n")  # and not listed, as `member` does not give it

    db.execute("INSERT INTO users VALUES (0, 'alice')")
    assert look(1).endswith(" absent\nalice\n")

    rebuild()
    assert re.search(r"^hashed .* maybe\n\Z", look(), re.M | re.S)
    assert day.not_found() == 0


@section("PostgreSQL was restored")
@filter_of("redisson")
def test_a_restored_database_gets_its_rows_back_and_is_then_rebuilt(steps, day, db, worker, cron):
    prepare, rebuild = steps
    worker.run("uninstall").expect(0)
    backup = db.dump()
    worker.run("install").expect(0)
    day.users.delete(1, 200)
    worker.rebuild("users")
    day.sign_up(1001, 1200)

    db.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    db.psql(db.url, script=backup)

    assert day.not_found() == 200
    assert cron.tick()["restored"] == 200
    assert day.not_found() == 0
    assert re.search(r" 1,000 rows.*refused by guard encoding", prepare(3))

    assert "none absent" in rebuild()
    assert day.not_found() == 0


@section("Redis went back to an older snapshot")
@filter_of("native")
def test_an_older_snapshot_is_mended_by_the_next_run(steps, day, worker, cron, redis_server):
    (rebuild,) = steps
    redis = redis_server.client
    redis.save()
    day.sign_up(1001, 1100)
    redis_server.restart()

    assert day.not_found() == 100
    assert worker.status(1)["health"] == "missing"
    assert worker.tick()["outcome"] == "rebuilt"
    assert day.not_found() == 0

    snapshot = dump_all(redis)
    day.sign_up(1101, 1200)
    for key, value in snapshot.items():
        redis.restore(key, 0, value, replace=True)

    assert day.not_found() == 100
    assert cron.tick()["restored"] == 100
    assert day.not_found() == 0

    rebuild()
    assert day.not_found() == 0


@section("Pausing for a migration")
@filter_of("redisson")
def test_a_migration_that_reloads_the_table_under_new_names(steps, day, db, worker):
    status, resume = steps
    rebuild = worker.frozen_at("scan", "users")
    assert status().endswith(f":{rebuild.pid}\n")
    rebuild.send(signal.SIGTERM)
    rebuild.finish().expect(1)
    assert re.search(r"^users +ok .* -$", status(), re.M)

    db.execute("CREATE TABLE moved AS SELECT id, name AS login FROM users; DROP TABLE users")
    worker.add("users", ["during"])
    assert set(worker.contains("users", [*names(1, 1000), "during"])) == {"maybe"}
    db.execute("ALTER TABLE moved RENAME TO users; INSERT INTO users VALUES (0, 'migrated')")
    day.configure(member="login")

    resume()
    assert day.not_found("login") == 0
    assert worker.status(0)["health"] == "ok"


def installed(db):
    return db.column("""
        SELECT relname FROM pg_class WHERE relname LIKE 'bloomswap%'
        UNION ALL SELECT proname FROM pg_proc WHERE proname LIKE 'bloomswap%'
        UNION ALL SELECT tgname FROM pg_trigger WHERE tgname LIKE 'bloomswap%'""")


@section("Removing a filter")
@filter_of("redisson")
def test_removal_leaves_nothing_of_the_filter_and_all_of_the_rest(steps, day, db, worker, redis):
    uninstall, unlink, unlink_shards = steps
    its_keys = set(redis.keys())
    worker.configure({"users2": USERS | FORMATS["native"] | {"recheck": "off"}})
    worker.rebuild("users2")
    redis.set("users:7", "the application's own")
    others = {key: value for key, value in dump_all(redis).items() if key not in its_keys}
    assert installed(db) != []

    uninstall()
    unlink()
    unlink_shards()

    assert worker.tick()["outcome"] == "not_due"
    assert installed(db) == []
    assert dump_all(redis) == others


@section("Removing a filter")
def test_removal_of_the_only_filter_from_a_cluster(steps, db, worker, users):
    with Cluster() as cluster:
        worker.redis = cluster.url
        users.configure(shards=8, capture="trigger")
        users.insert(1, 100)
        worker.run("install").expect(0)
        worker.rebuild("users")
        assert all(node.client.dbsize() for node in cluster.nodes)

        for step in steps:
            step()

        assert [node.client.keys() for node in cluster.nodes] == [[], [], []]
        assert installed(db) == []
