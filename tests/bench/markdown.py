"""Tables and the numbers in them."""

import math
from collections.abc import Iterable, Sequence, Sized


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Padded, so that it reads well on a terminal too. Empty without rows."""
    lines = [header, *rows]
    if len(lines) == 1:
        return ""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def figure(value: float) -> str:
    """Three significant digits, and never an exponent."""
    if value == 0 or math.isinf(value):
        return f"{value:g}"
    rounded = float(f"{value:.3g}")
    decimals = 2 - math.floor(math.log10(abs(rounded)))
    return f"{rounded:,.{max(decimals, 0)}f}"


def count(value: int) -> str:
    return f"{value / 1e6:g} million" if value >= 1e6 else f"{value:,}"


def megabytes(size: float) -> str:
    return f"{figure(size / 1e6)} MB"


def milliseconds(seconds: float) -> str:
    return f"{figure(seconds * 1000)} ms"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rounds(samples: Sized) -> str:
    return counted(len(samples), "round")
