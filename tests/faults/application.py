"""An application that lives through faults, for any format."""

import random
import subprocess
import time
from pathlib import Path
from typing import Any

import psycopg2

from support.traffic import Application, Order, Traffic
from support.wait import PATIENCE, wait_for
from support.worker import BUILD

MEANING = {"absent": False, "maybe": True, "unavailable": None}


class CommandLineApplication:
    """`bloomswap add` and `contains`, which do what the format's own client would."""

    def __init__(self, config: Path, name: str) -> None:
        self._command = [str(BUILD / "bloomswap"), "-c", str(config)]
        self._name = name
        self._next_lookup = 0.0

    def add(self, member: int) -> None:
        result = self._run("add", [member])
        assert result.returncode == 0, result.stderr

    def contains(self, members: list[int]) -> list[bool | None]:
        # A reader that never rested would take the processor from everything else.
        time.sleep(max(0, self._next_lookup - time.monotonic()))
        self._next_lookup = time.monotonic() + 0.15
        lines = self._run("contains", members).stdout.splitlines()
        return [MEANING[line.split("\t")[0]] for line in lines] or [None] * len(members)

    def close(self) -> None:
        pass

    def _run(self, command: str, members: list[int]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self._command, command, self._name, "-"],
            input="".join(f"{member}\n" for member in members),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )


class HardyTraffic(Traffic):
    """Writers give up a member whose add or commit failed, which nobody then asks for."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.setbacks = 0

    def wait_for_attempts(self, count: int) -> None:
        """Like `wait_for_writes`, for times when writes may fail."""

        def attempts() -> int:
            return len(self.members) + self.tally.late + self.setbacks

        goal = attempts() + count
        wait_for(lambda: self._errors or attempts() >= goal, f"{count} more attempts to write")

    def _write(self, application: Application, rng: random.Random, order: Order) -> None:
        while not self._stop.is_set():
            try:
                super()._write(application, rng, order)
            except (AssertionError, psycopg2.OperationalError, psycopg2.InterfaceError):
                self.setbacks += 1
                self._stop.wait(0.02)
