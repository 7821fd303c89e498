"""The code blocks of the README and the manual."""

import re

from support.worker import ROOT


def blocks(page: str) -> list[tuple[str, str]]:
    """The language and the text of each."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


def fenced(page: str, language: str, containing: str) -> str:
    """The first code block on a page of the manual that holds that text."""
    return next(
        text for its, text in blocks(f"docs/{page}") if its == language and containing in text
    )
