"""The command line as a script or cron meets it: exit status, stdout and stderr."""

import json
import os
import pty
import re
import signal
import subprocess
from datetime import datetime, timedelta

import pytest

from support.keys import dump_all, transient_keys
from support.sample import SETTINGS, names
from support.wait import PATIENCE, wait_for
from support.worker import BUILD, PHASES

YEARLY = SETTINGS | {"schedule": "@yearly"}
ENDLESS = {"query": "SELECT 'x' FROM pg_sleep(3600)"}
FAILING = {"query": "SELECT (1 / (id - id))::text FROM users"}
SLEEPERS = """SELECT count(*) FROM pg_stat_activity
              WHERE datname = current_database() AND wait_event = 'PgSleep'"""


def spawn(worker, *args, **streams):
    """For the tests that need a pipe or a terminal in place of the usual files."""
    return subprocess.Popen([BUILD / "bloomswap", "-c", worker.config, *args], **streams)


def outcomes(result):
    return {name: report["outcome"] for name, report in result.reports.items()}


@pytest.mark.parametrize("word", ["--version", "-V", "version"])
def test_version_needs_no_config(worker, word):
    assert re.fullmatch(r"bloomswap \d+\.\d+\.\d+( \(.+\))?\n", worker.run(word).expect(0).stdout)


@pytest.mark.parametrize("word", ["--help", "-h", "help"])
def test_help_needs_no_config(worker, word):
    assert "--rebuild NAME" in worker.run(word).expect(0).stdout
    assert worker.run(word, "add").expect(0).stdout.startswith("Usage: bloomswap add ")
    assert worker.run("add", "-h").expect(0).stdout.startswith("Usage: bloomswap add ")


@pytest.mark.parametrize(
    ("args", "remedy"),
    [
        (["chekc"], 'did you mean "check"?'),
        (["run", "users"], "--rebuild NAME"),
        (["--rebuild", "users", "--rebuild", "usres"], "users"),
        (["contains", "usres", "user1"], "users"),
        (["contains", "--hex", "users", "xyz"], "two hex digits"),
        (["-c", "nowhere.yaml"], ""),
    ],
)
def test_bad_usage_exits_2_with_a_remedy_and_does_nothing(worker, users, redis, args, remedy):
    result = worker.run(*args).expect(2)

    (line,) = result.stderr.splitlines()
    assert remedy in line.split("; fix: ")[1]
    assert result.stdout == ""
    assert redis.keys() == []


def test_no_text_breaks_a_log_line(worker):
    word = os.fsdecode(b"a\nb\x1b\xff")

    assert '"a\\nb\\x1b\\xff"' in worker.run(word).expect(2).stderr
    entry = json.loads(worker.run(word, "--json").expect(2).stderr)
    assert (entry["level"], entry["message"]) == ("error", 'unknown command "a\nb\x1b\ufffd"')


def test_idle_run_is_silent_off_a_terminal(worker, users):
    users.publish(10, schedule="@yearly")

    result = worker.run().expect(0)

    assert (result.stdout, result.stderr) == ("", "")
    assert worker.tick()["outcome"] == "not_due"


def test_idle_run_tells_a_terminal_when_work_is_next_due(worker, users):
    users.publish(10, schedule="@yearly")
    ours, theirs = pty.openpty()

    with open(ours, "rb") as terminal, spawn(worker, stdout=theirs) as process:
        os.close(theirs)
        assert re.match(rb"users: not due until \d{4}-01-01T00:00:00Z", terminal.readline())
    assert process.returncode == 0


def test_quiet_and_verbose_choose_how_much_is_said(worker, users):
    users.insert(1, 1234)

    usual = worker.run("--rebuild-all").expect(0)
    quiet = worker.run("--rebuild-all", "--quiet").expect(0)
    verbose = worker.run("--rebuild-all", "--verbose").expect(0)

    assert re.fullmatch(r"users: rebuilt in .*: 1,234 rows, .*\n", usual.stdout)
    assert (quiet.stdout, quiet.stderr) == ("", "")
    assert tuple(re.findall(r"debug: users: phase (\w+)", verbose.stderr)) == PHASES


