"""A section is one module and one row of SECTIONS."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from bench.lab import Lab
from bench.results import Figures
from bench.sections import (
    adoption,
    capture,
    clients,
    follow,
    guest,
    large,
    lookups,
    many,
    monitor,
    recheck,
    repair,
    rivals,
    safety,
    scan,
    shards,
)


class Section(Protocol):
    @property
    def CASES(self) -> Sequence[str]: ...

    def measure(self, lab: Lab, cases: list[str]) -> Iterator[tuple[str, Figures]]:
        """Runs some of its cases. A case's figures include those of its baseline."""

    def render(self, results: dict[str, Figures]) -> str:
        """Markdown for the cases that have been measured."""

    def page(self, results: dict[str, Figures]) -> dict[str, str]:
        """From all of its cases, what page.md.in asks for as {SECTION[NAME]}."""


SECTIONS: dict[str, Section] = {
    "scan": scan,
    "shards": shards,
    "guest": guest,
    "rivals": rivals,
    "lookups": lookups,
    "clients": clients,
    "capture": capture,
    "monitor": monitor,
    "safety": safety,
    "repair": repair,
    "adoption": adoption,
    "large": large,
    "many": many,
    "recheck": recheck,
    "follow": follow,
}
LONG = ("large", "many", "recheck", "follow")
