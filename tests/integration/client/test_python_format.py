"""The Python client's own types. tests/clients holds it to the vectors of the format."""

from importlib import resources
from uuid import UUID

import pytest

from bloomswap import Answer
from bloomswap._format import Header, hash_member
from support.vectors import native_vectors
from support.worker import ROOT


def test_headers():
    for *fields, packed in native_vectors("header"):
        header = Header(*map(int, fields))

        assert header.packed.hex() == packed
        assert Header.parse(bytes.fromhex(packed), header.shard) == header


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
