"""Rewrites what stands between the markers of docs/performance.md, and draws its chart."""

import re

from bench import chart
from bench.markdown import paragraphs
from bench.measure import note, require
from bench.results import Results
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


def publish(results: Results) -> None:
    """A section without results keeps what the page has."""
    require(results.sections, f"{results.path} has no results: run `make bench` first")
    machines = results.distinct("machine")
    mixed = "\n  ".join(["the results are of several set-ups; measure again on one:", *machines])
    require(len(machines) == 1, mixed)
    if len(commits := results.distinct("commit")) > 1:
        note(f"warning: the results are of several commits: {', '.join(commits)}")

    page = replace(PAGE.read_text(), "machine", f"Measured on {machines[0]}.")
    for name, figures in results.sections.items():
        picture = f"![The times below, as bars]({CHART.name})" if name == "scan" else ""
        page = replace(page, name, paragraphs(picture, SECTIONS[name].render(figures)))
    if "scan" in results.sections:
        CHART.write_text(chart.draw(results.sections["scan"]))
    PAGE.write_text(page)
    note(f"rewrote {', '.join(results.sections)} in {PAGE}")
