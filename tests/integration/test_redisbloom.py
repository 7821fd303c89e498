"""BF.* filters. No package has the real module, so its tests are skipped unless
BLOOMSWAP_TEST_REDISBLOOM names a redisbloom.so. tests/interop runs the shared ones on Kvrocks."""

import codecs
import csv
import os
import re
import socket
from itertools import takewhile

import pytest

from integration import test_formats
from support.formats import Subject
from support.redis_server import RedisServer
from support.sample import names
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


@pytest.fixture
def chunks_sent(db, tmp_path):
    """Rebuilds into a plain Redis on which SETRANGE, with the same arguments, stands in for
    BF.LOADCHUNK. Returns the iterator and data of each call."""

    class StandIn(RedisServer):
        def command(self):
            return [
                *super().command(),
                *("--rename-command", "SETRANGE", "BF.LOADCHUNK"),
                *("--rename-command", "LLEN", "BF.INFO"),
            ]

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


class EveryModule(test_formats.TestEveryFormat):
    """What holds on any server with BF.*. A subclass names the server as `shared_redis_server`."""

    @pytest.fixture
    def subject(self, db, worker, redis):
        return Subject("redisbloom", db, worker, redis)

    @staticmethod
    def info(redis):
        reply = redis.execute_command("BF.INFO", "users")
        return dict(zip(reply[::2], reply[1::2], strict=True))

    def test_many_members(self, subject, redis):
        subject.publish(40_000)

        assert subject.answers(1, 40_000) == {"maybe"}
        assert self.info(redis)[b"Number of filters"] == 1

    def test_first_capacity_is_kept_until_the_rows_outgrow_it(self, subject, worker, redis):
        redis.execute_command("BF.RESERVE", "users", 0.001, 2_000)
        redis.execute_command("BF.MADD", "users", *names(1, 2_500))
        assert self.info(redis)[b"Capacity"] == 6_000

        subject.publish(100, headroom="50%")
        assert self.info(redis)[b"Capacity"] == 2_000

        subject.insert(101, 3_000)
        worker.rebuild("users")
        assert self.info(redis)[b"Capacity"] == 4_500

    def test_application_can_add_past_the_capacity(self, subject, redis):
        subject.publish(100, capacity=100)

        redis.execute_command("BF.MADD", "users", *names(101, 1_000))
        assert subject.answers(1, 1_000) == {"maybe"}

    def test_late_members_survive_in_a_full_filter(self, subject, worker):
        capture = {"column": "id", "overlap": 10}
        subject.publish(100, capacity=100, error_rate=0.1, capture=capture)
        rebuild = worker.frozen_at("catch_up", "users")
        subject.insert(101, 5_000)

        rebuild.resume().wait().expect(0)
        assert subject.answers(1, 5_000) == {"maybe"}

    def test_add_to_a_full_filter_fails(self, subject, worker, redis):
        redis.execute_command("BF.RESERVE", "users", 1e-9, 2, "NONSCALING")

        assert "full" in worker.run("add", "users", "a", "b", "c").expect(1).stderr

    def test_error_inside_a_reply_stops_the_swap(self, subject, worker, redis):
        subject.publish(100, capture={"column": "id", "overlap": 10})
        rebuild = worker.frozen_at("catch_up", "users")
        subject.insert(101, 110)
        (shadow,) = redis.keys("*:shadow-*")
        redis.delete(shadow)
        redis.execute_command("BF.RESERVE", shadow, 1e-9, 2, "NONSCALING")
        redis.expire(shadow, 100)

        assert "full" in rebuild.resume().wait().expect(1).report["error"]
        assert subject.answers(1, 100) == {"maybe"}

    def test_filter_made_anew_by_an_add_is_due(self, subject, worker, redis):
        subject.publish(100, schedule="@yearly")
        redis.delete("users")
        redis.execute_command("BF.RESERVE", "users", 1e-9, 10_000)
        redis.execute_command("BF.ADD", "users", "user101")

        assert worker.tick(without=["imprint"])["outcome"] == "not_due"
        assert worker.tick()["outcome"] == "rebuilt"


@pytest.mark.skipif(not MODULE, reason="not run: BLOOMSWAP_TEST_REDISBLOOM names no redisbloom.so")
class TestRealModule(EveryModule):
    @pytest.fixture(scope="class")
    def shared_redis_server(self):
        with RedisServer({"loadmodule": MODULE}) as server:
            yield server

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
