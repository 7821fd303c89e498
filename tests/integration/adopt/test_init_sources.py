"""`init` proposes all that the application adds from, and is sure only if nothing is left over."""

import re

import pytest

from support.adoption import REDISSON, ROWS, delete_accounts, init, settings, take_next_steps, urls
from support.shards import PATTERN, create_shards

ACCOUNTS = {"table": "accounts", "member": "email"}


def keeps_every_bit(worker, redis, result, env=None):
    bits = redis.get("seen")
    worker.run("run", env=urls(worker) | (env or {})).expect(0)
    worker.run("--rebuild-all", env=urls(worker) | (env or {})).expect(0)
    return redis.get("seen") == bits and "a sure match" in result.stderr


@pytest.mark.parametrize(
    ("setup", "other"),
    [
        (
            "CREATE TABLE invitations AS SELECT 'guest' || generate_series(1, 80) AS address",
            {"table": "invitations", "member": "address"},
        ),
        (
            "ALTER TABLE accounts ADD alias text;"
            "UPDATE accounts SET alias = 'a' || id WHERE id < 81",
            {"table": "accounts", "member": "alias"},
        ),
        (
            "CREATE TABLE leads AS SELECT email FROM accounts WHERE id < 300 "
            "UNION ALL SELECT 'lead' || generate_series(1, 200)",
            {"table": "leads", "member": "email"},
        ),
    ],
    ids=["table", "column", "overlapping"],
)
def test_second_source_is_proposed_too(application, db, worker, redis, setup, other):
    db.execute(setup)
    application(**REDISSON, sources=[ACCOUNTS, other])

    result = init(worker)

    assert re.findall(r"- table: public.(\w+)", result.stdout) == ["accounts", other["table"]]
    assert keeps_every_bit(worker, redis, result)


def test_deletes_of_the_first_table_do_not_explain_the_second_away(application, db, worker):
    db.execute("CREATE TABLE guests AS SELECT 'guest' || generate_series(1, 800) AS email")
    delete_accounts(db, "id <= 800")
    application(**REDISSON, sources=[ACCOUNTS, ACCOUNTS | {"table": "guests"}])

    assert "- table: public.guests" in init(worker).stdout


def test_stale_export_is_no_sure_match(application, db, worker):
    db.execute("INSERT INTO accounts (email) SELECT 'more' || generate_series(1, 18000)")
    application(**REDISSON | {"capacity": 30_000})
    db.execute("CREATE TABLE export AS SELECT email FROM accounts WHERE id <= 19400")
    db.execute("DROP TABLE accounts")

    said = init(worker).stderr

    assert "a sure match" not in said
    assert re.search(r"a rebuild drops the other [4-7]\d\d,", said)


def test_few_rows_show_that_the_application_trims(application, db, worker, redis):
    db.execute("INSERT INTO accounts (email) SELECT 'more' || generate_series(1, 18000)")
    db.execute("UPDATE accounts SET email = email || ' ' WHERE id % 650 = 0")
    application(**REDISSON | {"capacity": 30_000}, member="trim(email)")

    result = init(worker)

    assert "btrim(email" in settings(result)["member"]
    assert keeps_every_bit(worker, redis, result)


def test_lower_case_that_the_database_cannot_make_is_no_match(application, db, worker):
    db.execute("INSERT INTO accounts (email) SELECT 'more' || generate_series(1, 18000)")
    db.execute("UPDATE accounts SET email = 'É' || email WHERE id % 650 = 0")
    application(**REDISSON | {"capacity": 30_000}, member="replace(lower(email), 'É', 'é')")
    db.execute('DROP COLLATION IF EXISTS "und-x-icu"')

    assert re.search(r"lacks \d\d with capitals, accents", init(worker, status=1).stderr)


