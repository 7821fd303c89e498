"""`explain` shows what Redis really holds for a member."""

import pytest

from support.formats import BUILT_IN, Subject


def explain(worker, *member):
    return worker.run("--json", "explain", "users", *member).expect(0).report


@pytest.mark.parametrize("format_name", BUILT_IN)
def test_bits_are_the_ones_that_an_add_sets(format_name, db, worker, redis):
    subject = Subject(format_name, db, worker, redis)
    subject.publish(100, **({"shards": 7} if format_name == "native" else {}))
    (member,) = subject.members(101, 101)

    before = explain(worker, member)
    offsets = [bit["offset"] for bit in before["bits"]]
    assert [bit["value"] for bit in before["bits"]] == [
        redis.getbit(before["key"], offset) for offset in offsets
    ]
    for offset in offsets:
        redis.setbit(before["key"], offset, 1)
    after = explain(worker, member)

    assert (before["answer"], after["answer"]) == ("absent", "maybe")
    assert after["bits"] == [{"offset": offset, "value": 1} for offset in offsets]


def test_hashed_bytes_follow_the_encoding_and_the_column_type(db, worker, redis):
    Subject("guava", db, worker, redis).publish(10, member="id")

    lines = worker.run("explain", "users", "7").expect(0).stdout.splitlines()

    assert lines[:2] == ["format    guava", "type      Long"]
    assert "hashed    0700000000000000" in lines
    assert lines[-1] == "answer    maybe"
    assert "secret" not in worker.run("explain", "users", "secret").expect(1).stderr


def test_member_comes_as_hex_or_from_stdin(users, worker):
    assert "no whole" in worker.run("explain", "users", "a").expect(1).stderr
    users.publish(10)

    assert explain(worker, "--hex", "00ff")["hashed"] == "00ff"
    assert "answer    maybe" in worker.run("explain", "users", "-", stdin=b"user1\n").stdout
    worker.run("explain", "users", "-").expect(2)
