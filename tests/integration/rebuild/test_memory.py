"""The worker needs the filter's own size in memory, and little more, however many rows it reads."""

import re
from pathlib import Path

import pytest

MB = 1_000_000


def peak_memory(pid):
    """Not getrusage, whose figure for a child starts at the size of the Python that forked it."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+) kB", status)[1])


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(1_000_000, marks=pytest.mark.unsanitized),
        pytest.param(10_000_000, marks=pytest.mark.slow),
    ],
)
def test_peak_memory_is_at_most_the_filter_plus_64_mb(db, worker, rows):
    # At a million rows the members alone exceed the allowance, so buffering them would show.
    width = 100 if rows == 1_000_000 else 20
    db.execute(f"""
        CREATE UNLOGGED TABLE wide AS
        SELECT lpad(generate_series(1, {rows})::text, {width}, 'x') AS m""")
    table = {"table": "wide", "member": "m"}
    filters = {"table": table, "jobs": table | {"jobs": 4}, "query": {"query": "TABLE wide"}}
    worker.configure(filters)

    for name in filters:
        rebuild = worker.frozen_at("record", name)
        peak = peak_memory(rebuild.pid)
        report = rebuild.resume().wait().expect(0).report
        print(f"{name}: filter {report['bytes'] / MB:.1f} MB, peak {peak / MB:.1f} MB")

        assert report["rows"] == rows
        assert peak <= report["bytes"] + 64 * MB