@pytest.mark.parametrize("member", ["code", "id"])
def test_numbered_tables_become_a_pattern(application, db, worker, redis, member):
    db.execute("DROP TABLE accounts")
    create_shards([db], rows=ROWS)
    application(**REDISSON, table=PATTERN, member=member)

    result = init(worker)

    assert settings(result)["table"] == f"'public.{PATTERN}'"
    assert keeps_every_bit(worker, redis, result)


def test_numbered_table_that_the_application_leaves_out_rules_out_the_pattern(
    application, db, worker, redis
):
    create_shards([db], rows=ROWS, tables=3)
    application(**REDISSON, table="t_link_[01]", member="code")

    result = init(worker)

    assert sorted(re.findall(r"- table: public.(\w+)", result.stdout)) == ["t_link_0", "t_link_1"]
    assert keeps_every_bit(worker, redis, result)


def test_each_database_that_is_given_is_searched(application, db, worker, redis):
    with db.server.create_database() as other:
        create_shards([db, other], rows=ROWS)
        sources = [{"postgres": each.url} for each in (db, other)]
        application(**REDISSON, table=PATTERN, member="code", sources=sources)

        result = init(worker, "--postgres", db.url, "--postgres", other.url)

        assert result.stdout.count(f"table: 'public.{PATTERN}'") == 2
        assert "export DATABASE_URL_2=" in result.stderr
        assert other.name not in result.stdout
        assert keeps_every_bit(worker, redis, result, {"DATABASE_URL_2": other.url})


@pytest.mark.parametrize("partitions", [8, 64])
def test_table_with_many_hash_partitions_is_matched(application, db, worker, partitions):
    db.execute("CREATE TABLE people (email text) PARTITION BY HASH (email)")
    for n in range(partitions):
        bounds = f"MODULUS {partitions}, REMAINDER {n}"
        db.execute(f"CREATE TABLE people{n} PARTITION OF people FOR VALUES WITH ({bounds})")
    db.execute(
        "INSERT INTO people SELECT 'person' || n || '@example.org' FROM generate_series(1, 40000) n"
    )
    application(**REDISSON | {"capacity": 50_000}, table="people")

    assert settings(init(worker))["table"] == "public.people"


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("del_flag int DEFAULT 0", "1"),
        ("deleted_at timestamptz", "now()"),
        ("deleted bool", "true"),
    ],
)
def test_where_for_marked_rows_is_offered(application, db, worker, column, value):
    db.execute(f"ALTER TABLE accounts ADD {column}")
    db.execute(f"UPDATE accounts SET {column.split()[0]} = {value} WHERE id % 10 = 0")
    application(**REDISSON)

    result = init(worker)

    assert "# 200 rows are marked as deleted" in result.stdout
    worker.config.write_text(result.stdout.replace("# where:", "where:"))
    assert worker.tick(env=urls(worker))["rows"] == ROWS - 200


def test_expression_finds_its_table(application, db, worker, redis):
    member = "city || '/' || email"
    db.execute("CREATE TABLE cities AS SELECT DISTINCT city FROM accounts")
    application(**REDISSON, member=member)

    result = init(worker, "--member", member)

    assert settings(result)["table"] == "public.accounts"
    assert keeps_every_bit(worker, redis, result)
    assert "columns that --member needs" in init(worker, "--member", "a || b", status=1).stderr


def test_filter_over_its_capacity_is_named(application, worker):
    application(**REDISSON | {"capacity": ROWS // 3, "error_rate": 1e-4})

    assert "over the capacity of 666" in init(worker).stderr
    assert "over the capacity of 666" in worker.run("check", env=urls(worker)).stderr


def test_long_key_gives_a_name_of_whole_words(application, worker):
    application("userRegisterCachePenetrationBloomFilterV2", **REDISSON)
    application(":".join(["several"] * 12), **REDISSON)

    result = init(worker)

    assert "\n  userregistercachepenetrationbloomfilterv2:\n" in result.stdout
    assert re.search(r"\n  (several_)+several:\n", result.stdout)
    take_next_steps(worker, result)
