"""The recipes that move an application from an old filter to a new one, a deploy at a time."""

import itertools
import re
from collections.abc import Callable, Iterable
from typing import Any

from support.postgres import Database
from support.worker import ROOT, Worker

Step = tuple[str, str, str]
"""A command or "Deploy", what the application then adds to, and what it reads."""

OpenFilter = Callable[[str], Any]
"""Opens the "old" or the "new" filter, as an instance does when it starts."""


def steps_of(heading: str) -> list[Step]:
    page = (ROOT / "docs/recipes.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^\| \d \| `?(.*?)`? \| (old|both|new) \| (old|new) \|$", section, re.M)


class Instance:
    """One running copy of the application, with filter objects of its own."""

    def __init__(self, db: Database, open_filter: OpenFilter, adds_to: str, reads: str) -> None:
        self.session = db.connect()
        names = ["old", "new"] if adds_to == "both" else [adds_to]
        self.filters = {name: open_filter(name) for name in names}
        self.reads = self.filters[reads]

    def register(self, names: list[str]) -> None:
        with self.session:
            self.session.cursor().execute("INSERT INTO users SELECT unnest(%s)", [names])
            for filter in self.filters.values():
                filter.add(*names)

    def absent(self, names: list[str]) -> set[str]:
        answers = self.reads.contains(names)
        return {name for name, found in zip(names, answers, strict=True) if not found}


def take_steps(
    db: Database, worker: Worker, open_filter: OpenFilter, steps: Iterable[Step]
) -> set[str]:
    """Takes the steps while users register. Returns those whom any instance read as absent."""
    serial = itertools.count()
    lost = set()

    def serve(*instances: Instance) -> None:
        for instance in instances:
            instance.register([f"new{next(serial)}" for _ in range(10)])
        for instance in instances:
            lost.update(instance.absent(db.column("SELECT username FROM users")))

    running = Instance(db, open_filter, "old", "old")
    for action, adds_to, reads in steps:
        if action == "Deploy":
            previous, running = running, Instance(db, open_filter, adds_to, reads)
            serve(previous, running)
        elif "--rebuild" in action:
            rebuild = worker.start(*action.split()[1:], stop_at=["upload"])
            rebuild.wait_stopped("upload")
            serve(running)
            rebuild.finish().expect(0)
        else:
            worker.run(*action.split()[1:]).expect(0)
        serve(running)
    assert list(running.filters) == ["new"]
    return lost
