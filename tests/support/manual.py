"""The code blocks of the README and the manual."""

import re
from collections.abc import Iterable
from pathlib import Path

from support.worker import ROOT


def blocks(page: str) -> list[tuple[str, str]]:
    """The language and the text of each."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


def fenced(page: str, language: str, containing: str) -> str:
    """The first code block on a page of the manual that holds that text."""
    return next(
        text for its, text in blocks(f"docs/{page}") if its == language and containing in text
    )


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(pages: Iterable[Path]) -> list[str]:
    broken = []
    for page in pages:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    return broken
