"""One filter over sixteen tables on two servers."""

import pytest

from support.cron import SOON
from support.ids import BY_COLUMN, BitmapApplication
from support.native import NativeApplication
from support.shards import GRACE_MS, PATTERN, create_shards, loses_nothing
from support.wait import wait_for

ROWS = 1_600
SETTINGS = {"table": PATTERN, "member": "id", "format": "bitmap", "capture": "reread"}


class Links:
    def __init__(self, databases, worker, redis):
        self.databases, self._worker, self._redis = databases, worker, redis
        create_shards(databases, ROWS)
        self.configure()

    def configure(self, **settings):
        urls = [db.url.replace("@", ":hunter2@") for db in self.databases]
        sources = [{"postgres": url} for url in urls]
        self._worker.configure({"links": SETTINGS | SOON | {"sources": sources} | settings})

    def publish(self, **settings):
        self.configure(**settings)
        self._worker.rebuild("links")

    def has(self, member):
        return bool(self._redis.getbit("links", member))

    @property
    def bits(self):
        return self._redis.get("links")


@pytest.fixture
def links(db, other_db, worker, redis):
    return Links([db, other_db], worker, redis)


def where_is(db):
    return f"127.0.0.1:{db.server.port}/{db.name}"


def test_every_command_works_on_the_union(links, worker, redis):
    assert worker.tick("--dry-run")["rows"] == ROWS
    assert worker.tick()["rows"] == ROWS

    assert redis.bitcount("links") == ROWS
    for command in (["check"], ["status"], ["verify", "links"], ["install"], ["uninstall"]):
        worker.run(*command).expect(0)
    assert worker.contains("links", ["1", "2", "9999"]) == ["maybe", "maybe", "absent"]
    redis.setbit("links", 3, 0)
    assert worker.run("verify", "--list", "links").expect(1).stdout == "3\n"


def test_source_takes_from_its_filter_what_it_does_not_set(links, db, worker, redis):
    db.execute("CREATE TABLE reserved AS SELECT 5000 AS n; CREATE TABLE old AS SELECT 6000 AS id")
    sources = [
        {"table": "t_link_[02]"},
        {"table": "reserved", "member": "n", "where": "none"},
        {"query": "TABLE old"},
    ]

    links.publish(where="id < 20", sources=sources)

    assert [n for n in range(7000) if links.has(n)] == [2, 16, 18, 5000, 6000]


def test_list_of_one_and_another_order_cause_no_rebuild(links, db, other_db, worker):
    worker.configure({"links": SETTINGS})
    worker.rebuild("links")
    worker.configure({"links": SETTINGS | {"table": "t", "sources": [{"table": PATTERN}]}})
    assert worker.tick()["outcome"] == "not_due"

    links.publish()
    links.databases.reverse()
    links.configure(recheck="1h")
    assert worker.tick()["outcome"] == "not_due"


@pytest.mark.parametrize(
    ("pattern", "members"),
    [
        ("part_*", [1, 2]),
        ("PART_?", [1]),
        ("(part_1|nothing)", [1]),
        ("tenant_*.part_1", [3, 4]),
        ('"Part."[0-9]', [5]),
        ("a+b", [6]),  # the name of a table, and so no pattern
        ("whole*", [8]),  # once, although its partition matches too
    ],
)
def test_pattern_means_what_it_does_to_psql(db, worker, redis, pattern, members):
    db.execute("CREATE SCHEMA tenant_a; CREATE SCHEMA tenant_b")
    tables = ["part_1", "part_22", "tenant_a.part_1", "tenant_b.part_1", '"Part.1"', '"a+b"', "aab"]
    for member, table in enumerate(tables, 1):
        db.execute(f"CREATE TABLE {table} AS SELECT {member} AS id")
    db.execute("""
        CREATE TABLE whole (id int) PARTITION BY LIST (id);
        CREATE TABLE whole_8 PARTITION OF whole DEFAULT; INSERT INTO whole VALUES (8)""")
    worker.configure({"links": SETTINGS | {"table": pattern}})

    assert worker.tick()["rows"] == len(members)

    assert [n for n in range(10) if redis.getbit("links", n)] == members


def test_pattern_that_matches_nothing_is_an_error(db, worker, redis):
    worker.configure({"links": SETTINGS})

    assert f"no table matches {PATTERN}" in worker.tick(status=1)["error"]


@pytest.mark.parametrize(
    "settings",
    [{"capture": "trigger"}, {"capture": BY_COLUMN}, {"capture": "trigger", "follow": "1s"}],
    ids=["trigger", "column", "follow"],
)
@pytest.mark.parametrize("several", [{}, {"sources": None}], ids=["list", "pattern"])
def test_capture_for_one_table_is_refused(links, worker, settings, several):
    links.configure(**settings | several)

    result = worker.run("run")

    assert result.status != 0
    assert "only one table" in result.stderr
    assert "capture: reread" in result.stderr
    assert "monitor: true" in result.stderr


@pytest.mark.parametrize(
    ("sources", "complaint"),
    [
        ([], "a list of one source or more"),
        ({"table": "a"}, "start each source's first line with a dash"),
        (["users"], "source 1: expected its settings"),
        ([{}, {"capacity": 5}], "source 2: capacity is not among a source's settings"),
        ([{"tabel": "a"}], "table"),
        ([{"query": "SELECT 1", "member": "id"}], "member cannot be combined with query"),
    ],
)
def test_mistake_in_the_list_is_named(worker, sources, complaint):
    worker.configure({"links": SETTINGS | {"sources": sources}})

    assert complaint in worker.run("check", "--offline").expect(2).stderr


