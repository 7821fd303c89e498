"""The program under test: its config file, its runs and what they print."""

import json
import os
import re
import signal
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.server import tethered
from support.wait import PATIENCE, wait_for

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BLOOMSWAP_TEST_BUILD", "build")

PHASES = (
    "lease",
    "plan",
    "capture",
    "scan",
    "guards",
    "upload",
    "catch_up",
    "swap",
    "settle",
    "record",
)

# A frozen worker cannot renew its lease, so only the tests about expiry want a short one.
DEFAULTS = {"grace": "0s", "lease": "2m"}

SANITIZER_REPORT = re.compile(r"\w+Sanitizer|: runtime error: ")


@dataclass
class Result:
    status: int  # negative for a signal
    stdout: str
    stderr: str

    @property
    def reports(self) -> dict[str, dict[str, Any]]:
        """The last line of --json for each filter, by name."""
        lines = [json.loads(line) for line in self.stdout.splitlines()]
        return {line["filter"]: line for line in lines}

    @property
    def report(self) -> dict[str, Any]:
        """The only filter's line of --json."""
        (report,) = self.reports.values()
        return report

    def expect(self, status: int) -> "Result":
        assert self.status == status, f"exit {self.status}, not {status}\n{self}"
        return self

    def __str__(self) -> str:
        return f"stdout:\n{self.stdout}\nstderr:\n{self.stderr}"


class EndedEarlyError(AssertionError):
    """The worker ended while a test waited for it to freeze."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"the worker ended with {result.status} before it froze\n{result}")
        self.result = result


class Process:
    """One run of the program. Its output goes to files, so it never blocks on a pipe."""

    def __init__(self, command: list[str], env: dict[str, str], stdin: bytes, files: Path) -> None:
        files.mkdir()
        self._files = files
        self._stopped_at = files / "stopped_at"  # a symbolic link to the name of a stop point
        (files / "stdin").write_bytes(stdin)
        with (
            (files / "stdin").open("rb") as source,
            (files / "stdout").open("wb") as out,
            (files / "stderr").open("wb") as err,
        ):
            self._child = subprocess.Popen(
                tethered(command, signal.SIGKILL),
                cwd=files.parent,
                env=env | {"BLOOMSWAP_TEST_STOPPED_AT": str(self._stopped_at)},
                stdin=source,
                stdout=out,
                stderr=err,
            )
        self.pid = self._child.pid

    @property
    def stdout(self) -> str:
        return (self._files / "stdout").read_bytes().decode(errors="replace")

    @property
    def stderr(self) -> str:
        return (self._files / "stderr").read_bytes().decode(errors="replace")

    def outcomes(self, name: str) -> list[str]:
        """What a daemon with --json has reported of one filter so far."""
        reports = map(json.loads, self.stdout.split("\n")[:-1])
        return [report["outcome"] for report in reports if report["filter"] == name]

    def wait_for_outcome(self, name: str, outcome: str, times: int = 1) -> None:
        wait_for(lambda: self.outcomes(name).count(outcome) >= times, f"{name} to be {outcome}")

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def send(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    @property
    def frozen(self) -> bool:
        flags = os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT
        event = os.waitid(os.P_PID, self.pid, flags)
        return event is not None and event.si_code == os.CLD_STOPPED

    def _wait_frozen(self, what: str) -> None:
        def stopped() -> bool:
            if not self.running:
                raise EndedEarlyError(self.wait())
            return self.frozen

        wait_for(stopped, what)

    def wait_stopped(self, point: str) -> "Process":
        """Waits until it next freezes, which must be at the stop point `point`."""
        self._wait_frozen(f"the worker to reach {point}")
        reached = os.readlink(self._stopped_at) if self._stopped_at.is_symlink() else "no hook"
        assert reached == point, f"the worker froze at {reached}, not at {point}\n{self.stderr}"
        return self

    def freeze(self) -> "Process":
        """Freezes it wherever it happens to be."""
        self.send(signal.SIGSTOP)
        self._wait_frozen("the worker to freeze")
        return self

    def resume(self) -> "Process":
        self._stopped_at.unlink(missing_ok=True)
        self.send(signal.SIGCONT)
        return self

    def finish(self) -> Result:
        """Resumes it as often as it freezes, until it ends."""

        def ended() -> bool:
            # A stray SIGCONT would cancel the stop that LeakSanitizer waits for at exit.
            if self.running and self.frozen:
                self.resume()
            return not self.running

        wait_for(ended, "the worker to end")
        return self.wait()

    def kill(self) -> Result:
        self.send(signal.SIGKILL)
        return self.wait()

    def wait(self, timeout: float = PATIENCE) -> Result:
        """A sanitizer's report fails the test here, whatever exit status the test expects."""
        try:
            self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"the worker still runs after {timeout:g}s\n{self.stderr}") from None
        result = Result(self._child.returncode, self.stdout, self.stderr)
        assert not SANITIZER_REPORT.search(result.stderr), result.stderr
        return result


