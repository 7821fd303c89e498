"""`contains` leaves a primary that is demoted, whatever the format."""

import signal
import subprocess
from contextlib import contextmanager

from support.server import tethered
from support.worker import BUILD


@contextmanager
def co_process(worker):
    """Yields a function that asks one running `bloomswap contains` about a member."""
    command = [str(BUILD / "bloomswap"), "--config", str(worker.config), "contains", "users", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(tethered(command, signal.SIGKILL), **pipes) as process:

        def ask(member):
            print(member, file=process.stdin, flush=True)
            return process.stdout.readline().split("\t")[0]

        yield ask


def check_contains_follows_the_endpoint(endpoint, subject, worker):
    subject.publish(100)
    late, nobody = subject.members(101, 102)
    with co_process(worker) as ask:
        assert ask(late) == "absent"

        endpoint.move()
        worker.add("users", [late])

        assert [ask(late), ask(nobody)] == ["maybe", "absent"]

    endpoint.move_back()
    result = worker.run("contains", "users", late).expect(1)
    assert result.stdout == f"unavailable\t{late}\n"
    assert "not at a replica" in result.stderr
