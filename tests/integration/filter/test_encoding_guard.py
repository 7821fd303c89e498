"""The wrong codec would publish a filter in which the application finds no member."""

import pytest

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