def test_an_error_is_shown_once(worker, users):
    users.insert(1, 1)
    worker.configure({"bad": FAILING})

    result = worker.run("--rebuild", "bad").expect(1)

    assert result.stdout.startswith("bad: failed after ")
    assert re.search(r"error: bad: .*division by zero.*; fix: \w", result.stderr)
    assert (result.stdout + result.stderr).count("division by zero") == 1


def test_rebuild_by_name_leaves_other_due_filters_alone(worker, users):
    users.insert(1, 10)
    worker.configure({"a": YEARLY, "b": YEARLY, "c": YEARLY})

    result = worker.run("--json", "--rebuild", "a", "--rebuild", "c", "--rebuild", "a").expect(0)

    assert outcomes(result) == {"a": "rebuilt", "c": "rebuilt"}
    assert len(result.stdout.splitlines()) == 2


def test_failed_beats_refused_beats_busy(worker, users, redis):
    users.insert(1, 10)
    worker.configure({"held": YEARLY, "taken": SETTINGS, "bad": FAILING, "good": SETTINGS})
    redis.rpush("taken", "someone else's list")
    worker.frozen_at("scan", "held")

    worker.run("--rebuild", "held", "--rebuild", "good").expect(4)
    worker.run("--rebuild", "held", "--rebuild", "taken").expect(3)
    result = worker.run("--json", "--rebuild-all").expect(1)

    expected = {"held": "busy", "taken": "refused", "bad": "failed", "good": "rebuilt"}
    assert outcomes(result) == expected
    assert result.reports["taken"]["guard"] == "overwrite"


def test_due_filter_in_another_workers_hands_is_no_news(worker, users):
    users.configure(schedule="@yearly")
    worker.frozen_at("scan", "users")

    result = worker.run().expect(0)

    assert (result.stdout, result.stderr) == ("", "")
    assert worker.tick()["outcome"] == "busy"


def test_dry_run_covers_every_filter_and_exits_as_a_rebuild_would(worker, users, redis):
    users.publish(100)
    users.delete(1, 90)
    worker.configure({"users": SETTINGS, "new": SETTINGS})
    before = dump_all(redis)

    reports = worker.run("--json", "--dry-run").expect(3).reports
    worker.run("--dry-run", "--allow", "shrink").expect(0)

    assert (reports["users"]["guards"], reports["new"]["guards"]) == (["shrink"], [])
    assert reports["new"]["live_error_rate"] is None
    assert dump_all(redis) == before


def test_slow_and_failing_filters_do_not_hold_up_the_others(worker, users):
    users.insert(1, 10)
    worker.configure({"slow": ENDLESS, "bad": FAILING, "good": SETTINGS}, concurrency=2)

    process = worker.start("--rebuild-all")
    wait_for(lambda: "good: rebuilt" in process.stdout, "the good filter")

    assert process.running
    assert "bad: failed" in process.stdout


def test_filters_past_the_concurrency_limit_go_in_the_configs_order(worker, users):
    users.insert(1, 10)
    worker.configure(dict.fromkeys("dbca", SETTINGS), concurrency=1)

    log = worker.run("--rebuild-all", "--verbose").expect(0).stderr

    assert "".join(re.findall(r"(\w): phase (?:lease|record)", log)) == "ddbbccaa"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_signal_cancels_the_query_and_the_queue(worker, users, db, redis, number):
    worker.configure({"slow": ENDLESS, "queued": SETTINGS}, concurrency=1)
    process = worker.start("--json", "--rebuild-all")
    wait_for(lambda: db.value(SLEEPERS), "the query to start")

    process.send(number)

    assert outcomes(process.wait().expect(1)) == {"slow": "failed", "queued": "failed"}
    wait_for(lambda: not db.value(SLEEPERS), "the query to end")
    assert transient_keys(redis) == []


