"""Each client computes what docs/native-format.md says. The tests see only what reaches Redis."""

from bloomswap._format import Header
from support.conformance import member_in
from support.native import CAPTURE_FLAG_AT, Answer, Status, shard_keys
from support.vectors import native_vectors

JOURNAL = "bloomswap:{users}:users:journal"


def empty_shard(header):
    return header.packed + bytes(header.bits // 8) + b"\xa5"


def write_headers(redis, bits, hashes, shards, key="users"):
    """An add needs no more of a shard than its header."""
    keys = shard_keys(key, shards)
    redis.mset({each: Header(bits, hashes, n, shards).packed for n, each in enumerate(keys)})
    return keys


def start_journal(redis, key, journal):
    redis.setrange(key, CAPTURE_FLAG_AT, b"\1")
    redis.rpush(journal, "sentinel")


def test_hashes(handle, redis):
    write_headers(redis, 0, 0, 1)
    start_journal(redis, "users", JOURNAL)

    for member, times, digest in native_vectors("hash"):
        assert handle.add(bytes.fromhex(member) * int(times)) == Status.OK
        assert redis.rpop(JOURNAL).hex() == digest


def test_shards_and_positions(connect, redis):
    for member, bits, hashes, shards, number, positions in native_vectors("locate"):
        redis.flushall()
        key = write_headers(redis, int(bits), int(hashes), int(shards))[int(number)]
        offsets = {256 + int(each) for each in positions.split(",")}
        handle = connect()

        assert handle.add(member) == Status.OK

        assert [redis.getbit(key, offset) for offset in offsets] == [1] * len(offsets)
        assert redis.bitcount(key, 32, -1) == len(offsets)
        redis.setrange(key, 32 + int(bits) // 8, b"\xa5")
        assert handle.contains(member) == Answer.MAYBE
        for offset in offsets:
            redis.setbit(key, offset, 0)
            assert handle.contains(member) == Answer.ABSENT
            redis.setbit(key, offset, 1)


def test_headers(connect, redis):
    for bits, hashes, number, shards, packed in native_vectors("header"):
        redis.flushall()
        keys = write_headers(redis, int(bits), int(hashes), int(shards))
        redis.set(keys[int(number)], bytes.fromhex(packed))

        assert connect().add(member_in(int(number), int(shards))) == Status.OK


def test_value(handle, redis):
    for bits, hashes, members, value in native_vectors("value"):
        redis.set("users", empty_shard(Header(int(bits), int(hashes), 0, 1)))

        assert handle.add(*members.split(",")) == Status.OK
        assert redis.get("users").hex() == value


def test_journal_keys(connect, redis):
    for key, number, journal in native_vectors("journal"):
        redis.flushall()
        start_journal(redis, write_headers(redis, 128, 3, 4, key)[int(number)], journal)

        assert connect(key=key).add(member_in(int(number), 4)) == Status.OK
        assert redis.llen(journal) == 2


def test_any_damage_to_a_header_outside_its_flag_is_noticed(handle, redis):
    whole = empty_shard(Header(9792, 7, 0, 1))

    def flipped(bit):
        redis.set("users", whole)
        redis.setbit("users", bit, 1 - redis.getbit("users", bit))
        return handle.contains("nobody")

    # The flag comes last, since a client keeps a header once it has read a valid one.
    assert {flipped(bit) for bit in range(256) if bit // 8 != 5} == {Answer.UNAVAILABLE}
    assert {flipped(bit) for bit in range(40, 48)} == {Answer.ABSENT}


def test_impossible_header_is_refused_despite_its_stamp(handle, redis):
    sizes = [(0, 7), (128, 0), (128, 65), (100, 7), (2**32 - 448, 7)]
    places = [(0, 0), (0, 1025), (1, 2)]
    for fields in [(*size, 0, 1) for size in sizes] + [(128, 7, *place) for place in places]:
        redis.set("users", Header(*fields).packed)

        assert handle.add("alice") == Status.ERROR, fields
        assert "does not exist" not in handle.error
        assert redis.strlen("users") == 32


def test_shard_of_a_filter_with_another_count_gives_no_answer(handle, redis):
    redis.set("users", empty_shard(Header(128, 3, 0, 2)))
    redis.set("users:shard:1", empty_shard(Header(128, 3, 1, 3)))
    members = [member_in(0, 2), member_in(1, 2)]

    assert handle.contains_many(members) == [Answer.ABSENT, Answer.UNAVAILABLE]
    assert handle.add(members[1]) == Status.ERROR
