"""Prometheus text, as a test wants it."""

import re


def metrics_of(text: str, name: str) -> dict[str, float]:
    """One filter's samples, by metric name less its prefix."""
    pattern = rf'^bloomswap_filter_(\w+)\{{filter="{re.escape(name)}".*\}} (\S+)$'
    return {metric: float(value) for metric, value in re.findall(pattern, text, re.MULTILINE)}
