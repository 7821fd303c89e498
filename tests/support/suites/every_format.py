"""What every format must do."""

import pytest

from support.keys import helper_keys, transient_keys

AWKWARD = [
    "",
    " ",
    "a b",
    "tab\tline\n",
    "back\\slash",
    "'\"",
    "{x}",
    "ITEMS",
    "布隆",
    "😀",
    "x" * 5000,
]


class EveryFormat:
    """Needs a fixture `subject`."""

    def test_rebuild_keeps_members_and_forgets_deleted_ones(self, subject, worker):
        assert subject.publish(2_000)["rows"] == 2_000
        assert subject.answers(1, 2_000) == {"maybe"}
        assert subject.answers(2_001, 3_000) == {"absent"}

        subject.delete(1, 500)
        worker.rebuild("users")

        assert subject.answers(1, 500) == {"absent"}
        assert subject.answers(501, 2_000) == {"maybe"}
        assert subject.redis.ttl("users") == -1
        assert transient_keys(subject.redis) == []

    def test_missing_filter_is_unavailable_and_is_not_created_by_an_add(self, subject, worker):
        assert subject.answers(1, 3) == {"unavailable"}
        worker.run("add", "users", "1").expect(1)
        assert subject.redis.keys() == []

    def test_added_members_are_found(self, subject, worker):
        subject.publish(100)
        worker.add("users", subject.members(101, 1_500))

        assert subject.answers(1, 1_500) == {"maybe"}
        assert subject.answers(1_501, 2_000) == {"absent"}

    @pytest.mark.parametrize(
        "capture", ["trigger", {"column": "id"}, "reread"], ids=["trigger", "column", "reread"]
    )
    def test_members_that_arrive_during_a_rebuild_are_kept(self, subject, worker, capture):
        settings = {"capture": capture, "max_pause": "1m"}
        subject.configure(**settings)
        worker.run("install").expect(0)
        subject.publish(100, **settings)
        points = ["upload", "catch_up", "settle"]
        rebuild = worker.start_rebuild("users", stop_at=points)
        for first, point in zip((101, 201, 301), points, strict=True):
            rebuild.wait_stopped(point)
            subject.insert(first, first + 99)
            rebuild.resume()

        assert rebuild.wait().expect(0).report["caught_up"] == 300
        assert subject.answers(1, 400) == {"maybe"}

    def test_awkward_members_are_found(self, subject, db, worker):
        members = ["0", "7", "8", "40000000"] if subject.format == "bitmap" else AWKWARD
        db.execute("CREATE TABLE awkward (name text)")
        db.insert("awkward", [*members, None])
        subject.configure(table="awkward", member="name")

        assert worker.rebuild("users")["rows"] == len(members)
        assert worker.contains("users", [*members, "1"]) == ["maybe"] * len(members) + ["absent"]

    def test_dry_run_writes_nothing(self, subject, worker):
        subject.insert(1, 100)

        assert worker.rebuild("users", "--dry-run")["rows"] == 100
        assert subject.redis.keys() == []

    def test_empty_and_shrink_guards(self, subject, worker):
        subject.publish(100)
        subject.delete(1, 60)
        subject.refused("shrink")
        subject.delete(61, 100)
        subject.refused("empty")
        assert subject.answers(1, 100) == {"maybe"}

        worker.rebuild("users", "--allow", "empty")
        assert subject.answers(1, 100) == {"absent"}
        worker.rebuild("users")

    def test_overwrite_guard(self, subject, worker):
        subject.insert(1, 100)
        subject.redis.hset("users", "name", "alice")

        assert "holds a hash" in subject.refused("overwrite")["error"]
        assert subject.redis.hgetall("users") == {b"name": b"alice"}
        assert subject.answers(1, 1) == {"unavailable"}

        worker.rebuild("users", "--allow", "overwrite")
        assert subject.answers(1, 100) == {"maybe"}

    def test_encoding_guard_sees_a_changed_member(self, subject, worker):
        subject.publish(100)
        subject.configure(member="id + 1000" if subject.format == "bitmap" else "md5(name)")

        assert "in another way" in subject.refused("encoding")["error"]
        assert subject.answers(1, 100) == {"maybe"}

        worker.rebuild("users", "--allow", "encoding")
        assert subject.answers(1, 100) == {"absent"}

    def test_filter_is_taken_over_without_a_state(self, subject, worker):
        subject.publish(100)
        subject.forget()
        subject.insert(101, 150)

        assert worker.rebuild("users")["rows"] == 150

    @pytest.mark.parametrize("role", ["shadow", "lease"])
    def test_lost_helper_key_stops_the_swap(self, subject, worker, role):
        subject.publish(100)
        subject.delete(1, 10)
        rebuild = worker.frozen_at("swap", "users")

        assert subject.redis.delete(*helper_keys(subject.redis, role)) == 1
        rebuild.resume().wait().expect(1)
        assert subject.answers(1, 100) == {"maybe"}

    def test_due_only_once_the_filter_is_gone(self, subject, worker):
        subject.publish(100, schedule="@yearly")
        worker.add("users", subject.members(101, 200))
        assert worker.tick()["outcome"] == "not_due"

        subject.redis.delete("users")
        assert worker.tick()["outcome"] == "rebuilt"
        assert subject.answers(1, 100) == {"maybe"}
