"""What the files of tests/clients share."""

import signal
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from bloomswap._format import hash_member, shard_of
from support.clients import CURRENT, OLDER, Handle, environment
from support.native import Answer, Status
from support.python_client import MEMBERS
from support.server import Server
from support.wait import PATIENCE, wait_for


def drivers(*names: str) -> pytest.MarkDecorator:
    """Chooses the clients of a test or a file. Without this, they are those of CURRENT."""
    return pytest.mark.drivers(names)


every_version = drivers(*CURRENT, *OLDER)


def shard(member: str, shards: int) -> int:
    return shard_of(hash_member(member), shards)


def member_in(number: int, shards: int) -> str:
    return next(member for n in count() if shard(member := f"member{n}", shards) == number)


def works(handle: Handle) -> bool:
    """Whether it answers for all of MEMBERS. It fails at once if one of them reads as absent."""
    *present, other = handle.contains_many([*MEMBERS, "nobody"])
    assert Answer.ABSENT not in present
    return set(present) == {Answer.MAYBE} and other == Answer.ABSENT


def filled(handle: Handle) -> Handle:
    """Adds MEMBERS. With a short timeout, a loaded machine may need several tries."""
    wait_for(lambda: handle.add(*MEMBERS) == Status.OK and works(handle), "the first adds")
    return handle


def await_maybe(handle: Handle, member: str) -> None:
    """Until the client reaches the primary that has the member, it must answer "unavailable"."""

    def found() -> bool:
        answer = handle.contains(member)
        assert answer != Answer.ABSENT
        return answer == Answer.MAYBE

    wait_for(found, "the client to reach the primary")


@contextmanager
def frozen(servers: Iterable[Server]) -> Iterator[None]:
    """The servers keep their connections, and take new ones, but answer nothing."""
    processes = [server.process for server in servers]
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


class Application:
    """A handle as the traffic driver's application. All of its threads share it."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def add(self, member: int) -> None:
        assert self._handle.add(str(member)) == Status.OK, self._handle.error

    def contains(self, members: list[int]) -> list[bool | None]:
        found = self._handle.contains_many(map(str, members))
        return [None if answer == Answer.UNAVAILABLE else bool(answer) for answer in found]

    def close(self) -> None:
        pass


def run(*command: object, cwd: Path, **variables: str) -> str:
    """Runs a program of a toolchain, which must succeed, and returns its output."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment() | variables,
        capture_output=True,
        text=True,
        timeout=10 * PATIENCE,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout
