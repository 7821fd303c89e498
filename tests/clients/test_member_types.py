"""A value in a language's own type is the member that the worker reads from such a column."""

import pytest

from support.clients import CURRENT, RefusedError, Typed
from support.conformance import drivers
from support.native import Answer, Status

NOT_C = [name for name in CURRENT if name != "c"]
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"

COLUMNS = {
    "text": ["", "alice", "用户😀", " a\tb\\ "],
    "bytea": [b"", b"\0\xff\xc3", b"\\x41"],
    "integer": ["0", "42", "-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807", "9007199254740993"],
    "numeric": ["18446744073709551615"],
    "uuid": [UUID.upper(), "00000000-0000-0000-0000-00000000000a"],
}


@drivers(*NOT_C)
@pytest.mark.parametrize("column", COLUMNS)
def test_value_is_the_member_of_its_row(db, worker, handle, column):
    db.execute(f"CREATE TABLE things (thing {column})")
    db.insert("things", COLUMNS[column])
    worker.configure({"users": {"table": "things", "member": "thing", "error_rate": 1e-9}})
    worker.rebuild("users")
    as_is = column in ("text", "bytea")
    values = [value if as_is else Typed(column, value) for value in COLUMNS[column]]

    assert handle.answers(values) == {Answer.MAYBE}
    assert {handle.contains(value) for value in values} == {Answer.MAYBE}
    assert handle.contains("nobody") == Answer.ABSENT


@drivers("redis-py", "lettuce", "ioredis")
def test_number_whose_text_would_be_a_guess_is_refused(handle):
    for call in (handle.contains, handle.may_contain, handle.add):
        with pytest.raises(RefusedError, match="pass") as refusal:
            call(Typed("float", "1234.5"))
        assert "1234" not in str(refusal.value)


@drivers("ioredis")
def test_javascript_number_must_be_a_safe_integer(users, handle, client):
    users.publish(10)
    safe = [str(2**53 - 1), str(1 - 2**53)]

    for text in (str(2**53), str(-(2**53)), "1e21", "NaN", "Infinity"):
        with pytest.raises(RefusedError, match="not a safe integer"):
            handle.add("alice", Typed("float", text))

    assert handle.add(*(Typed("float", text) for text in [*safe, "-0"])) == Status.OK
    assert client.holds([*safe, "0"])
    assert client.contains("alice") == Answer.ABSENT


@drivers("ioredis")
def test_javascript_uuid_takes_each_spelling_that_postgresql_takes(users, db, handle):
    users.publish(10)
    handle.add(UUID)
    digits = UUID.replace("-", "")
    fours = "-".join(digits[at : at + 4] for at in range(0, 32, 4))

    for text in (UUID.upper(), f"{{{UUID}}}", digits, fours):
        assert db.value("SELECT %s::uuid::text", [text]) == UUID
        assert handle.contains(Typed("uuid", text)) == Answer.MAYBE
    for text in ("", UUID[:-1], f"{UUID}0", f"{{{UUID}", UUID.replace("a", "g")):
        with pytest.raises(RefusedError, match="not a UUID"):
            handle.contains(Typed("uuid", text))


@drivers("go-redis")
def test_go_array_that_is_not_a_uuid_is_refused(connect):
    with pytest.raises(RefusedError, match="not a UUID"):
        connect(option="digests")
