"""What a plain `run` must mend by itself, in every format."""

import pytest

from support.keys import helper_keys

SOON = {"capture": "reread", "recheck": "1ms"}


class Repair:
    """Needs a fixture `subject`."""

    def test_flushed_filter_that_an_add_made_anew_is_repaired(self, subject, worker):
        subject.publish(1_000, schedule="@yearly")
        subject.redis.flushall()
        subject.add_to_nothing()

        assert worker.tick()["gained"] == pytest.approx(1_000, rel=0.05)
        assert subject.answers(1, 1_000) == {"maybe"}

    def test_lost_filter_is_repaired_without_a_schedule(self, subject, worker):
        subject.publish(1_000)
        subject.redis.delete("users")
        subject.add_to_nothing()
        assert worker.status(1)["health"] == "missing"

        assert worker.tick()["outcome"] == "rebuilt"
        assert subject.answers(1, 1_000) == {"maybe"}
        assert worker.status(0)["due"] is False

    def test_lost_filter_of_a_set_that_has_shrunk(self, subject, worker):
        subject.publish(1_000, schedule="@yearly")
        subject.delete(1, 600)
        subject.redis.delete("users")

        # A missing native filter reads as unavailable, which is safe, so its guards stay.
        if subject.format == "native":
            assert worker.tick(status=3)["guard"] == "shrink"
        else:
            assert worker.tick()["rows"] == 400
            assert subject.answers(601, 1_000) == {"maybe"}

    def test_recheck_restores_a_member_whose_row_came_long_after_its_add(self, subject, worker):
        subject.publish(100, **SOON)
        worker.add("users", subject.members(101, 103))
        worker.rebuild("users")
        subject.insert(101, 103)
        assert subject.answers(101, 103) == {"absent"}

        report = worker.tick()

        assert (report["outcome"], report["restored"]) == ("rechecked", 3)
        assert subject.answers(1, 103) == {"maybe"}
        assert worker.tick()["outcome"] == "not_due"
        assert helper_keys(subject.redis, "lease") == []
