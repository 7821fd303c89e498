#!/usr/bin/python3
"""Holds the C includes to the table of rooms in docs/architecture.md. Run it from the root.

No include may point to a room above its own, no modules may include each other in a circle, and
the table must name the folders that there are. A module is a .c and the .h beside it.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

TABLE = Path("docs/architecture.md")
TREES = ["worker", "lib"]  # from the top down
INCLUDE_PATH = [Path("worker"), Path("lib"), Path("lib/include")]
ROW = re.compile(r"\| *`((?:worker|lib)/[^/`]+)/?` *\|")
INCLUDE = re.compile(r'\s*#\s*include\s*"(?!embedded/)([^"]+)"')


class Include(NamedTuple):
    place: str
    source: Path
    target: Path


def matches(pattern: re.Pattern[str], file: Path) -> Iterator[tuple[str, str]]:
    """The place of each line that matches, and the pattern's group."""
    for number, line in enumerate(file.read_text(encoding="utf-8").split("\n"), 1):
        if match := pattern.match(line):
            yield f"{file}:{number}", match[1]


def room_of(file: Path) -> Path:
    """For a file such as worker/main.c, its tree."""
    return Path(*file.parent.parts[:2])


def upward(includes: list[Include], rooms: list[Path]) -> Iterator[str]:
    depth = {Path(tree): (number, -1) for number, tree in enumerate(TREES)}
    depth |= {room: (TREES.index(room.parts[0]), number) for number, room in enumerate(rooms)}
    for place, source, target in includes:
        here, there = room_of(source), room_of(target)
        if here in depth and there in depth and depth[there] < depth[here]:
            yield f"{place}: includes {target}, but {there} is above {here}"


def circles(includes: list[Include]) -> Iterator[str]:
    uses: dict[Path, dict[Path, Include]] = {}
    for include in includes:
        user, used = include.source.with_suffix(""), include.target.with_suffix("")
        if user != used:
            uses.setdefault(user, {}).setdefault(used, include)
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
        steps = [uses[user][used] for user, used in pairwise(circle)]
        yield f"{steps[0].place}: modules include each other in a circle"
        yield from (f"    {step.place}: includes {step.target}" for step in steps)
        del uses[circle[0]][circle[1]]  # to find the next one


def problems() -> Iterator[str]:
    files = sorted(file for tree in TREES for file in Path(tree).rglob("*.[ch]"))
    rooms = {Path(name): place for place, name in matches(ROW, TABLE)}
    for room, place in rooms.items():
        if not room.is_dir():
            yield f"{place}: there is no folder {room}"
    for room, file in {room_of(file): file for file in files}.items():
        if room not in rooms and str(room) not in TREES:
            yield f"{file}:1: {room} has no row in {TABLE}"

    includes = []
    for file in files:
        for place, name in matches(INCLUDE, file):
            if targets := [base / name for base in INCLUDE_PATH if base / name in files]:
                includes += [Include(place, file, target) for target in targets]
            else:
                yield f'{place}: "{name}" is no path from worker/, lib/ or lib/include/'
    yield from upward(includes, list(rooms))
    yield from circles(includes)


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