class Worker:
    """Runs the program in `directory`, where it finds bloomswap.yaml. A context manager."""

    def __init__(self, directory: Path, postgres: str, redis: str) -> None:
        self.directory = directory
        self.config = directory / "bloomswap.yaml"
        self.postgres = postgres
        self.redis = redis
        self._processes: list[Process] = []

    def configure(self, filters: dict[str, dict[str, Any]], **top: Any) -> None:
        """Replaces the config file. `top` adds to or overrides its top-level keys."""
        config = {"postgres": self.postgres, "redis": self.redis, "defaults": DEFAULTS}
        text = json.dumps(config | top | {"filters": filters}, indent=2, ensure_ascii=False)
        self.config.write_text(text, encoding="utf-8")  # JSON is YAML

    def start(
        self,
        *args: str,
        stop_at: Sequence[str] = (),
        without: Sequence[str] = (),
        env: dict[str, str] | None = None,
        stdin: bytes = b"",
    ) -> Process:
        """`stop_at` names stop points, and `without` protections to switch off: see hooks.h."""
        program = BUILD / ("tests/bloomswap-hooked" if stop_at or without else "bloomswap")
        # The developer's own settings must not steer a test to some other server.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PG", "BLOOMSWAP_"))}
        ours = {
            "BLOOMSWAP_TEST_STOP_AT": f",{','.join(stop_at)},",
            "BLOOMSWAP_TEST_WITHOUT": f",{','.join(without)},",
            "ASAN_OPTIONS": "detect_leaks=1:detect_stack_use_after_return=1",
            "UBSAN_OPTIONS": "print_stacktrace=1",
        }
        files = self.directory / f"run{len(self._processes)}"
        process = Process([str(program), *args], inherited | ours | (env or {}), stdin, files)
        self._processes.append(process)
        return process

    def run(self, *args: str, **options: Any) -> Result:
        """Runs to the end. Takes the options of `start`."""
        return self.start(*args, **options).wait()

    def tick(self, *args: str, status: int = 0, **options: Any) -> dict[str, Any]:
        """Runs the only filter as cron would, checks the exit status, and returns the report."""
        return self.run("--json", "run", *args, **options).expect(status).report

    def rebuild(self, name: str, *args: str, status: int = 0, **options: Any) -> dict[str, Any]:
        """Like `tick`, for one filter, due or not."""
        return self.tick("--rebuild", name, *args, status=status, **options)

    def status(self, exit_status: int, *names: str) -> dict[str, Any]:
        """What `status` says of the only filter, or of the one named."""
        return self.run("status", "--json", *names).expect(exit_status).report

    def start_rebuild(self, name: str, *args: str, **options: Any) -> Process:
        return self.start("--json", "run", "--rebuild", name, *args, **options)

    def frozen_at(self, point: str, name: str, *args: str, **options: Any) -> Process:
        """Starts a rebuild, and returns once it has frozen at a phase or other stop point."""
        return self.start_rebuild(name, *args, stop_at=[point], **options).wait_stopped(point)

    def contains(self, name: str, members: Iterable[str | bytes]) -> list[str]:
        """The answer of `bloomswap contains` for each member."""
        lines = hex_lines(members)
        result = self.run("contains", "--hex", name, "-", stdin=lines)
        answers = [line.split("\t")[0] for line in result.stdout.splitlines()]
        assert len(answers) == lines.count(b"\n"), result
        return answers

    def add(self, name: str, members: Iterable[str | bytes]) -> None:
        self.run("add", "--hex", name, "-", stdin=hex_lines(members)).expect(0)

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.send(signal.SIGKILL)
        for process in self._processes:
            process.wait()


def as_bytes(member: str | bytes) -> bytes:
    return member.encode() if isinstance(member, str) else member


def hex_lines(members: Iterable[str | bytes]) -> bytes:
    return "".join(f"{as_bytes(member).hex()}\n" for member in members).encode()
