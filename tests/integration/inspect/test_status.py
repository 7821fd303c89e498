"""`status`: what it shows, and when it exits 1."""

import re
import time

import pytest

from support.formats import BUILT_IN, Subject
from support.keys import dump_all, helper_keys, set_state
from support.metrics import metrics_of
from support.sample import SETTINGS


def ago_ms(minutes):
    return int(1000 * (time.time() - 60 * minutes))


def test_three_views_agree_and_need_only_redis(worker, users, redis, db):
    built = users.publish(5_000, error_rate=0.01, schedule="@yearly")
    db.execute("DROP TABLE users")
    before = dump_all(redis)

    seen = worker.status(0)
    headings, row = worker.run("status", "--verbose").expect(0).stdout.splitlines()
    metrics = metrics_of(worker.run("status", "--prometheus").expect(0).stdout, "users")

    assert dump_all(redis) == before
    assert (seen["health"], seen["rows"], seen["bytes"]) == ("ok", 5_000, built["bytes"])
    assert seen["fill"] == pytest.approx(redis.bitcount("users", 32, -2) / built["bits"])
    assert seen["error_rate"] == pytest.approx(built["error_rate"], rel=0.2)
    assert (seen["capacity"], seen["target_error_rate"]) == (built["capacity"], 0.01)
    cells = dict(zip(re.split("  +", headings), re.split("  +", row), strict=True))
    assert (cells["ROWS"], cells["FILL"]) == ("5,000", f"{100 * seen['fill']:.3g}%")
    assert re.fullmatch(r"\d+s ago, in \d+[smhd]", f"{cells['REBUILT']}, {cells['NEXT DUE']}")
    assert (metrics["rows"], metrics["size_bytes"]) == (5_000, built["bytes"])
    assert metrics["error_ratio"] == pytest.approx(seen["error_rate"])
    assert worker.run("status", "--quiet").expect(0).stdout == ""


@pytest.mark.parametrize(
    ("minutes", "shown"), [(1, r"\d+s"), (100, "10.m"), (121, "2h"), (4400, "3d")]
)
def test_table_gives_times_from_now(worker, users, redis, minutes, shown):
    users.publish(10, recheck="off")
    set_state(redis, finished_ms=ago_ms(minutes))

    assert re.search(rf" {shown} ago ", worker.run("status").stdout)


def test_table_fits_80_columns_and_quiet_shows_only_the_troubled(worker, users, redis):
    users.insert(1, 10)
    worker.configure({"users": SETTINGS, "a_filter_with_quite_a_long_name": SETTINGS})
    worker.run("--rebuild-all").expect(0)

    lines = worker.run("status").expect(0).stdout.splitlines()
    redis.delete("users")
    troubled = worker.run("status", "--quiet").expect(1).stdout.splitlines()

    assert len(lines) == 3
    assert 70 < max(map(len, lines)) <= 80
    assert [line.split(" ")[0] for line in troubled] == ["FILTER", "users", "", "users:"]


@pytest.mark.parametrize("format_name", BUILT_IN)
def test_every_format_has_a_status(format_name, db, worker, redis):
    targets = {"bitmap": (None, None), "gozero": (3_000, pytest.approx(6.7e-5, rel=0.01))}
    subject = Subject(format_name, db, worker, redis)
    built = subject.publish(3_000, **subject.sized(3_000, 0.01))

    seen = worker.status(0)

    assert (seen["format"], seen["bytes"]) == (format_name, redis.strlen("users"))
    assert seen["error_rate"] == pytest.approx(built["error_rate"], rel=0.2)
    assert (seen["capacity"], seen["target_error_rate"]) == targets.get(format_name, (3_000, 0.01))

    # After an eviction, the application's next add makes a string that is no shorter.
    redis.delete("users")
    redis.setbit("users", 8 * seen["bytes"], 1)
    assert worker.status(1)["health"] == "missing"


