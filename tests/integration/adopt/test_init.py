"""`init` finds a filter's source and encoding, or says that it cannot. The filters here are made by
bloomswap and then disowned; tests/interop has those of real applications."""

import json
import re
from functools import partial

import pytest

from support.adoption import (
    REDISSON,
    ROWS,
    add_other_keys,
    create_accounts,
    create_decoys,
    delete_accounts,
    init,
    settings,
    take_next_steps,
    urls,
)
from support.cluster import Cluster
from support.ids import BitmapApplication
from support.keys import dump_all, helper_keys
from support.traffic import Traffic

GUAVA = {"format": "guava", "capacity": 100_000, "error_rate": 0.001}


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (REDISSON, {"member": "email", "codec": "kryo5", "capacity": "5000", "error_rate": "0.03"}),
        (REDISSON | {"member": "id", "type": "Integer"}, {"member": "id", "type": "Integer"}),
        (REDISSON | {"member": "token", "codec": "jackson4.2"}, {"codec": "jackson4.2"}),
        (REDISSON | {"member": "lower(email)", "codec": "marshalling"}, {"codec": "marshalling"}),
        (GUAVA | {"strategy": "helper32", "funnel": "string_twice"}, {"capacity": "100000"}),
        (GUAVA | {"member": "id", "capacity": 4_096}, {"capacity": "4096", "funnel": "long"}),
        ({"format": "gozero", "bits": 64_000}, {"bits": "64000"}),
        ({"format": "bitmap", "member": "id"}, {"member": "id"}),
    ],
    ids=["string", "integer", "uuid", "lower", "helper", "guava", "gozero", "bitmap"],
)
def test_printed_config_gives_the_applications_bits(application, db, worker, redis, spec, expected):
    create_decoys(db, 5, ROWS)
    application(**spec)
    before = dump_all(redis)
    bits = redis.get("seen")

    result = init(worker, *([] if spec["format"] == "redisson" else ["--key", "seen"]))

    assert dump_all(redis) == before
    assert "a sure match" in result.stderr
    assert settings(result).items() >= (expected | {"table": "public.accounts"}).items()
    take_next_steps(worker, result)
    assert len(helper_keys(redis, "state")) == 1
    assert redis.get("seen") == bits


def test_pinned_size_repairs_a_flush(application, worker, redis):
    application(**REDISSON)
    before = redis.get("seen"), redis.hgetall("{seen}:config")
    take_next_steps(worker, init(worker))
    redis.flushall()

    worker.tick(env=urls(worker))

    assert (redis.get("seen"), redis.hgetall("{seen}:config")) == before


@pytest.mark.parametrize("member", ["email", "id", "token"])
def test_no_match_is_offered_without_the_right_table(application, db, worker, member):
    create_decoys(db, 15, ROWS)
    application(**REDISSON, member=member)
    db.execute("DROP TABLE accounts")

    result = init(worker, status=1)

    assert result.stdout == ""
    assert "no clear match: tried 69 columns of 18 tables as redisson" in result.stderr
    assert "not clear: the filter holds" in result.stderr


@pytest.mark.parametrize("last", [ROWS - 15, ROWS + 5])
def test_table_with_nearly_the_same_ids_is_not_taken_for_the_source(application, db, worker, last):
    application(**REDISSON, member="id")
    db.execute(
        f"DROP TABLE accounts; CREATE TABLE posts AS SELECT generate_series(1, {last}::int8)"
    )

    assert "its ids end elsewhere" in init(worker, status=1).stderr


@pytest.mark.parametrize(("member", "where"), [("email", "id % 3 = 1"), ("id", "id > 1400")])
def test_deleted_rows_explain_what_the_table_lacks(application, db, worker, member, where):
    application(**REDISSON, member=member)
    delete_accounts(db, where)

    assert "a sure match" in init(worker).stderr