@pytest.mark.parametrize("args", [["--version"], ["--rebuild-all"], ["contains", "users", "x"]])
def test_lost_output_is_a_failure(worker, users, args):
    users.publish(10)
    reader, writer = os.pipe()
    os.close(reader)

    with spawn(worker, *args, stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert b"cannot write to standard output" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1


def test_offline_check_gives_three_run_times_without_a_server(worker, redis_server):
    daily = SETTINGS | {"schedule": "0 3 * * *", "timezone": "Asia/Shanghai"}
    worker.configure({"daily": daily, "manual": SETTINGS})
    redis_server.stop()

    reports = worker.run("check", "--offline", "--json").expect(0).reports
    lines = worker.run("check", "--offline").expect(0).stdout.splitlines()

    runs = [datetime.strptime(at, "%Y-%m-%dT%H:%M:%S%z") for at in reports["daily"]["next_runs"]]
    assert runs == [runs[0].replace(hour=19) + timedelta(days=n) for n in range(3)]
    assert lines[0].startswith("daily: config ok; next runs ")
    assert lines[1] == "manual: config ok; runs on demand only"


def test_check_passes_a_sound_config_and_writes_nothing(worker, users, redis):
    assert worker.run("check").expect(0).stdout == "users: ok; runs on demand only\n"
    assert redis.keys() == []


def test_check_reports_every_problem_of_every_filter(worker, users, redis_server):
    worker.configure({"lost": SETTINGS | {"table": "nowhere"}, "users": SETTINGS})
    redis_server.stop()

    result = worker.run("check", "--json").expect(1)

    problems = {
        name: [check["subject"] for check in report["checks"] if not check["ok"]]
        for name, report in result.reports.items()
    }
    assert (len(problems["lost"]), problems["users"]) == (2, ["redis"])


def test_added_members_read_maybe_and_absent_is_no_failure(worker, users):
    users.publish(10)

    added = worker.run("add", "users", "-5", "--", "--json", "-").expect(0)
    result = worker.run("contains", "users", "user1", "nobody", "-5", "--", "--json", "-")

    assert (added.stdout, added.stderr) == ("", "")
    lines = ["maybe\tuser1", "absent\tnobody", "maybe\t-5", "maybe\t--json", "maybe\t-"]
    assert result.expect(0).stdout.splitlines() == lines


def test_lines_of_stdin_are_members_and_keep_their_order(worker, users):
    users.publish(5000)
    added = worker.run("add", "users", "-", stdin=b"\xef\xbb\xbfa b\r\n\nc \n").expect(0)

    many = worker.run("contains", "users", "-", stdin="\n".join(names(1, 5000)).encode())
    odd = worker.run("contains", "users", "--hex", "612062", "", "6120620d")

    assert many.expect(0).stdout.splitlines() == [f"maybe\t{name}" for name in names(1, 5000)]
    assert odd.expect(0).stdout == "maybe\t612062\nmaybe\t\nabsent\t6120620d\n"
    (warning,) = added.stderr.splitlines()
    assert "line 2 of standard input is empty or has white space" in warning
    assert many.stderr == ""


def test_add_acknowledges_each_line_as_a_coprocess(worker, users, redis):
    users.publish(10)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}

    with spawn(worker, "add", "--echo", "users", "-", **pipes) as process:
        process.stdin.write(b"new\n")
        assert process.stdout.readline() == b"added\tnew\n"
        assert worker.contains("users", ["new"]) == ["maybe"]

        redis.flushall()
        process.stdin.write(b"lost\n")
        assert process.stdout.read() == b""
    assert process.returncode == 1


def test_missing_filter_is_unavailable_and_members_stay_out_of_the_log(worker, users):
    looked_up = worker.run("contains", "users", "secret").expect(1)
    added = worker.run("add", "users", "secret").expect(1)

    assert looked_up.stdout == "unavailable\tsecret\n"
    for log in (looked_up.stderr, added.stderr):
        assert "; fix: " in log
        assert "secret" not in log


def test_contains_works_as_a_coprocess_across_an_outage(worker, users, redis_server):
    users.publish(10)
    redis_server.client.save()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}

    with spawn(worker, "contains", "users", "-", **pipes) as process:

        def ask():
            process.stdin.write(b"user1\n")
            return process.stdout.readline()

        assert ask() == b"maybe\tuser1\n"
        redis_server.stop()
        assert ask() == b"unavailable\tuser1\n"
        redis_server.start()
        wait_for(lambda: ask() == b"maybe\tuser1\n", "an answer after the outage")
    assert process.returncode == 1
