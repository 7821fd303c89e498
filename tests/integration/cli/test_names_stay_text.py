"""Neither a terminal nor a shell takes a member or a name for a command."""

import os
import pty
import shlex
import subprocess

from support.sample import SETTINGS
from support.worker import BUILD


def test_verify_lists_no_escape_on_a_terminal(users, db, worker):
    users.publish(10)
    db.execute("INSERT INTO users VALUES (11, %s)", ["\x1b]0;title\x07"])
    screen, terminal = pty.openpty()

    command = [BUILD / "bloomswap", "-c", worker.config, "verify", "--list", "users"]
    subprocess.run(command, stdout=terminal, stderr=subprocess.DEVNULL, check=False)

    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert rb"\x1b]0;title\x07" in shown
    assert b"\x1b]" not in shown


def test_remedy_quotes_a_name_for_the_shell(users, worker):
    name = "a b;$(x)'c"
    worker.configure({name: SETTINGS | {"capture": "trigger"}})
    users.insert(1, 10)
    worker.rebuild(name)  # a filter that is missing is built without its trigger

    remedy = worker.rebuild(name, status=1)["remedy"]

    assert shlex.split(remedy.split("`")[1]) == ["bloomswap", "install", name]
