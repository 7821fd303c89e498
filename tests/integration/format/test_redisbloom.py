"""BF.* filters. No package has the real module, so its tests are skipped unless
BLOOMSWAP_TEST_REDISBLOOM names a redisbloom.so. tests/interop runs the shared ones on Kvrocks."""

import codecs
import csv
import os
import re
import socket
from itertools import takewhile

import pytest
from redis import Redis

from support.any_order import AnyOrder
from support.formats import Subject
from support.redis_server import RedisServer
from support.sample import names
from support.suites.every_module import EveryModule
from support.wait import PATIENCE
from support.worker import ROOT, Worker

MODULE = os.environ.get("BLOOMSWAP_TEST_REDISBLOOM")
CHUNK = re.compile(rb'lua\] "BF\.LOADCHUNK" "[^"]+" "(\d+)" "(.*)"\r\n')


def test_server_without_the_commands_gets_advice_before_the_scan(db, worker, redis):
    subject = Subject("redisbloom", db, worker, redis)
    subject.insert(1, 1)
    subject.configure(member="1 / (id - id)")

    report = worker.rebuild("users", status=1)

    assert "no BF.*" in report["error"]
    assert "format: native" in report["remedy"]


class StandIn(RedisServer):
    """A plain Redis whose SETRANGE, with the same arguments, stands in for BF.LOADCHUNK."""

    def command(self):
        return [
            *super().command(),
            *("--rename-command", "SETRANGE", "BF.LOADCHUNK"),
            *("--rename-command", "LLEN", "BF.INFO"),
            *("--rename-command", "LINSERT", "BF.INSERT"),
        ]


def test_denied_loadchunk_is_told_from_one_that_lacks_arguments(db, worker):
    with StandIn() as server:
        server.client.execute_command("ACL SETUSER default -@string")
        worker.redis = server.url
        Subject("redisbloom", db, worker, server.client)

        result = worker.run("run", "--rebuild", "users")

    assert "sending each member" in result.stderr


@pytest.fixture
def chunks_sent(db, tmp_path):
    """Rebuilds into that. Returns the iterator and data of each call."""

    def rebuild(members, **settings):
        db.execute("CREATE TABLE members (name bytea)")
        db.insert("members", members)
        with (
            StandIn() as server,
            Worker(tmp_path, db.url, server.url) as worker,
            socket.create_connection(("127.0.0.1", server.port), PATIENCE) as monitor,
        ):
            lines = monitor.makefile("rb")
            monitor.sendall(b"MONITOR\r\n")
            assert lines.readline() == b"+OK\r\n"
            subject = Subject("redisbloom", db, worker, server.client)
            subject.configure(table="members", **settings)
            worker.rebuild("users")
            server.client.echo("the end")
            calls = takewhile(lambda line: not line.endswith(b'"the end"\r\n'), lines)
            found = filter(None, map(CHUNK.search, calls))
            return [(int(call[1]), codecs.escape_decode(call[2])[0]) for call in found]

    return rebuild


def test_chunks_equal_the_modules_own_dump(chunks_sent):
    with (ROOT / "tests/vectors/redisbloom-dumps.tsv").open() as file:
        dump = [row for row in csv.DictReader(file, delimiter="\t") if row["case"] == "scaling"]
    error_rate, capacity = dump[0]["reserve_args"].split()
    members = [bytes.fromhex(member) for member in dump[0]["keys_hex"].split(",")]

    sent = chunks_sent(members, capacity=int(capacity), error_rate=float(error_rate))

    assert sent == [(int(row["iterator"]), bytes.fromhex(row["data_hex"])) for row in dump[:-1]]


def test_chunks_cover_the_filter_even_where_it_is_all_zero(chunks_sent):
    (_, header), *chunks = chunks_sent([b"alice"], capacity=2_000_000, error_rate=0.25)

    covered = 0
    for iterator, data in chunks:
        covered += len(data)
        assert iterator == covered + 1
    assert covered == int.from_bytes(header[20:28], "little")
    assert any(not any(data) for _, data in chunks)


@pytest.mark.skipif(not MODULE, reason="not run: BLOOMSWAP_TEST_REDISBLOOM names no redisbloom.so")
class WithRealModule:
    @pytest.fixture(scope="class")
    def shared_redis_server(self):
        with RedisServer({"loadmodule": MODULE}) as server:
            yield server


