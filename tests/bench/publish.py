"""Rewrites what stands between the markers of docs/performance.md, and draws its chart."""

import re

from bench import chart
from bench.markdown import paragraphs
from bench.measure import note, require
from bench.results import Figures, Results
from bench.sections import SECTIONS
from support.worker import ROOT

PAGE = ROOT / "docs/performance.md"
CHART = PAGE.with_suffix(".svg")


def replace(page: str, name: str, content: str) -> str:
    start, end = f"<!-- bench:{name} -->", f"<!-- /bench:{name} -->"
    block = f"{start}\n\n{content}\n\n{end}"
    page, found = re.subn(f"{start}.*?{end}", lambda _: block, page, flags=re.DOTALL)
    require(found == 1, f"{PAGE} needs one {start} and one {end}")
    return page


def distinct(cases: dict[str, Figures], field: str) -> list[str]:
    return sorted({figures[field] for figures in cases.values()})


def set_up(name: str, cases: dict[str, Figures]) -> str:
    machines = distinct(cases, "machine")
    mixed = f"the results of {name} are of several set-ups; measure it again on one:"
    require(len(machines) == 1, "\n  ".join([mixed, *machines]))
    if len(commits := distinct(cases, "commit")) > 1:
        note(f"warning: the results of {name} are of several commits: {', '.join(commits)}")
    return f"<sub>On {machines[0]}.</sub>"


def publish(results: Results) -> None:
    """A section without results keeps what the page has, so each names its own set-up."""
    require(results.sections, f"{results.path} has no results: run `make bench` first")
    page = PAGE.read_text()
    for name, cases in results.sections.items():
        picture = f"![The times below, as bars]({CHART.name})" if name == "scan" else ""
        tables = SECTIONS[name].render(cases)
        page = replace(page, name, paragraphs(picture, tables, set_up(name, cases)))
    if "scan" in results.sections:
        CHART.write_text(chart.draw(results.sections["scan"]))
    PAGE.write_text(page)
    note(f"rewrote {', '.join(results.sections)} in {PAGE}")
