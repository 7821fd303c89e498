"""The file in which figures accumulate, and the machine that they came from."""

import json
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

from bench import redisson
from bench.lab import Lab
from bench.measure import require, timed
from support.worker import BUILD, ROOT

Figures = dict[str, Any]

VERSION = 1


def first_match(pattern: str, path: str) -> str | None:
    match = re.search(pattern, Path(path).read_text(), re.MULTILINE)
    return match[1] if match else None


def describe_machine(lab: Lab) -> str:
    processor = first_match(r"^model name\s*: (.*)", "/proc/cpuinfo") or platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    module = lab.redis.bloom_version
    versions = [
        timed(BUILD / "bloomswap", "--version").stdout.strip(),
        f"PostgreSQL {lab.db.value('SHOW server_version').split()[0]} "
        f"(`shared_buffers` {lab.db.value('SHOW shared_buffers')})",
        f"Redis {lab.redis.client.info('server')['redis_version']}",
        *([f"RedisBloom {module}"] if module else []),
        f"Redisson {redisson.VERSION}",
    ]
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {processor}, {memory:.0f} GiB, {system}; {', '.join(versions)}"


def current_commit() -> str:
    command = ["git", "describe", "--always", "--dirty"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()


class Results:
    """The latest figures of each case, by section."""

    def __init__(self, path: Path) -> None:
        self.path = path
        stored: Any = json.loads(path.read_text()) if path.exists() else {"version": VERSION}
        require(stored.get("version") == VERSION, f"{path} is not a version {VERSION} results file")
        self.sections: dict[str, dict[str, Figures]] = stored.get("sections", {})

    def record(self, section: str, case: str, figures: Figures, machine: str) -> None:
        origin = {"machine": machine, "commit": current_commit()}
        self.sections.setdefault(section, {})[case] = figures | origin
        draft = self.path.with_suffix(".new")
        draft.write_text(json.dumps({"version": VERSION, "sections": self.sections}, indent=1))
        draft.replace(self.path)
