"""What the comparison of a new filter with the live one must find and decide, in every format."""

import pytest

from support.days import Days

DAILY = {"schedule": "@yearly"}


class Comparison:
    """Needs a fixture `subject`."""

    @pytest.mark.parametrize(
        ("rows", "dropped", "gained"),
        [(10_000, 200, 2_000), (10_000, 3_000, 200), (200_000, 10_000, 20_000)],
    )
    def test_dropped_and_gained_are_within_a_tenth(self, subject, worker, rows, dropped, gained):
        # The large filter is past the size at which only parts of it are compared.
        subject.publish(rows, **subject.sized(rows if rows == 10_000 else 5 * rows))
        subject.delete(1, dropped)
        subject.insert(rows + 1, rows + gained)

        for report in worker.rebuild("users", "--dry-run"), worker.rebuild("users"):
            assert report["dropped"] == pytest.approx(dropped, rel=0.1)
            assert report["gained"] == pytest.approx(gained, rel=0.1)

    def test_members_added_during_the_scan_are_neither_dropped_nor_gained(self, subject, worker):
        subject.publish(2_000, capture="reread")
        rebuild = worker.frozen_at("guards", "users")
        subject.insert(2_001, 3_000)
        worker.add("users", subject.members(2_001, 3_000))

        report = rebuild.resume().wait().expect(0).report

        assert report["dropped"] < 30
        assert report["gained"] == 0

    def test_first_run_on_one_table_of_sixteen_is_refused(self, subject):
        subject.publish(2_400)
        subject.forget()
        subject.configure(where="id % 16 = 0")

        assert "the source has 150 rows" in subject.refused("shrink")["error"]
        assert subject.answers(1, 2_400) == {"maybe"}

    def test_edit_that_drops_a_fifth_waits_for_a_person(self, subject, worker):
        subject.publish(1_000, **DAILY)
        subject.configure(**DAILY, where="id > 200")

        report = worker.tick(status=3)
        assert (report["guard"], report["dropped"]) == ("shrink", pytest.approx(200, rel=0.1))
        assert "`bloomswap run --rebuild users`" in report["remedy"]
        assert subject.answers(1, 1_000) == {"maybe"}

        worker.rebuild("users")
        assert subject.answers(1, 200) == {"absent"}

    def test_takeover_that_spells_some_members_otherwise_is_refused(self, subject, worker):
        subject.publish(1_000)
        subject.forget()
        usual, other = (
            ("id", "id + 5000") if subject.format == "bitmap" else ("name", "upper(name)")
        )
        subject.configure(member=f"CASE WHEN id % 20 < 9 THEN {other} ELSE {usual} END")

        subject.refused("encoding")
        assert subject.answers(1, 1_000) == {"maybe"}

        worker.rebuild("users", without=["comparison"])
        assert "absent" in subject.answers(1, 1_000)

    def test_way_back_from_an_edit_that_dropped_the_oldest_rows_is_open(self, subject, worker):
        size = subject.sized(6_000)
        subject.publish(6_000, where="id > 1200", **DAILY, **size)
        subject.configure(**DAILY, **size)

        assert worker.tick()["gained"] == pytest.approx(1_200, rel=0.1)
        assert subject.answers(1, 6_000) == {"maybe"}

    @pytest.mark.parametrize(
        ("seed", "count"), [(1, 9), pytest.param(2, 90, marks=pytest.mark.slow)]
    )
    def test_ordinary_days_publish_and_mistakes_do_not(self, subject, db, worker, seed, count):
        days = Days(subject, db, worker, seed)

        for _ in range(count):
            days.pass_one()
            days.make_a_mistake()
            days.rebuild()
