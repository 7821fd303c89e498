"""A member's bytes are its PostgreSQL text form in UTF-8, whatever the settings."""

import pytest

from support.sample import SETTINGS

TEXTS = [
    "",
    " ",
    "trailing space ",
    "back\\slash",
    "\\",
    "\\N",
    "\\.",
    "\\x41",
    "new\nline",
    "\n",
    "carriage\rreturn",
    "tab\there",
    "comma,'quote'\"",
    "布隆过滤器",
    "🌸👩‍👩‍👧",
    "e\u0301",
    "long" * 100_000,
]
BYTES = [b"", b"\0", b"\0\0", b"nul\0inside", b"\\x00", b"\n", b"\xff\xfe", bytes(range(256))]
# What an escaping, trimming or truncating mistake would have stored in place of the above.
NEAR_MISSES = [
    "trailing space",
    "back\\\\slash",
    "new\\nline",
    "new",
    "tab\\there",
    "\u00e9",
    "nul",
    "\\xfffe",
]

SOURCES = {
    "table": {"table": "plain", "member": "m"},
    "partitioned table": {"table": "parted", "member": "m"},
    "view": {"table": "viewed", "member": "m"},
    "query": {"query": "SELECT m, 'ignored' FROM plain", "scan": "sequential"},
}


@pytest.fixture
def rebuild(worker):
    def rebuild(**source):
        worker.configure({"users": {"error_rate": SETTINGS["error_rate"]} | source})
        return worker.rebuild("users")

    return rebuild


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("kind", "members"), [("text", TEXTS), ("bytea", BYTES)], ids=["text", "bytea"]
)
def test_awkward_members_round_trip(db, rebuild, worker, client, source, kind, members):
    db.execute(f"""
        CREATE TABLE plain (m {kind});
        CREATE VIEW viewed AS TABLE plain;
        CREATE TABLE parted (m {kind}) PARTITION BY HASH (m);
        CREATE TABLE even PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odd PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1)""")
    db.insert("plain", [None, *members, None])
    db.execute("INSERT INTO parted TABLE plain")

    report = rebuild(**SOURCES[source])

    assert (report["rows"], report["nulls"]) == (len(members), 2)
    assert client.holds(members)
    assert client.count_maybe(NEAR_MISSES) == 0
    assert set(worker.contains("users", members)) == {"maybe"}


def test_null_is_not_the_empty_member(db, rebuild, client):
    db.execute("CREATE TABLE plain (m text)")
    db.insert("plain", ["a", None])

    rebuild(**SOURCES["table"])

    assert client.count_maybe(["", "NULL", "\\N"]) == 0


HOSTILE_SETTINGS = {
    "DateStyle": "German, DMY",
    "IntervalStyle": "sql_standard",
    "TimeZone": "Asia/Kathmandu",
    "extra_float_digits": "-5",
    "bytea_output": "escape",
    "client_encoding": "LATIN1",
}
TEXT_FORMS = [
    ("smallint", "-7", "-7"),
    ("integer", "-2147483648", "-2147483648"),
    ("bigint", "9223372036854775807", "9223372036854775807"),
    ("numeric(6, 2)", "1.5", "1.50"),
    ("float8", "0.30000000000000004", "0.30000000000000004"),
    ("uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("date", "2024-02-29", "2024-02-29"),
    ("timestamptz", "2024-02-29 23:30+02", "2024-02-29 21:30:00+00"),
    ("interval", "1 day 2 hours", "1 day 02:00:00"),
    ("boolean", "yes", "t"),
    ("inet", "192.0.2.1", "192.0.2.1"),
    ("char(8)", "ab", "ab"),
    ("varchar(8)", "ab ", "ab "),
    ("text", "naïve 花", "naïve 花"),
    ("bytea[]", '{"\\\\x00ff"}', '{"\\\\x00ff"}'),
    ("padded", "ab", "ab"),
    ("nested_blob", "\\x00ff", b"\x00\xff"),
]


@pytest.mark.parametrize("kind", ["table", "query"])
def test_text_form_ignores_database_and_session_settings(db, worker, kind):
    db.execute("""
        CREATE DOMAIN padded AS char(8);
        CREATE DOMAIN blob AS bytea;
        CREATE DOMAIN nested_blob AS blob""")
    filters = {}
    for index, (column_type, literal, _) in enumerate(TEXT_FORMS):
        table = f"t{index}"
        db.execute(f"CREATE TABLE {table} AS SELECT %s::{column_type} AS m", [literal])
        sources = {"table": {"table": table, "member": "m"}, "query": {"query": f"TABLE {table}"}}
        filters[table] = sources[kind] | {"error_rate": SETTINGS["error_rate"]}
    for name, value in HOSTILE_SETTINGS.items():
        db.execute(f"ALTER DATABASE {db.name} SET {name} = '{value}'")
    worker.configure(filters)

    session = {"PGTZ": "America/Lima", "PGDATESTYLE": "SQL, MDY", "PGCLIENTENCODING": "SJIS"}
    worker.run("run", "--rebuild-all", env=session).expect(0)

    wrong = [
        column_type
        for table, (column_type, _, text) in zip(filters, TEXT_FORMS, strict=True)
        if worker.contains(table, [text]) != ["maybe"]
    ]
    assert wrong == []


@pytest.mark.parametrize("source", ["table", "query"])
@pytest.mark.parametrize(("encoding", "member"), [("LATIN1", "naïve café"), ("EUC_CN", "过滤器")])
def test_members_are_utf8_in_any_database(postgres, rebuild, client, source, encoding, member):
    with postgres.create_database(encoding) as legacy:
        legacy.execute("CREATE TABLE plain (m text)")
        legacy.insert("plain", [member, "ascii"])

        rebuild(postgres=legacy.url, **SOURCES[source])

    assert client.holds([member, "ascii"])


def test_member_that_holds_the_scans_separator_stays_whole(users, db, client):
    members = ["left\x01right", "\x01"]
    users.insert(1, 2_000)  # so that the first ranges are still sent as joined text
    db.execute("INSERT INTO users (name) SELECT unnest(%s)", [members])

    assert users.publish(10)["rows"] == 2_012
    assert client.holds(members)
    assert client.count_maybe(["left", "right", ""]) == 0


def test_separators_that_two_jobs_meet_mid_range_cost_no_row(users, db, worker):
    db.execute("""
        INSERT INTO users SELECT n, 'user' || n || repeat(chr(1), (n % 30011 = 0)::int)
        FROM generate_series(1, 200000) n""")
    users.configure(jobs=2, capacity=200_000, error_rate=1e-4)

    assert worker.rebuild("users")["rows"] == 200_000
    worker.configure({"users": {"query": "SELECT name FROM users", "scan": "sequential"}})
    worker.run("verify", "users").expect(0)


def test_slices_of_integers_that_are_partly_or_wholly_null_are_counted(db, worker, client):
    db.execute("""
        CREATE TABLE users AS SELECT CASE WHEN n > 5000 AND n % 2 = 0 THEN -n END AS id
        FROM generate_series(1, 10000) n""")
    worker.configure({"users": {"table": "users", "member": "id"}})

    report = worker.rebuild("users")

    assert (report["rows"], report["nulls"]) == (2_500, 7_500)
    assert client.holds([str(-n) for n in range(5002, 10001, 2)])
