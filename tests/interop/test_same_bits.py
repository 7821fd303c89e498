"""From the same members, bloomswap and the real client set the same bits."""

import random
import re
import uuid

import pytest

from support.java import OLDER
from support.worker import ROOT

SIZE = {"capacity": 2000, "error_rate": 0.001}

CODECS = {
    "string": "org.redisson.client.codec.StringCodec",
    "kryo5": "",  # the default from 3.19
    "marshalling": "",  # and before
    "jackson": "org.redisson.codec.JsonJacksonCodec",
    "bytes": "org.redisson.client.codec.ByteArrayCodec",
}
COLUMNS = {
    "String": "text",
    "Long": "bigint",
    "Integer": "integer",
    "UUID": "uuid",
    "byte[]": "bytea",
}


def strings(rng):
    """Each length at which a hash or a codec changes course, in each width of character."""
    lengths = [*range(70), 126, 127, 128, 129, 255, 256, 257, 1000, 8190, 8191, 8192, 70_000]
    runs = [character * length for character in "aé中😀" for length in lengths]
    edges = [*range(1, 0x100), 0x7FF, 0x800, 0x2028, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF]
    alphabet = [chr(point) for point in edges]
    mixed = ["".join(rng.choices(alphabet, k=rng.randrange(80))) for _ in range(200)]
    # Jackson works in segments of some hundred characters, which can part a surrogate pair.
    return [*runs, *alphabet, *mixed, "a" + "😀" * 5000, "null", "\\N", " padded ", '"\\u0041"']


def integers(rng, width):
    near_powers = [sign * 2**n + by for n in range(width) for sign in (1, -1) for by in (-1, 0, 1)]
    limit = 2 ** (width - 1)
    numbers = near_powers + [rng.randrange(-limit, limit) >> n % width for n in range(300)]
    return [number for number in numbers if -limit <= number < limit]


def awkward(type):
    rng = random.Random(type)
    if type == "String":
        return strings(rng)
    if type == "UUID":
        numbers = [0, 2**128 - 1, *(rng.getrandbits(128) for _ in range(300))]
        return [str(uuid.UUID(int=number)) for number in numbers]
    if type == "byte[]":
        return [b"\0", b"\\x00", b"\xff\xfe", *(rng.randbytes(size) for size in range(200))]
    return integers(rng, 64 if type == "Long" else 32)


def load(db, type, column=None):
    members = awkward(type)
    db.execute(f"CREATE TABLE members (member {column or COLUMNS[type]})")
    db.insert("members", members)
    return members


def build(worker, redis, **settings):
    """Builds the filter `ours` from nothing, and returns its bits."""
    redis.delete("ours", "{ours}:config", "bloomswap:{ours}:ours:state")
    source = {"table": "members", "member": "member", "capture": "none"}
    worker.configure({"ours": source | SIZE | settings})
    worker.rebuild("ours")
    return redis.get("ours")


def assert_same_bits(ours, theirs, what):
    """SETBIT makes a string that ends with its last set bit."""
    assert any(theirs)
    same = ours.rstrip(b"\0") == theirs.rstrip(b"\0")
    assert same, what


def check_redisson(java, worker, redis_server, members, type, codec, /, **settings):
    redis = redis_server.client
    java.redisson(redis_server.port, codec, type, CODECS[codec], **SIZE).add(*members)
    name = "jackson4.2" if codec == "jackson" and java.libraries != OLDER else codec

    ours = build(worker, redis, format="redisson", codec=name, **settings)

    assert_same_bits(ours, redis.get(codec), codec)
    geometry = ["size", "hashIterations", "expectedInsertions"]
    assert redis.hmget("{ours}:config", geometry) == redis.hmget(f"{{{codec}}}:config", geometry)
    newcomer = java.redisson(redis_server.port, "ours", type, CODECS[codec])
    assert all(newcomer.contains(members[::20]))


@pytest.mark.parametrize("type", COLUMNS)
def test_redisson(java, db, worker, redis_server, type):
    members = load(db, type)

    for codec in ["bytes"] if type == "byte[]" else ["string", "kryo5", "jackson"]:
        check_redisson(java, worker, redis_server, members, type, codec)


@pytest.mark.parametrize("type", ["String", "Long", "Integer", "UUID"])
def test_redisson_before_kryo(oldest_java, db, worker, redis_server, type):
    members = load(db, type)

    check_redisson(oldest_java, worker, redis_server, members, type, "marshalling")


def test_marshalling_of_nul_and_of_the_longest_lengths(oldest_java, db, worker, redis_server):
    """Only a bytea can hold a NUL. An emoji is two units, so it reaches a length at half."""
    lengths = [1, 7, 8, 33, 255, 256, 257, 32_768, 65_535, 65_536, 65_537]
    runs = [character * length for character in "\0a中😀" for length in lengths]
    mixed = [f"{'a' * n}\0{rest}" for n in range(40) for rest in ("", "b" * 20, "😀\0é")]
    members = [text.encode() for text in [*runs, *mixed, "a" + "😀" * 32_768]]
    db.execute("CREATE TABLE members (member bytea)")
    db.insert("members", members)

    check_redisson(
        oldest_java, worker, redis_server, members, "String", "marshalling", type="String"
    )


