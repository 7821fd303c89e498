"""What a plain `run` must mend by itself, in every format."""

import pytest

from support.keys import helper_keys
from support.lives import Life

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
        assert helper_keys(subject.redis, "lease") == []

    def test_flushed_filter_is_repaired_without_a_schedule_and_with_a_warning(
        self, subject, worker
    ):
        subject.publish(1_000)
        subject.flush()
        subject.insert(1_001, 1_001)
        if subject.format != "native":
            worker.add("users", subject.members(1_001, 1_001))
        health = "missing" if subject.format == "native" else "unchecked"
        assert worker.status(1)["health"] == health

        assert "Redis had lost it" in worker.run("--quiet").expect(0).stderr
        assert subject.answers(1, 1_001) == {"maybe"}
        assert worker.status(0)["health"] == "ok"

    def test_whole_filter_with_no_record_and_no_schedule_is_only_added_to(
        self, subject, worker, cron
    ):
        subject.publish(1_000, **SOON)
        subject.forget()
        subject.delete(1, 100)
        subject.insert(1_001, 1_020)

        assert cron.tick()["restored"] == 20
        assert subject.answers(1, 1_020) == {"maybe"}
        assert (worker.status(0)["health"], cron.tick()["outcome"]) == ("ok", "rechecked")

        worker.rebuild("users")
        assert subject.answers(1, 100) == {"absent"}

    @pytest.mark.parametrize(("rows", "churn"), [(1_000, 60), (100, 300)], ids=["users", "tokens"])
    def test_flushed_filter_that_has_seen_churn_gets_its_rows_at_once(
        self, subject, db, worker, cron, rows, churn
    ):
        if subject.format == "native":
            pytest.skip("its clients do not make a lost filter anew")
        subject.publish(rows, schedule="@yearly", **SOON)
        subject.flush()
        subject.sign_up(2_001, 2_000 + churn)
        subject.delete(2_001, 2_000 + churn)

        # Until the application adds a row that stays, this may also be the filter of other rows.
        assert cron.tick(status=3)["guard"] == "encoding"
        assert subject.answers(1, rows) == {"maybe"}
        cron.tick(status=3)
        assert subject.answers(2_001, 2_000 + churn) == {"maybe"}

        subject.sign_up(rows + 1, rows + 60)
        assert cron.tick()["outcome"] == "rebuilt"
        assert subject.answers(1, rows + 60) == {"maybe"}

    def test_refusal_stops_only_the_dropping(self, subject, db, worker, cron):
        subject.publish(1_000, **SOON)
        subject.delete(1, 900)
        subject.refused("shrink")
        subject.insert(1_001, 1_050)
        db.flush_statistics()

        assert cron.tick(status=3, retry=False)["restored"] == 50
        subject.insert(1_051, 1_060)
        report = cron.tick(status=3)

        assert (report["guard"], report["restored"]) == ("shrink", 10)
        assert subject.answers(1, 1_060) == {"maybe"}
        assert worker.status(1)["health"] == "failed"

    @pytest.mark.needs_redis
    @pytest.mark.parametrize(
        ("seed", "events"), [(1, 12), pytest.param(2, 60, marks=pytest.mark.slow)]
    )
    def test_whole_life_under_cron_leaves_no_row_absent(self, subject, db, worker, seed, events):
        life = Life(subject, db, worker, seed)

        for _ in range(events // 3):
            life.live_through(3)
            life.check_that_no_row_is_absent()
            life.check_that_a_mistake_stays_refused()
