"""Format redisbloom on a server that takes a filter only member by member."""

from support.suites.every_module import EveryModule


class TestKvrocks(EveryModule):
    # It restores Redis from a DUMP, which Kvrocks cannot make of a filter.
    test_whole_life_under_cron_leaves_no_row_absent = None

    def test_wrong_estimate_starts_the_filter_again(self, subject, worker, redis):
        subject.publish(100)
        subject.insert(101, 5_000)

        result = worker.run("run", "--rebuild", "users").expect(0)

        assert self.info(redis)[b"Number of filters"] == 1, result
        assert subject.answers(1, 5_000) == {"maybe"}

    def test_failed_scan_leaves_no_shadow(self, subject, worker, redis):
        subject.publish(20_000)
        subject.configure(where="1 / (20000 - id) >= 0", capacity=30_000)

        assert "division by zero" in worker.rebuild("users", status=1)["error"]
        assert redis.keys("*:shadow-*") == []
        assert subject.answers(1, 1_000) == {"maybe"}