def test_ids_are_matched_while_the_application_writes(application, db, worker):
    application(format="bitmap", member="id")
    insert = "INSERT INTO accounts (id) VALUES (%s)"
    connect = partial(BitmapApplication, worker.redis, "seen")

    with Traffic(db, connect, insert=insert, first_member=ROWS + 1) as traffic:
        traffic.wait_for_writes(10)
        result = init(worker, "--key", "seen", "--table", "accounts")

    assert settings(result)["member"] == "id"


def test_unexplained_members_need_the_keys_word_or_the_users(application, db, worker, redis):
    ghosts = "SELECT email FROM accounts UNION ALL SELECT 'gone' || generate_series(1, 800)"
    application(**REDISSON, query=ghosts)

    assert "accounts for about 2,000 of its 2," in init(worker, status=1).stderr
    assert "a likely match" in init(worker, "--table", "accounts").stderr

    redis.rename("seen", "account-emails")
    redis.rename("{seen}:config", "{account-emails}:config")
    assert re.search(r"a rebuild drops the other [78]\d\d,", init(worker).stderr)


def test_rows_that_the_application_spells_otherwise_need_the_users_word(application, db, worker):
    db.execute("UPDATE accounts SET email = email || '.' WHERE id % 50 = 0")
    member = "rtrim(email, '.')"
    application("accounts", **REDISSON, member=member)

    assert "not clear" in init(worker, status=1).stderr
    assert "in another spelling" in init(worker, "--table=accounts").stderr
    assert "a sure match" in init(worker, "--table=accounts", f"--member={member}").stderr


def test_twin_tables_are_told_apart_only_by_name(application, db, worker):
    db.execute("CREATE TABLE backup AS TABLE accounts")
    application(**REDISSON)

    refused = init(worker, status=1).stderr

    assert "email in public.accounts" in refused
    assert "email in public.backup" in refused
    assert settings(init(worker, "--table", "backup"))["table"] == "public.backup"
    application("bf:Accounts", **REDISSON)
    result = init(worker)
    assert settings(result)["table"] == "public.accounts"
    assert "seen: no clear match" in result.stderr


@pytest.mark.parametrize("member", ["email", "lower(email)"])
def test_one_row_with_capitals_decides_the_spelling(application, db, worker, member):
    db.execute(f"UPDATE accounts SET email = lower(email) WHERE id <> {ROWS - 2}")
    application(**REDISSON | {"error_rate": 1e-4}, member=member)

    result = init(worker)

    assert ("lower(email" in settings(result)["member"]) == (member != "email")
    assert "No row shows" not in result.stdout


def test_rounder_size_with_too_few_hashes_is_not_taken(application, worker, redis):
    """10,000 at 1% has as many bits, and seven of the eight hashes, so it finds every member."""
    application(**GUAVA | {"capacity": 8_000, "error_rate": 0.003162})
    bits = redis.get("seen")

    take_next_steps(worker, init(worker, "--key=seen", "--table=accounts", "--member=email"))

    assert redis.get("seen") == bits


def test_expression_is_tried_when_it_is_given(application, db, worker, redis):
    member = "'user:' || id"
    application(**REDISSON, member=member)
    bits = redis.get("seen")
    assert "--member" in init(worker, status=1).stderr
    db.execute('CREATE VIEW "Live" AS TABLE accounts')

    result = init(worker, "--table", '"Live"', "--member", member)

    assert settings(result)["capture"] == "reread"
    take_next_steps(worker, result)
    assert redis.get("seen") == bits


def test_key_of_a_redis_template_is_found_by_its_name(application, worker, redis):
    serialized = b"\xac\xed\x00\x05t\x00\x05names"
    application(**GUAVA)
    redis.rename("seen", serialized)

    result = init(worker, "--key", "names")

    assert settings(result)["key"] == "!!binary rO0ABXQABW5hbWVz"
    assert "\n  names:\n" in result.stdout
    take_next_steps(worker, result)
    assert serialized in helper_keys(redis, "state")[0]


