"""What the daemon mends, or keeps from happening, with nobody there."""

import fcntl
import os
import signal
import subprocess

import pytest

from support.formats import Subject
from support.keys import helper_keys
from support.sample import names
from support.server import tethered
from support.wait import PATIENCE, wait_for
from support.worker import BUILD


def test_second_daemon_with_another_where_is_refused(users, worker, client):
    users.insert(1, 1_000)
    users.configure(schedule="@yearly", where="id <= 900")
    first = worker.start("--json", "--daemon")
    first.wait_for_outcome("users", "not_due")
    users.configure(schedule="@yearly", where="id > 100")

    worker.start("--json", "--daemon").wait_for_outcome("users", "refused")

    assert client.holds(names(1, 900))
    users.configure(schedule="@yearly", where="id <= 900")
    assert worker.tick()["outcome"] == "not_due"


def test_recheck_has_a_line_only_if_it_restores_something(users, worker, client):
    users.publish(100, recheck="1s")
    users.insert(101, 101)
    daemon = worker.start("--json", "--daemon")
    daemon.wait_for_outcome("users", "rechecked")
    assert client.holds(["user101"])
    daemon.kill()

    worker.rebuild("users")
    daemon = worker.start("--json", "--daemon", "--verbose")
    wait_for(lambda: "rechecked; asking again" in daemon.stderr, "the recheck")

    assert "rechecked" not in daemon.outcomes("users")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["native", "redisson", "guava", "bitmap"])
def test_flushed_filter_is_repaired_from_memory_without_a_schedule(db, worker, redis, name):
    subject = Subject(name, db, worker, redis)
    subject.publish(1_000)
    before = redis.hgetall("{users}:config")
    if name == "redisson":
        subject.configure(capacity=None, error_rate=None)
    daemon = worker.start("--json", "--daemon")
    daemon.wait_for_outcome("users", "not_due")

    redis.flushall()
    subject.add_to_nothing()

    daemon.wait_for_outcome("users", "rebuilt")
    assert subject.answers(1, 1_000) == {"maybe"}
    assert redis.hgetall("{users}:config") == before


def test_log_that_nobody_reads_holds_up_no_rebuild(users, worker, redis):
    users.publish(10, schedule="every 1s")
    (state,) = helper_keys(redis, "state")
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    command = [str(BUILD / "bloomswap"), "--config", str(worker.config), "--daemon"]

    with (
        open(reading, "rb") as log,
        subprocess.Popen(
            tethered(command, signal.SIGKILL), stdout=writing, stderr=writing
        ) as daemon,
    ):
        os.close(writing)
        try:
            wait_for(lambda: int(redis.hget(state, "generation")) >= 3, "two more rebuilds")
            assert any(b"of its lines while nothing read" in log.readline() for _ in range(10))
            daemon.terminate()
            assert daemon.wait(PATIENCE) == 0
        finally:
            daemon.kill()