def test_tables_whose_members_would_get_other_bytes_need_a_type(links, db, worker):
    db.execute("ALTER TABLE t_link_2 ALTER id TYPE int")
    redisson = {"format": "redisson", "codec": "kryo5", "capacity": 5000, "error_rate": 0.01}
    links.configure(**redisson)

    assert "set `type`" in worker.run("run").stderr

    links.publish(**redisson, type="Long")


def test_table_of_another_type_that_joins_while_the_rebuild_waits_fails_it(links, db, worker):
    links.publish(format="redisson", codec="kryo5", capacity=5000, error_rate=0.01)
    writer = db.begin("SELECT insert_link(5000)")
    rebuild = worker.start_rebuild("links", "--verbose")
    wait_for(lambda: "phase catch_up" in rebuild.stderr, "the rebuild to wait")

    db.execute("CREATE TABLE t_link_16 AS SELECT 7000 AS id")
    wait_for(lambda: "a recheck failed" in rebuild.stderr, "a recheck to meet the table")
    writer.commit()

    assert "set `type`" in rebuild.wait().expect(2).report["remedy"]


DAMAGE = {
    "emptied": ("TRUNCATE t_link_15", 3),
    "dropped": ("DROP TABLE t_link_15", 3),
    "shrunk": ("DELETE FROM t_link_15 WHERE id > 400", 3),
    "unreadable": ("ALTER TABLE t_link_15 DROP id", 1),
    "failing late": ("INSERT INTO t_link_15 VALUES (-1)", 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_one_damaged_table_leaves_the_live_filter_as_it_was(links, db, other_db, worker, damage):
    statement, status = DAMAGE[damage]
    links.publish()
    before = links.bits
    db.execute("DELETE FROM t_link_0 WHERE id = 16")
    other_db.execute(statement)

    for result in (worker.run("run", "--dry-run", "--rebuild-all"), worker.run("--rebuild-all")):
        assert f"public.t_link_15 on {where_is(other_db)}" in str(result.expect(status))
        assert "hunter2" not in str(result)

    assert links.bits == before


def test_table_that_is_gone_for_good_needs_one_word(links, other_db, worker):
    links.publish()
    other_db.execute("DROP TABLE t_link_15")

    worker.rebuild("links", "--allow", "empty")

    assert not links.has(15)
    worker.rebuild("links")


def test_rows_that_move_to_another_table_are_no_loss(links, other_db, worker):
    links.publish()
    other_db.execute("INSERT INTO t_link_13 TABLE t_link_15; DROP TABLE t_link_15")

    assert worker.rebuild("links")["rows"] == ROWS


def test_server_that_is_down_stops_the_swap_and_not_the_others_recheck(
    links, db, other_db, worker, cron
):
    links.publish()
    db.execute("DELETE FROM t_link_0 WHERE id = 16; INSERT INTO t_link_0 VALUES (5000)")
    links.databases.reverse()
    links.configure()
    other_db.server.stop()

    for result in (cron.run(), worker.run("--rebuild-all"), worker.run("check")):
        assert where_is(other_db) in str(result.expect(1))
        assert "hunter2" not in str(result)

    assert links.has(5000)
    assert links.has(16)
    assert links.has(1)


def test_unreadable_table_does_not_stop_the_others_recheck(links, db, other_db, cron):
    links.publish()
    db.execute("ALTER TABLE t_link_0 DROP id")
    other_db.execute("INSERT INTO t_link_15 VALUES (5000)")

    assert "t_link_0 on" in cron.tick(status=1)["error"]

    assert links.has(5000)


def test_recheck_reads_a_new_table_and_only_the_new_rows_of_the_rest(links, db, other_db, cron):
    links.publish()
    cron.tick()
    other_db.execute("CREATE TABLE t_link_16 AS SELECT generate_series(5000, 5002)::bigint AS id")
    db.execute("INSERT INTO t_link_0 VALUES (6000)")

    report = cron.tick()

    assert (report["outcome"], report["rows"], report["restored"]) == ("rechecked", 4, 4)
    assert all(map(links.has, [5000, 5001, 5002, 6000]))


@pytest.mark.parametrize("point", ["scan", "upload", "settle"])
def test_table_that_appears_during_a_rebuild_is_read(links, other_db, worker, point):
    links.publish()
    rebuild = worker.frozen_at(point, "links")
    other_db.execute("CREATE TABLE t_link_16 AS SELECT 5000::bigint AS id")

    rebuild.finish().expect(0)

    assert links.has(5000)


def test_open_transaction_on_the_second_server_is_waited_for_and_named(links, other_db, worker):
    links.publish()
    writer = other_db.begin("INSERT INTO t_link_15 VALUES (5000)")
    links.configure(max_wait="200ms")
    error = worker.rebuild("links", status=1)["error"]
    assert f"process {writer.get_backend_pid()} on {where_is(other_db)}" in error

    links.configure()
    rebuild = worker.frozen_at("waiting", "links")
    writer.commit()

    rebuild.finish().expect(0)
    assert links.has(5000)


RACES = {
    "journal": {"format": "native", "capture": "journal", "capacity": 99_000, "error_rate": 1e-9},
    "monitor": {"monitor": True},
}


@pytest.mark.needs_redis
@pytest.mark.parametrize(
    ("race", "rebuilds"),
    # tests/interop has the long run under the monitor, with the real Redisson.
    [("journal", 5), ("monitor", 5), pytest.param("journal", 100, marks=pytest.mark.slow)],
)
def test_no_false_negative_under_writers_on_both_servers(links, worker, race, rebuilds):
    links.publish(grace=f"{GRACE_MS}ms", **RACES[race])
    application = NativeApplication if race == "journal" else BitmapApplication

    loses_nothing(links.databases, worker, lambda: application(worker.redis, "links"), rebuilds)