@pytest.mark.parametrize("key", ["${HOME} #1: 'é' \"🌸\"", "{tag}:a\\b", "null", "tab\t"])
def test_odd_names_stay_data(application, db, worker, redis, key):
    application(key.replace("${", "$${"), **REDISSON)
    db.execute("""
        ALTER TABLE accounts RENAME email TO "E-mail's #${X}";
        ALTER TABLE accounts RENAME TO "Odd
        ""table"" é" """)
    bits = redis.get(key)

    take_next_steps(worker, init(worker))

    assert key.encode() in helper_keys(redis, "state")[0]
    assert redis.get(key) == bits


def test_capture_is_exact_and_installs_nothing(application, worker):
    application(**REDISSON)

    result = init(worker)

    assert settings(result).items() >= {"capture": "reread", "monitor": "true"}.items()
    assert "MONITOR slows Redis" in result.stdout.replace("\n    #", "")
    assert "bloomswap install" not in result.stderr


@pytest.mark.slow
def test_large_table_gets_a_trigger_beside_the_monitor(application, db, worker):
    db.execute("CREATE UNLOGGED TABLE big AS SELECT generate_series(1, 5200000) AS id; ANALYZE big")
    application(format="bitmap", table="big", member="id")

    result = init(worker, "--key=seen", "--table=big")

    assert settings(result).items() >= {"capture": "trigger", "monitor": "true"}.items()


def test_ids_whose_largest_cannot_be_read_are_a_likely_match(application, db, worker):
    db.execute("""
        CREATE FUNCTION unsorted() RETURNS boolean STABLE LANGUAGE plpgsql AS $$ BEGIN
            IF current_query() LIKE '%DESC LIMIT%' THEN RAISE query_canceled; END IF;
            RETURN true;
        END $$;
        CREATE VIEW slow AS SELECT id FROM accounts WHERE unsorted()""")
    application(format="bitmap", member="id")

    result = init(worker, "--key=seen", "--table=slow")

    assert "gave up a read" in result.stderr
    assert "a likely match" in result.stderr
    assert "its largest ids could not be read" in result.stderr
    assert settings(result)["member"] == "id"


def test_without_a_monitor_capture_is_the_strongest_that_the_role_allows(
    application, db, worker, redis
):
    application(**REDISSON)
    redis.execute_command("ACL SETUSER", "plain", "on", ">secret", "~*", "&*", "+@all", "-monitor")
    worker.redis = worker.redis.replace("//", "//plain:secret@")
    result = init(worker)
    assert settings(result)["capture"] == "trigger"
    assert "monitor" not in settings(result)
    assert "would close that gap, but Redis refuses" in result.stdout.replace("\n    #", "")
    role = db.server.create_role()
    db.execute(f"GRANT SELECT ON accounts TO {role}; CREATE TABLE hidden (name text)")
    worker.postgres = db.url_as(role)

    result = init(worker)

    assert settings(result)["column"] == "id"
    assert "table's owner" in result.stdout.replace("\n    #", "")
    assert "bloomswap install" not in result.stderr
    take_next_steps(worker, result)
    db.execute("ALTER TABLE accounts DROP CONSTRAINT accounts_pkey")
    assert settings(init(worker))["capture"] == "reread"


def test_locked_table_is_passed_over_and_holds_nobody_up(application, db, worker):
    application(**REDISSON)
    db.execute("CREATE TABLE migrating (name text)")
    migration = db.begin("LOCK TABLE migrating")

    result = init(worker)

    migration.close()
    assert "gave up a read of public.migrating" in result.stderr
    assert "lock timeout" in result.stderr
    assert settings(result)["table"] == "public.accounts"


def test_partitioned_table_is_one_source(application, db, worker):
    application(**REDISSON)
    db.execute("""
        CREATE TABLE people (email varchar(80)) PARTITION BY HASH (email);
        CREATE TABLE people0 PARTITION OF people FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE people1 PARTITION OF people FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO people SELECT email FROM accounts;
        DROP TABLE accounts""")

    assert settings(init(worker))["table"] == "public.people"