class TestRealModule(WithRealModule, EveryModule):
    @staticmethod
    def bits(redis, key):
        iterator, parts = 1, []
        while iterator:
            iterator, data = redis.execute_command("BF.SCANDUMP", key, iterator)
            parts.append(data or b"")
        return b"".join(parts)

    def test_replica_gets_the_filter_that_the_module_would_build(self, subject, redis_server):
        redis = redis_server.client
        redis.execute_command("BF.RESERVE", "users", 0.0007, 2_000_000)
        redis.execute_command("BF.MADD", "users", *names(1, 20_000))
        expected = self.bits(redis, "users")
        redis.execute_command("BF.MADD", "users", *names(20_001, 21_000))

        with RedisServer({"loadmodule": MODULE}) as replica:
            replica.follow(redis_server)
            subject.publish(20_000, error_rate=None)
            replica.catch_up(redis_server)

            assert self.bits(redis, "users") == expected
            assert self.bits(replica.client, "users") == expected
            assert replica.client.ttl("users") == -1
            assert redis.info("stats")["sync_full"] == 1

    def test_members_are_sent_where_loadchunk_is_denied(self, subject, worker, redis):
        redis.execute_command("ACL", "SETUSER", "default", "-bf.loadchunk")
        try:
            subject.publish(100)
            assert subject.answers(1, 100) == {"maybe"}

            redis.config_set("maxmemory", redis.info("memory")["used_memory"] + (2 << 20))
            subject.configure(capacity=1_000_000)
            redis.config_resetstat()
            subject.refused("memory")
            assert "cmdstat_bf.reserve" not in map(str.lower, redis.info("commandstats"))
        finally:
            redis.execute_command("ACL", "SETUSER", "default", "+@all")

    def test_error_rate_is_derived_where_scandump_is_denied(self, subject, redis):
        redis.execute_command("BF.RESERVE", "users", 0.0001, 2_000)
        redis.execute_command("BF.MADD", "users", *names(1, 5_000))
        redis.execute_command("ACL", "SETUSER", "default", "-bf.scandump")
        try:
            report = subject.publish(5_000, error_rate=None, headroom=0)
        finally:
            redis.execute_command("ACL", "SETUSER", "default", "+@all")

        assert 0.00002 < report["error_rate"] < 0.0001


class ModuleApplication:
    """Adds by each of the three commands in turn."""

    ADDS = ("BF.ADD members", "BF.MADD members", "BF.INSERT members NOCREATE ITEMS")

    def __init__(self, url):
        self._redis = Redis.from_url(url)

    def add(self, member):
        self._redis.execute_command(self.ADDS[member % 3], member)

    def contains(self, members):
        return list(map(bool, self._redis.execute_command("BF.MEXISTS members", *members)))

    def close(self):
        self._redis.close()


class TestMonitor(WithRealModule):
    @pytest.fixture
    def application(self, db, worker, redis_server):
        db.execute("CREATE TABLE members AS SELECT generate_series(1, 10)::bigint AS id")
        size = {"format": "redisbloom", "capacity": 500_000, "error_rate": 1e-4}
        return AnyOrder(db, worker, lambda: ModuleApplication(redis_server.url), **size)

    @pytest.mark.parametrize(
        ("rebuilds", "writes"), [(5, 500), pytest.param(200, 100_000, marks=pytest.mark.slow)]
    )
    def test_no_false_negative_in_any_order(self, application, rebuilds, writes):
        application.loses_nothing(rebuilds, writes)

    def test_the_same_traffic_sees_false_negatives_without_the_count(self, application):
        application.loses_members_without_the_count()

    def test_members_of_any_bytes_are_carried_over(self, db, worker, redis):
        Subject("redisbloom", db, worker, redis).publish(10, capture="reread", monitor=True)
        members = [b"", b"ITEMS", b'" "', b"\\x41", bytes(range(256)) * 1_000]
        members += [bytes([byte]) for byte in range(256) if byte != ord("A")]
        rebuild = worker.frozen_at("monitoring", "users")

        redis.execute_command("BF.MADD", "users", *members[::2])
        redis.execute_command("BF.INSERT", "users", "CAPACITY", 99, "items", *members[1::2])

        rebuild.finish().expect(0)
        answers = redis.execute_command("BF.MEXISTS", "users", *members, "A", "CAPACITY", 99)
        assert answers == [1] * len(members) + [0, 0, 0]
