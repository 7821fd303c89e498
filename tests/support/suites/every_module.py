"""What format redisbloom must do, on RedisBloom and on Kvrocks."""

import pytest

from support.formats import Subject
from support.sample import names
from support.suites.comparison import Comparison
from support.suites.every_format import EveryFormat
from support.suites.repair import Repair


class EveryModule(EveryFormat, Comparison, Repair):
    """What holds on any server with BF.*. A subclass names the server as `shared_redis_server`."""

    @pytest.fixture
    def subject(self, db, worker, redis):
        return Subject("redisbloom", db, worker, redis)

    @staticmethod
    def info(redis):
        reply = redis.execute_command("BF.INFO", "users")
        return dict(zip(reply[::2], reply[1::2], strict=True))

    def test_many_members(self, subject, redis):
        subject.publish(40_000)

        assert subject.answers(1, 40_000) == {"maybe"}
        assert self.info(redis)[b"Number of filters"] == 1

    def test_first_capacity_is_kept_until_the_rows_outgrow_it(self, subject, worker, redis):
        redis.execute_command("BF.RESERVE", "users", 0.001, 2_000)
        redis.execute_command("BF.MADD", "users", *names(1, 2_500))
        assert self.info(redis)[b"Capacity"] == 6_000

        subject.publish(1_300, headroom="50%")
        assert self.info(redis)[b"Capacity"] == 2_000

        subject.insert(1_301, 3_000)
        worker.rebuild("users")
        assert self.info(redis)[b"Capacity"] == 4_500

    def test_application_can_add_past_the_capacity(self, subject, redis):
        subject.publish(100, capacity=100)

        redis.execute_command("BF.MADD", "users", *names(101, 1_000))
        assert subject.answers(1, 1_000) == {"maybe"}

    def test_late_members_survive_in_a_full_filter(self, subject, worker):
        capture = {"column": "id", "overlap": 10}
        subject.publish(100, capacity=100, error_rate=0.1, capture=capture)
        rebuild = worker.frozen_at("catch_up", "users")
        subject.insert(101, 5_000)

        rebuild.resume().wait().expect(0)
        assert subject.answers(1, 5_000) == {"maybe"}

    def test_add_to_a_full_filter_fails(self, subject, worker, redis):
        redis.execute_command("BF.RESERVE", "users", 1e-9, 2, "NONSCALING")

        assert "full" in worker.run("add", "users", "a", "b", "c").expect(1).stderr

    def test_error_inside_a_reply_stops_the_swap(self, subject, worker, redis):
        subject.publish(100, capture={"column": "id", "overlap": 10})
        rebuild = worker.frozen_at("catch_up", "users")
        subject.insert(101, 110)
        (shadow,) = redis.keys("*:shadow-*")
        redis.delete(shadow)
        redis.execute_command("BF.RESERVE", shadow, 1e-9, 2, "NONSCALING")
        redis.expire(shadow, 100)

        assert "full" in rebuild.resume().wait().expect(1).report["error"]
        assert subject.answers(1, 100) == {"maybe"}

    def test_filter_made_anew_by_an_add_is_due(self, subject, worker, redis):
        subject.publish(100, schedule="@yearly")
        redis.delete("users")
        redis.execute_command("BF.RESERVE", "users", 1e-9, 10_000)
        redis.execute_command("BF.ADD", "users", "user101")

        assert worker.tick(without=["recognise"])["outcome"] == "not_due"
        assert worker.tick()["outcome"] == "rebuilt"

    def test_filter_keeps_its_error_rate_when_an_add_makes_it_anew(self, subject, worker, redis):
        redis.execute_command("BF.RESERVE", "users", 0.0001, 10_000)
        redis.execute_command("BF.MADD", "users", *names(1, 8_000))
        first = subject.publish(8_000, error_rate=None)
        redis.delete("users")
        subject.add_to_nothing()

        again = worker.tick()

        assert first["error_rate"] < 0.0001
        assert (again["bits"], again["hashes"]) == (first["bits"], first["hashes"])

    def test_filter_that_has_scaled_is_sized_for_its_rows(self, subject, worker, redis):
        redis.execute_command("BF.RESERVE", "users", 0.01, 2_000)
        redis.execute_command("BF.MADD", "users", *names(1, 8_000))

        assert subject.publish(8_000, capacity=2_000, error_rate=0.01)["capacity"] >= 8_000
        assert worker.contains("users", names(10_001, 15_000)).count("maybe") < 50