@pytest.mark.parametrize("shards", [1, 3, 100])
def test_large_filter_is_sampled_closely(worker, users, redis, shards):
    built = users.publish(100_000, capacity=1_000_000, shards=shards)
    set_bits = sum(redis.bitcount(key, 32, -2) for key in redis.scan_iter("users*"))

    with redis.monitor() as monitor:
        seen = worker.status(0)
        redis.echo("end")
        commands = iter(lambda: monitor.next_command()["command"], "ECHO end")
        ranges = [command.split()[2:] for command in commands if command.startswith("BITCOUNT")]

    assert 0 < sum(int(last) - int(first) + 1 for first, last in ranges) <= 2**20
    assert built["bytes"] > 4 * 2**20
    assert seen["fill"] == pytest.approx(set_bits / built["bits"], abs=0.0005)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda redis: redis.delete("users", "users:shard:1"), "is missing"),
        (lambda redis: redis.delete("users:shard:1"), "is incomplete"),
        (lambda redis: redis.set("users", "text"), "not a native filter"),
    ],
)
def test_damaged_filter_is_missing(worker, users, redis, damage, said):
    users.publish(10, shards=2)
    damage(redis)

    seen = worker.status(1)

    assert (seen["health"], seen["fill"]) == ("missing", None)
    assert said in seen["error"]


def test_last_error_shows_until_the_next_success(worker, users):
    users.publish(100)
    users.delete(1, 90)
    worker.rebuild("users", status=3)

    seen = worker.status(1)
    assert (seen["health"], seen["failures"]) == ("failed", 1)
    assert "shrank" in seen["last_error"]["error"]
    assert "--allow shrink" in worker.run("status", "--quiet").expect(1).stdout

    worker.rebuild("users", "--allow", "shrink")
    assert worker.status(0)["last_error"] is None


def test_failed_first_build_shows_its_error_too(worker, users):
    users.configure(table="nowhere")
    worker.run("--rebuild", "users")

    table = worker.run("status").expect(1).stdout

    assert "is missing" in table
    assert "nowhere" in table


def test_due_becomes_overdue_sooner_if_nobody_is_at_work(worker, users, redis):
    users.publish(10, schedule="every 1m", timeout="1h", recheck="off")
    set_state(redis, started_ms=ago_ms(2))
    assert worker.status(0)["due"]
    set_state(redis, started_ms=ago_ms(30))
    assert worker.status(1)["health"] == "overdue"

    rebuild = worker.frozen_at("scan", "users")
    assert worker.status(0)["lease"].endswith(f":{rebuild.pid}")
    set_state(redis, started_ms=ago_ms(90))
    assert worker.status(1)["health"] == "overdue"


def test_unscheduled_filter_may_be_old_and_leased_for_good(worker, users, redis):
    users.publish(10, recheck="off")
    worker.frozen_at("scan", "users")
    set_state(redis, started_ms=ago_ms(1_000_000), unsettled=1)
    assert worker.status(0)["next_due"] is None

    redis.delete(*helper_keys(redis, "lease"))
    assert "never settled" in worker.status(1)["error"]


def test_names_select_and_one_dead_redis_hides_no_other_filter(worker, users, tmp_path):
    users.publish(10)
    worker.configure({"far": SETTINGS | {"redis": f"unix://{tmp_path}/none"}, "users": SETTINGS})

    reports = worker.run("status", "--json").expect(1).reports
    text = worker.run("status", "--prometheus").expect(1).stdout

    assert [report["health"] for report in reports.values()] == ["unreadable", "ok"]
    assert set(metrics_of(text, "far")) == {"info", "readable", "read_timestamp_seconds"}
    assert list(worker.run("status", "--json", "users", "users").expect(0).reports) == ["users"]
    assert '"users"' in worker.run("status", "usres").expect(2).stderr


def test_name_stays_inside_its_label(worker, users):
    worker.configure({'a"} 1 \\': SETTINGS})

    text = worker.run("status", "--prometheus").expect(1).stdout

    assert 'bloomswap_filter_missing{filter="a\\"} 1 \\\\"} 1\n' in text
