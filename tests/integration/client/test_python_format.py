"""The Python client computes what docs/native-format.md says."""

from importlib import resources
from uuid import UUID

import pytest

from bloomswap import Answer
from bloomswap._format import Header, hash_member, journal_key, shard_of
from support.vectors import native_vectors
from support.worker import ROOT


def test_hashes():
    for member, times, digest in native_vectors("hash"):
        assert hash_member(bytes.fromhex(member) * int(times)) == int(digest, 16)


def test_shards_and_positions():
    for member, bits, hashes, shards, shard, positions in native_vectors("locate"):
        digest = hash_member(member)
        header = Header(int(bits), int(hashes), int(shard), int(shards))

        assert shard_of(digest, header.shards) == header.shard
        assert header.offsets(digest) == [256 + int(each) for each in positions.split(",")]


def test_headers():
    for *fields, packed in native_vectors("header"):
        header = Header(*map(int, fields))

        assert header.packed.hex() == packed
        assert Header.parse(bytes.fromhex(packed), header.shard) == header


def test_journal_keys():
    for key, shard, journal in native_vectors("journal"):
        assert journal_key(key.encode(), int(shard)).decode() == journal


def test_any_damage_outside_the_flag_is_noticed():
    header = Header(9792, 7, 3, 4)
    for bit in range(256):
        damaged = (int.from_bytes(header.packed, "big") ^ 1 << 255 - bit).to_bytes(32, "big")
        if bit // 8 == 5:
            assert Header.parse(damaged, 3) == header
        else:
            with pytest.raises(ValueError, match=r"not a native filter|version|damaged"):
                Header.parse(damaged, 3)


@pytest.mark.parametrize(
    "fields",
    [
        (0, 7, 0, 1),
        (128, 0, 0, 1),
        (128, 65, 0, 1),
        (100, 7, 0, 1),
        (2**32 - 448, 7, 0, 1),
        (128, 7, 0, 0),
        (128, 7, 0, 1025),
        (128, 7, 1, 2),
    ],
)
def test_impossible_header_of_shard_0_is_refused_despite_its_stamp(fields):
    with pytest.raises(ValueError, match="damaged"):
        Header.parse(Header(*fields).packed, 0)


def test_add_script_is_the_one_in_libbloomswap():
    script = resources.files("bloomswap").joinpath("add.lua").read_text()

    assert script == (ROOT / "lib/native/add.lua").read_text()


def test_members_are_hashed_as_postgresql_prints_them():
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"

    assert hash_member(-42) == hash_member("-42") == hash_member(memoryview(b"-42"))
    assert hash_member(UUID(uuid.upper())) == hash_member(uuid)


@pytest.mark.parametrize("member", [True, 1.0, None])
def test_member_whose_text_form_would_be_a_guess_is_refused(member):
    with pytest.raises(TypeError, match=type(member).__name__):
        hash_member(member)


def test_only_absent_is_false():
    assert [answer for answer in Answer if not answer] == [Answer.ABSENT]
    assert Answer.UNAVAILABLE not in (False, None, Answer.ABSENT)
