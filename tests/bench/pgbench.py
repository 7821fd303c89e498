"""Writers, played by pgbench."""

import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.lab import Lab
from bench.measure import require, started, timed
from support.wait import wait_for

WRITERS = 4


@dataclass
class Transaction:
    start: float  # seconds since the Unix epoch
    end: float


def command(lab: Lab, script: str) -> tuple[list[object], Path]:
    """pgbench for this script, and the directory of its files."""
    directory = Path(tempfile.mkdtemp(prefix="pgbench-", dir=lab.directory))
    (directory / "script").write_text(script)
    options = ["--no-vacuum", "--protocol=prepared", f"--file={directory}/script"]
    return [lab.db.server.binaries / "pgbench", *options], directory


def seconds_each(lab: Lab, script: str, count: int) -> float:
    """The mean time of a transaction, of `count` on one connection."""
    pgbench, _ = command(lab, script)
    output = timed(*pgbench, f"--transactions={count}", lab.db.url).stdout
    return 1 / float(output.split("tps = ")[1].split()[0])


@contextmanager
def writing(lab: Lab, script: str, rate: int) -> Iterator[list[Transaction]]:
    """Runs `rate` transactions a second during the block. Afterwards the list holds them."""
    pgbench, directory = command(lab, script)
    options = [f"--client={WRITERS}", f"--rate={rate}", "--time=86400", "--log"]
    connected = "SELECT count(*) >= %s FROM pg_stat_activity WHERE application_name = 'pgbench'"
    transactions: list[Transaction] = []
    with started(*pgbench, *options, f"--log-prefix={directory}/log", lab.db.url) as process:
        wait_for(lambda: lab.db.value(connected, [WRITERS]), "pgbench to connect")
        yield transactions
        process.send_signal(signal.SIGALRM)  # its time is up, so it completes its log
        output, _ = process.communicate()
        require(process.returncode == 0, f"pgbench failed:\n{output}")
    (log,) = directory.glob("log.*")
    for line in log.read_text().splitlines():
        _, _, since_due_us, _, second, microsecond, late_us = map(int, line.split())
        end = second + microsecond / 1e6
        transactions.append(Transaction(end - (since_due_us - late_us) / 1e6, end))
