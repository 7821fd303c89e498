"""The progress bar, through a pseudo-terminal, and its absence everywhere else."""

import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from support.adoption import urls
from support.sample import SETTINGS
from support.server import tethered
from support.worker import BUILD

# Slow enough for the bar to be drawn in mid-scan.
SLOW = SETTINGS | {"scan_rate": 10_000}


def on_terminal(worker, *args, **env):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        tethered([str(BUILD / "bloomswap"), *args], signal.SIGKILL),
        cwd=worker.directory,
        env={"PATH": os.environ["PATH"], "TERM": "xterm"} | env,
        stdout=theirs,
        stderr=theirs,
    ) as process:
        os.close(theirs)
        output = b""
        with suppress(OSError):  # EIO is how a terminal says that it has closed
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    assert process.returncode == 0, output
    return output.decode()


def screens(output):
    """The lines on the screen before each erasure, and at the end."""
    lines = []
    plain = re.sub(r"\x1b\[(\?7[hl]|\d*m)", "", output)
    parts = re.split(r"\r\x1b\[(\d+)A\x1b\[J", plain)
    for text, erased in zip(parts[::2], [*parts[1::2], "0"], strict=True):
        lines += text.splitlines()
        yield list(lines)
        del lines[len(lines) - int(erased) :]


def test_each_filter_has_a_bar_and_only_results_and_logs_remain(worker, users):
    users.insert(1, 5_000)
    worker.configure({"one": SLOW, "two": SLOW, "tight": SETTINGS | {"capacity": 100}})

    output = on_terminal(worker, "--rebuild-all")

    *during, final = screens(output)
    bar = r"(one|two): scan \[[# ]{16}\] \d+%, [\d,]+ rows/s, [\d.]+ m?s left"
    assert any(re.fullmatch(bar, line) for screen in during for line in screen)
    working = [{line[:4] for line in screen if "rebuilt" not in line} for screen in during]
    assert any({"one:", "two:"} <= names for names in working)
    assert sorted(" ".join(line.split()[:2]) for line in final) == [
        "bloomswap: warning:",
        "one: rebuilt",
        "tight: rebuilt",
        "two: rebuilt",
    ]
    assert "\x1b[32m" in output


def test_no_color_keeps_the_bar(worker, users):
    users.insert(1, 10)

    output = on_terminal(worker, "--rebuild-all", NO_COLOR="1")

    assert "users: upload [" in output
    assert not re.search(r"\x1b\[[\d;]*m", output)


def test_status_colours_the_health_only_where_colour_is_wanted(worker, users):
    users.publish(10)

    assert "\x1b[32mok\x1b[m" in on_terminal(worker, "status")
    assert "\x1b" not in on_terminal(worker, "status", NO_COLOR="1")
    assert "\x1b" not in worker.run("status", env={"TERM": "xterm"}).stdout


@pytest.mark.parametrize(
    ("args", "env"), [(["--json"], {}), (["--quiet"], {}), ([], {"TERM": "dumb"})]
)
def test_no_bar_where_it_is_not_wanted(worker, users, args, env):
    assert "\x1b" not in on_terminal(worker, "--rebuild-all", *args, **env)


def test_no_bar_off_a_terminal(worker, users):
    result = worker.run("--rebuild-all", env={"TERM": "xterm"}).expect(0)

    assert (result.stdout.count("\n"), result.stderr) == (1, "")


def test_idle_run_keeps_its_info_lines_from_cron(worker, users):
    users.configure(schedule="@daily")
    worker.frozen_at("scan", "users")  # so the others find it due, and then busy

    idle = worker.run(without=["idle_silence"]).expect(0)
    watched = worker.run("--verbose", without=["idle_silence"]).expect(0)

    assert (idle.stdout, idle.stderr) == ("", "")
    assert "info: users: looking" in watched.stderr


def test_init_shows_how_far_it_is(worker, users):
    users.publish(100)

    output = on_terminal(worker, "init", "--key=users", **urls(worker))

    *during, final = screens(output)
    shown = {line.split()[1] for screen in during for line in screen if line.startswith("init: ")}
    assert shown == {"search", "sample", "match"}
    assert not any(line.startswith("init: ") for line in final)
