"""Rebuilds under `monitor`, while an application adds in all three orders."""

from collections.abc import Callable, Sequence
from typing import Any

from support.postgres import Database
from support.traffic import Application, Order, Tally, Traffic
from support.worker import Worker

GRACE_MS = 100
SETTINGS = {"table": "members", "member": "id", "monitor": True, "grace": f"{GRACE_MS}ms"}
# Each try takes as long as over a network, and nothing puts back what a swap has missed, so no loss
# is too rare or too brief for the readers to see.
HARSH = ("short_round_trip", "settle")


class AnyOrder:
    """The table `members` holds an `id`, and the live filter of that name holds its rows."""

    def __init__(
        self, db: Database, worker: Worker, connect: Callable[[], Application], **settings: Any
    ) -> None:
        self._db = db
        self._worker = worker
        self._connect = connect
        worker.configure({"members": SETTINGS | {"capture": "trigger"} | settings})
        if settings.get("capture", "trigger") == "trigger":
            worker.run("install").expect(0)
        worker.rebuild("members")

    def loses_nothing(self, rebuilds: int, writes: int, without: Sequence[str] = HARSH) -> None:
        tally, reports = self._rebuild(rebuilds, writes, without)

        assert tally.false_negatives == set()
        assert tally.unavailable == 0
        assert tally.lookups >= writes
        assert all(tally.written[order] > writes / 10 for order in Order)
        assert all(report["monitor_tries"] > 0 and not report["pause_ms"] for report in reports)

    def loses_members_without_the_count(self) -> None:
        tally, _ = self._rebuild(200, 0, [*HARSH, "count"])

        assert tally.false_negatives

    def _rebuild(
        self, rebuilds: int, writes: int, without: Sequence[str]
    ) -> tuple[Tally, list[dict[str, Any]]]:
        """Stops at the first false negative."""
        traffic = Traffic(
            self._db,
            self._connect,
            first_member=self._db.value("SELECT greatest(max(id), 0) + 1 FROM members"),
            writers=2 * tuple(Order),
            overlapping=tuple(Order),
            pause=0.001,
            grace=GRACE_MS / 1000,
        )
        reports: list[dict[str, Any]] = []
        with traffic:
            while len(reports) < rebuilds and not traffic.tally.false_negatives:
                due = writes * (len(reports) + 1) // rebuilds
                traffic.wait_for_writes(max(due - len(traffic.members), 1))
                reports.append(self._worker.rebuild("members", without=without))
                traffic.sweep()
        tries = sorted(report["monitor_tries"] for report in reports)
        print(traffic.tally, f"rebuilds={len(reports)} tries={tries[len(tries) // 2]}..{tries[-1]}")
        return traffic.tally, reports
