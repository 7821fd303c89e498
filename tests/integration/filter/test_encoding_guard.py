"""The wrong codec would publish a filter in which the application finds no member."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.cron import SOON
from support.formats import Subject


@pytest.fixture
def taken_over(db, worker, redis):
    """Builds a filter as an application with these settings would have."""

    def build(name, rows=300, **settings):
        subject = Subject(name, db, worker, redis)
        subject.publish(rows, **{"error_rate": 0.03} | settings)
        subject.forget()
        return subject

    return build


@pytest.mark.parametrize(
    ("name", "application", "ours", "advice"),
    [
        ("redisson", {"codec": "kryo5"}, {"codec": "string"}, "`codec: kryo5` and `type: Long`"),
        ("redisson", {"type": "Integer"}, {}, "`codec: kryo5` and `type: Integer`"),
        ("redisson", {"codec": "jackson"}, {}, "`codec: jackson` and `type: Long`"),
        ("guava", {"funnel": "string"}, {}, "`strategy: mitz64` and `funnel: string`"),
        ("guava", {}, {"strategy": "helper64"}, "`strategy: mitz64` and `funnel: long`"),
        (
            "guava",
            {"strategy": "helper32", "funnel": "string_twice"},
            {},
            "`strategy: helper32` and `funnel: string_twice`",
        ),
    ],
)
def test_refusal_names_the_settings_that_match(
    taken_over, worker, redis, name, application, ours, advice
):
    subject = taken_over(name, member="id", **application)
    before = redis.get("users")
    subject.configure(member="id", error_rate=0.03, **ours)

    report = subject.refused("encoding")

    assert advice in report["error"]
    assert redis.get("users") == before
    subject.configure(member="id", error_rate=0.03, **application)
    worker.rebuild("users")
    assert redis.get("users") == before


def test_matches_by_chance_do_not_count(taken_over):
    subject = taken_over("redisson", rows=1_000, capacity=250)  # finds 3 non-members in 4
    subject.configure(codec="string", capacity=250, error_rate=0.03)

    assert "`codec: kryo5`" in subject.refused("encoding")["error"]


def test_filter_that_finds_everything_proves_nothing(taken_over):
    subject = taken_over("redisson", rows=1_000, capacity=20)
    subject.configure(codec="string", capacity=20, error_rate=0.03)

    assert "so full" in subject.refused("encoding")["error"]


def test_our_own_overfull_filter_can_be_enlarged(users, worker):
    users.publish(1_000, capacity=10, error_rate=0.03)
    users.configure(capacity=2_000)

    worker.rebuild("users")


def test_column_that_changes_type_is_noticed(db, worker, redis):
    subject = Subject("redisson", db, worker, redis)
    db.execute("ALTER TABLE users ALTER id TYPE integer")
    subject.publish(100, member="id")
    db.execute("ALTER TABLE users ALTER id TYPE bigint")

    assert "`type: Integer`" in subject.refused("encoding")["error"]


def test_filter_that_lost_its_members_does_not_hold_up_their_return(db, worker, redis):
    subject = Subject("guava", db, worker, redis)
    subject.publish(100)
    redis.delete("users")
    redis.setbit("users", 5, 1)
    subject.configure(where="id > 0")

    assert "incomplete" in worker.run("run", "--rebuild", "users").expect(0).stderr
    assert subject.answers(1, 100) == {"maybe"}


def test_wrong_codec_that_was_first_built_on_an_empty_table_is_noticed(db, worker, redis):
    subject = Subject("redisson", db, worker, redis)
    subject.publish(0, codec="string")
    subject.configure(codec="kryo5")
    subject.insert(1, 1_000)
    worker.add("users", subject.members(1, 1_000))
    subject.configure(codec="string")

    assert "`codec: kryo5`" in subject.refused("encoding")["error"]


def test_application_that_starts_to_spell_its_members_otherwise_is_noticed(users, db, worker):
    users.publish(1_000)
    users.insert(1_001, 1_100)
    worker.add("users", [f"User{number}" for number in range(1_001, 1_101)])

    assert worker.rebuild("users", status=3)["guard"] == "encoding"


def add_spelt_otherwise(db, worker, numbers, row, member):
    for number in numbers:
        db.execute("INSERT INTO users VALUES (%s, %s)", [number, row.format(number)])
    worker.add("users", [member.format(number) for number in numbers])
    db.flush_statistics()


@pytest.mark.parametrize("takeover", [False, True], ids=["on record", "takeover"])
@pytest.mark.parametrize(
    ("row", "member", "advice"),
    [
        ("User{}", "user{}", "`member: lower(...)`"),
        ("Émile{}", "émile{}", "`member: lower(...)`"),
        ("user{} ", "user{}", "`member: btrim(...)`"),
        (" User{}", "user{}", "`member: lower(btrim(...))`"),
        ("abc{}", "ABC{}", "`member: upper(...)`"),
        ("user{}", "User{}", "keeps the capitals"),
    ],
)
def test_spelling_of_a_few_rows_is_refused_and_named(
    db, worker, redis, row, member, advice, takeover
):
    subject = Subject("guava", db, worker, redis)
    subject.publish(2_000)
    add_spelt_otherwise(db, worker, range(3_001, 3_013), row, member)
    if takeover:
        subject.forget()

    for _ in range(2):
        assert advice in subject.refused("encoding")["error"]
    assert worker.contains("users", [member.format(3_001)]) == ["maybe"]


@pytest.mark.needs_redis  # Kvrocks would rewrite all 36 MB at each SETBIT
def test_spelling_is_found_in_a_filter_that_is_too_large_to_compare_whole(db, worker, redis):
    subject = Subject("guava", db, worker, redis)
    subject.publish(100_000, capacity=30_000_000, error_rate=0.01)
    add_spelt_otherwise(db, worker, range(200_001, 200_011), "User{}", "user{}")
    subject.forget()

    assert "lower" in subject.refused("encoding")["error"]


def test_one_row_in_each_recheck_adds_up_to_a_refusal_that_lasts(users, db, worker, cron):
    users.publish(1_000, capacity=2_000, **SOON)
    for number in range(1_001, 1_010):
        add_spelt_otherwise(db, worker, [number], "User{}", "user{}")
        assert cron.tick()["restored"] == 1
    worker.rebuild("users")
    add_spelt_otherwise(db, worker, [1_010], "User{}", "user{}")

    assert "`member: lower(...)`" in cron.run("--quiet").expect(3).stderr

    assert "lower" in worker.status(1)["error"]
    assert cron.tick(status=3)["restored"] == 0
    assert worker.rebuild("users", status=3)["guard"] == "encoding"
    assert worker.contains("users", ["user1010"]) == ["maybe"]
    users.configure(capacity=2_000, member="lower(name)")
    worker.rebuild("users")
    assert worker.status(0)["health"] == "ok"


def test_import_of_rows_with_capitals_is_no_evidence(users, db, worker, cron):
    users.publish(1_000, capacity=4_000, error_rate=0.05, **SOON)
    db.execute("INSERT INTO users SELECT n, 'User' || n FROM generate_series(1001, 4000) n")
    users.delete(1, 100)

    assert cron.tick()["restored"] > 2_500
    worker.rebuild("users")


@pytest.mark.parametrize("updates", [0, 500])
def test_rechecks_do_not_hide_a_spelling_that_cannot_be_named(users, db, worker, cron, updates):
    users.publish(1_000, capacity=2_000, **SOON)
    for first in range(1_001, 1_101, 20):
        db.execute("UPDATE users SET id = id WHERE id <= %s", [updates])
        add_spelt_otherwise(db, worker, range(first, first + 20), "user{}", "u:{}")
        assert cron.tick()["restored"] == 20

    assert "in another way" in worker.rebuild("users", status=3)["error"]
    assert cron.tick(status=3)["guard"] == "encoding"
    assert worker.contains("users", ["u:1001"]) == ["maybe"]


def test_updates_that_are_counted_late_confirm_no_spelling(users, db, worker, cron):
    users.publish(1_000, capacity=2_000, **SOON)
    # A session reports its counters only when it is idle, and this one waits after its commit.
    update = """DO $$ BEGIN
        UPDATE users SET id = id WHERE id <= 500; COMMIT; PERFORM pg_advisory_xact_lock(1);
    END $$"""

    def day_goes_on(first, count):
        add_spelt_otherwise(db, worker, range(first, first + count), "user{}", "u:{}")
        assert cron.tick()["restored"] == count

    for first in range(1_001, 1_150, 50):
        gate, writer = db.begin("SELECT pg_advisory_xact_lock(1)"), db.connect(autocommit=True)
        with ThreadPoolExecutor() as pool, closing(gate):
            pool.submit(writer.cursor().execute, update)
            pid = db.wait_for_blocked_by(gate)
            day_goes_on(first, 30)
        writer.close()
        db.wait_for_exit(pid)
        day_goes_on(first + 30, 20)

    assert "in another way" in worker.rebuild("users", status=3)["error"]


@pytest.mark.parametrize("rechecks", [False, True], ids=["at once", "over the day"])
def test_day_with_an_import_and_sign_ups_and_deletes_is_published(
    db, worker, redis, cron, rechecks
):
    subject = Subject("guava", db, worker, redis)
    subject.publish(1_000, capture="reread", **SOON)
    subject.insert(1_001, 1_060)
    if rechecks:
        cron.tick()
    subject.sign_up(1_061, 1_120)
    subject.delete(1, 60)

    worker.rebuild("users")

    assert subject.answers(1, 60) == {"absent"}


def test_such_a_day_of_a_view_is_refused_only_until_more_users_sign_up(db, worker, redis, cron):
    subject = Subject("guava", db, worker, redis)
    db.execute("CREATE VIEW everyone AS TABLE users")
    subject.publish(1_000, table="everyone", capture="reread", **SOON)
    subject.insert(1_001, 1_060)
    subject.sign_up(1_061, 1_120)
    subject.delete(1, 60)
    subject.refused("encoding")
    assert subject.answers(61, 1_120) == {"maybe"}

    subject.sign_up(1_121, 1_160)
    db.execute("CREATE TABLE elsewhere ()")

    assert cron.tick()["outcome"] == "rebuilt"


def test_rows_that_are_added_long_before_they_enter_the_where(db, worker, redis):
    subject = Subject("bitmap", db, worker, redis)
    db.execute("ALTER TABLE users ADD starts timestamptz DEFAULT 'infinity'")
    subject.insert(1, 1_200)
    db.execute("UPDATE users SET starts = '-infinity' WHERE id <= 1000")
    db.execute("CREATE VIEW current AS SELECT * FROM users WHERE starts <= now()")
    subject.configure(table="current")
    worker.rebuild("users")

    db.execute("UPDATE users SET starts = now() WHERE id > 1000")
    subject.sign_up(1_201, 1_400)

    assert worker.rebuild("users")["gained"] == 200
