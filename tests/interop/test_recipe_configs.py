"""The recipes of docs/recipes.md that are a config and no more."""

import re
import sys
import time
import unicodedata

import pytest

from bloomswap import Answer, Filter
from support import recipes
from support.keys import set_state
from support.kvrocks import Kvrocks
from support.shards import TABLES, create_shards
from support.worker import ROOT


class TestExpiringTokens:
    @pytest.fixture
    def redis_server(self):
        with Kvrocks() as server:
            yield server

    def test_only_tokens_that_expired_before_the_margin_are_forgotten(self, db, worker, redis):
        page = (ROOT / "docs/recipes.md").read_text()
        add, exists = (re.search(rf"`(BF\.{c} \S+) HASH`", page)[1] for c in ("ADD", "EXISTS"))
        expire = "UPDATE tokens SET expires_at = now() + %s WHERE token_hash = ANY (%s)"

        def write(statement, life, tokens):
            with db.begin(statement, [life, tokens]):
                for token in tokens:
                    redis.execute_command(*add.split(), token)

        def issue(life, *tokens):
            write("INSERT INTO tokens SELECT now() + %s, unnest(%s)", life, list(tokens))

        def found():
            tokens = db.column("SELECT token_hash FROM tokens")
            return {token for token in tokens if redis.execute_command(*exists.split(), token)}

        db.execute("CREATE TABLE tokens (expires_at timestamptz, token_hash text)")
        recipes.configure(worker, "tokens")
        worker.run("install").expect(0)
        worker.run("run").expect(0)
        crowd = [f"crowd{number}" for number in range(40)]
        lasting = [f"lasting{number}" for number in range(10)]
        issue("1 day", *crowd, *lasting, "just expired", "extended")
        worker.rebuild("tokens")
        db.execute(expire, ["-11 minutes", [*crowd, "extended"]])
        db.execute(expire, ["-1 minute", ["just expired"]])
        assert found() >= set(crowd)

        rebuild = worker.frozen_at("catch_up", "tokens")
        issue("1 day", "new")
        write(expire, "1 day", ["extended"])
        rebuild.finish().expect(0)

        kept = {*lasting, "just expired", "extended", "new"}
        assert found() == kept

        redis.delete("bf:tokens")
        assert found() == set()
        worker.run("run").expect(0)
        assert found() == kept


def test_rechecks_add_for_an_application_that_never_does(db, worker, redis, cron):
    db.execute("CREATE TABLE products AS SELECT 'old' AS sku")
    recipes.configure(worker, "products")
    worker.run("run").expect(0)
    db.execute("INSERT INTO products VALUES ('new')")
    products = Filter(redis, "products")
    assert "new" not in products

    set_state(redis, started_ms=int(1000 * (time.time() - 10)))

    assert "without adding them" in cron.run().expect(0).stderr
    assert "new" in products


def test_sources_give_the_members_of_both_tables(db, worker, redis):
    db.execute("""
        CREATE TABLE users (email text, phone text);
        CREATE TABLE invitations (email text);
        INSERT INTO users VALUES ('ann', '1'), ('bob', NULL), (NULL, '3');
        INSERT INTO invitations VALUES ('ann'), ('cy'), ('withdrawn')""")
    recipes.configure(worker, "contacts")
    worker.run("run").expect(0)
    contacts = Filter(redis, "bf:contacts")
    db.execute("DELETE FROM invitations WHERE email IN ('cy', 'withdrawn')")
    assert contacts.contains("email:withdrawn") == Answer.MAYBE

    rebuild = worker.frozen_at("upload", "contacts")
    with db.begin("INSERT INTO users VALUES ('cy', '4')"):
        contacts.add_many(["email:cy", "phone:4"])
    rebuild.finish().expect(0)

    members = ["email:ann", "email:bob", "email:cy", "phone:1", "phone:3", "phone:4"]
    assert set(contacts.contains_many(members)) == {Answer.MAYBE}
    assert contacts.contains("email:withdrawn") == Answer.ABSENT


def test_numbered_tables_in_two_databases_forget_their_marked_rows(db, other_db, worker, redis):
    create_shards([db, other_db], rows=160)
    for number in range(TABLES):
        [db, other_db][number % 2].execute(
            f"ALTER TABLE t_link_{number} ADD del_flag int DEFAULT 0"
        )
    recipes.configure(worker, "links")
    env = {"SHARD_0": db.url, "SHARD_1": other_db.url}
    assert worker.tick(env=env)["rows"] == 160

    other_db.execute("UPDATE t_link_1 SET del_flag = 1 WHERE id = 17")
    other_db.execute("CREATE TABLE t_link_16 AS SELECT 'new' AS code, 0 AS del_flag")
    worker.rebuild("links", env=env)

    answers = worker.run("contains", "links", "code1", "code2", "new", "code17", env=env).stdout
    assert re.findall(r"^\w+", answers, re.M) == ["maybe", "maybe", "maybe", "absent"]


def test_the_icu_collation_lowers_as_python_does(db, worker, redis):
    # Python and ICU may know different versions of Unicode, but both know this one.
    category = unicodedata.ucd_3_2_0.category
    letters = [c for c in map(chr, range(sys.maxunicode)) if category(c) in ("Lu", "Lt", "Ll")]
    names = ["İpek", "Émile", "ΟΔΥΣΣΕΥΣ", "STRAẞE", *(f"{c}a{c}" for c in letters)]
    db.execute("CREATE TABLE users AS SELECT unnest(%s) AS username", [names])
    recipes.configure(worker, "lowered")
    worker.run("run").expect(0)
    (member,) = re.findall(r"member: (.*)", worker.config.read_text())

    lowered = [name.lower() for name in names]
    assert sorted(db.column(f"SELECT {member} FROM users")) == sorted(lowered)
    assert set(Filter(redis, "lowered").contains_many(lowered)) == {Answer.MAYBE}


def test_other_collations_do_not(db):
    db.execute("CREATE COLLATION libc (provider = libc, locale = 'C.UTF-8')")

    assert db.value("SELECT lower('Émile' COLLATE libc)") == "Émile".lower()
    assert db.value("SELECT lower('İpek' COLLATE libc)") != "İpek".lower()
    assert db.value("""SELECT lower('Émile' COLLATE "C")""") != "Émile".lower()