def test_wrong_codec_over_an_old_default_is_refused_with_the_right_one(
    oldest_java, db, worker, redis_server
):
    members = load(db, "Long")
    application = oldest_java.redisson(redis_server.port, "ours", "Long", **SIZE)
    application.add(*members)
    settings = {"table": "members", "member": "member", "format": "redisson", "capture": "none"}

    worker.configure({"ours": settings | {"codec": "kryo5"}})
    assert "`codec: marshalling` and `type: Long`" in worker.rebuild("ours", status=3)["error"]

    worker.configure({"ours": settings | {"codec": "marshalling"}})
    worker.rebuild("ours")
    assert all(application.contains(members))


@pytest.mark.slow
def test_full_redisson_filter_errs_above_its_rate_whoever_fills_it(java, db, worker, redis_server):
    size = {"capacity": 55_000, "error_rate": 0.03}
    db.execute("CREATE TABLE members AS SELECT generate_series(1, 55000::bigint) AS member")
    theirs = java.redisson(redis_server.port, "theirs", "Long", **size)
    theirs.add(*range(1, 55_001))

    ours = build(worker, redis_server.client, format="redisson", codec="kryo5", **size)

    assert_same_bits(ours, redis_server.client.get("theirs"), "a full filter")
    assert theirs.contains(range(-100_000, 0)).count(True) / 100_000 > 0.033


@pytest.mark.parametrize(
    ("type", "column", "member"),
    [
        ("UUID", "char(36)", "upper(member)"),
        ("Long", "numeric", "member"),
        ("Integer", "bigint", "member"),
    ],
)
def test_redisson_with_a_type_other_than_the_columns(
    java, db, worker, redis_server, type, column, member
):
    members = load(db, type, column)

    for codec in ["string", "kryo5"]:
        check_redisson(java, worker, redis_server, members, type, codec, type=type, member=member)


@pytest.mark.parametrize(
    ("type", "funnel", "setting"),
    [
        ("String", "string", "auto"),
        ("String", "string_twice", "string_twice"),
        ("String", "unencoded_chars", "unencoded_chars"),
        ("Long", "long", "auto"),
        ("Long", "string", "string"),
        ("Integer", "integer", "auto"),
        ("UUID", "string", "auto"),
        ("byte[]", "bytes", "auto"),
    ],
)
def test_guava(java, db, worker, redis, type, funnel, setting):
    members = load(db, type)

    for strategy in ["mitz64", "mitz32", "helper64", "helper32"]:
        theirs = java.guava(strategy, funnel, type, **SIZE)
        theirs.add(*members)
        ours = build(worker, redis, format="guava", strategy=strategy, funnel=setting)
        assert_same_bits(ours, theirs.bits(), strategy)


def test_guava_versions_that_disagree_on_the_hashes_both_find_their_bits(java, db, worker, redis):
    size = {"capacity": 2, "error_rate": 0.022}
    db.execute("CREATE TABLE members AS SELECT unnest(ARRAY['alice', 'bob']) AS member")
    theirs = java.guava("mitz64", "string", "String", **size)
    theirs.add("alice", "bob")

    ours = int.from_bytes(build(worker, redis, format="guava", **size), "big")

    needed = int.from_bytes(theirs.bits(), "big")
    assert needed & ~ours == 0
    assert (needed == ours) == (java.libraries != OLDER)


def test_the_manuals_example_of_a_composite_member(java, db, worker, redis_server, redis):
    page = (ROOT / "docs/adopting.md").read_text(encoding="utf-8")
    (example,) = [b for b in re.findall(r"```yaml\n(.*?)```", page, re.S) if "codec: bytes" in b]
    servers = f"postgres: {worker.postgres}\nredis: {worker.redis}\ndefaults: {{grace: 0s}}\n"
    worker.config.write_text(servers + example)
    db.execute("""CREATE TABLE follows AS
                  SELECT n::bigint AS follower, n * 10000000000 AS followee
                  FROM generate_series(1, 500) n""")
    pairs = db.column("SELECT follower || ',' || followee FROM follows")
    size = {"capacity": 1_000_000, "error_rate": 0.03}
    application = java.redisson(redis_server.port, "follows", "Follow", CODECS["jackson"], **size)
    application.add(*pairs)
    theirs = redis.get("follows")

    assert worker.rebuild("follows")["outcome"] == "rebuilt"

    assert_same_bits(redis.get("follows"), theirs, "follows")
    assert all(application.contains(pairs))
