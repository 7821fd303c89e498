"""The real Redisson client: java/Rival.java."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.measure import require, started
from support.java import NEWER, class_path

SOURCE = Path(__file__).parent / "java/Rival.java"
JDBC = "/usr/share/java/postgresql.jar"
VERSION = NEWER.redisson


class Redisson:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def ask(self, *fields: object) -> tuple[int, float]:
        """Returns how many members it handled, and in how many seconds."""
        assert self._process.stdout
        print(*fields, sep="\t", file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline().split()
        require(len(reply) == 2, f"Redisson failed: {reply}")
        return int(reply[0]), float(reply[1])


@contextmanager
def running(port: int) -> Iterator[Redisson]:
    with started("java", "-cp", f"{class_path(NEWER)}:{JDBC}", SOURCE, port) as process:
        yield Redisson(process)