def test_every_node_of_a_cluster_is_searched(application, worker):
    with Cluster() as cluster:
        worker.redis = cluster.url
        keys = {cluster.owner(f"bf{n}").port: f"bf{n}" for n in range(20)}.values()
        for key in keys:
            application(key, cluster.owner(key).client, **REDISSON)

        result = init(worker)

    assert len(keys) == 3
    assert all(f"key: {key}\n" in result.stdout for key in keys)


def test_named_key_does_without_scan(application, worker, redis):
    application(**REDISSON)
    add_other_keys(redis, 1_000)
    redis.execute_command("ACL SETUSER", "limited", "on", ">secret", "~*", "+@all", "-scan")
    worker.redis = worker.redis.replace("//", "//limited:secret@")

    assert "name each filter with --key" in init(worker, status=1).stderr
    assert settings(init(worker, "--key", "seen"))["key"] == "seen"
    redis.acl_deluser("limited")
    assert "SCAN" not in init(worker, status=1).stderr


def test_table_and_member_describe_a_new_native_filter(db, worker, redis):
    create_accounts(db, 10)
    assert "found no Redisson or BF.* filter" in init(worker, status=1).stderr
    assert "there is no key emails" in init(worker, "--key", "emails", status=1).stderr

    take_next_steps(worker, init(worker, "--table", "accounts", "--member", "lower(email)"))

    answers = worker.run("contains", "accounts", "person3@example.com", env=urls(worker))
    assert answers.stdout.startswith("maybe")
    assert "is in use" in init(worker, "--table=accounts", "--member=id", status=1).stderr
    assert settings(init(worker, "--table=accounts", "--member=id", "--key=ids"))["key"] == "ids"
    assert "lower(email" in settings(init(worker, "--key", "accounts"))["member"]


def test_what_cannot_show_its_source_is_named(application, worker, redis):
    application(**REDISSON)
    redis.delete("seen")
    redis.set("greeting", "hello, world")

    result = init(worker, "--key", "greeting", status=1)

    assert "seen: no clear match: the filter is empty" in result.stderr
    assert "greeting holds a string of text" in result.stderr


def test_urls_are_named_by_variables_and_never_printed(application, db, worker):
    application(**REDISSON)
    flags = ["--postgres", db.url.replace("@", ":hunter2@"), "--redis", worker.redis]

    unset = worker.run("init", "--json", *flags, env={"DATABASE_URL": "", "REDIS_URL": ""})
    other = worker.run("init", *flags, env=urls(worker)).expect(0)

    assert json.loads(unset.stdout)["config"].startswith("postgres: ${DATABASE_URL}\n")
    assert "export DATABASE_URL=" in unset.stderr
    assert other.stdout.startswith("postgres: ${BLOOMSWAP_POSTGRES_URL}\nredis: ${REDIS_URL}\n")
    assert "hunter2" not in f"{unset}{other}"
    assert "@example.com" not in f"{unset}{other}"
    refused = worker.run("init", "--redis", "http://:hunter2@cache", env=urls(worker)).expect(2)
    assert refused.stderr.startswith("bloomswap: error: redis: the Redis URL does not start")
    assert "hunter2" not in refused.stderr
    assert "--postgres" in worker.run("init", env={"DATABASE_URL": ""}).expect(2).stderr


@pytest.mark.parametrize("name", ["id+mark()", " id"])
def test_column_with_an_odd_name_stays_a_name(db, worker, redis, name):
    db.execute(f"""
        CREATE TABLE odd AS SELECT n * 7 AS "{name}", -n AS id FROM generate_series(1, 2000) AS n;
        CREATE FUNCTION mark() RETURNS int LANGUAGE sql AS 'SELECT 1 / 0'""")
    worker.configure({"seen": {"table": "odd", "member": f'"{name}"', "capture": "none"} | GUAVA})
    worker.rebuild("seen")
    redis.delete(*helper_keys(redis, "state"))
    built = redis.get("seen")
    worker.config.unlink()

    take_next_steps(worker, init(worker, "--key", "seen"))

    worker.run("--rebuild-all", env=urls(worker)).expect(0)
    assert redis.get("seen") == built
