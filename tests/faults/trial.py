"""One fault in one rebuild under writers, and what must hold after it."""

import random
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redis import Redis

from faults.application import CommandLineApplication, HardyTraffic
from faults.servers import Servers
from support.keys import helper_keys, transient_keys
from support.native import NativeApplication
from support.proxy import Proxy
from support.traffic import Application, Order
from support.wait import PATIENCE, wait_for
from support.worker import EndedEarlyError, Process, Result, Worker

NAME = "members"

# At this rate a lost member cannot hide behind a false positive.
BLOOM = {"capacity": 20_000, "error_rate": 1e-9}
FORMATS: dict[str, dict[str, Any]] = {
    "native": BLOOM | {"shards": 3},
    "redisson": BLOOM | {"codec": "kryo5", "type": "Long"},
    "guava": BLOOM | {"type": "Long"},
    "bitmap": {},
}
CAPTURES: dict[str, dict[str, Any]] = {
    "journal": {"capture": "journal", "grace": "50ms"},
    "trigger": {"capture": "trigger", "max_pause": "10s"},
    "column": {"capture": {"column": "updated_at", "overlap": "10m"}},
    # Only the writers' table is `members`.
    "sources": {"capture": "reread", "sources": [{"table": "part_[0-9]"}, {}]},
    # The next upload waits for a frozen worker's monitor.
    "monitor": {"capture": "trigger", "monitor": True, "grace": "50ms", "max_wait": "5s"},
}

DELETED = list(range(1, 21))
KEPT = list(range(21, 201))

# Every faulted rebuild also stops here, so that none is over before its fault comes.
LAST_STOP = "record"
IMPATIENT_POSTGRES = {"PGCONNECT_TIMEOUT": "2"}


def ran_down_a_timer(result: Result, settings: dict[str, Any]) -> bool:
    """Whether a rebuild failed on a timer that IMPATIENT_POSTGRES or `settings` made short."""
    timers = {
        "timeout expired": True,
        "PostgreSQL did not answer in time": True,
        "the lease was lost": "lease" in settings,
        "timed out after 1.5 s": settings.get("timeout") == "1500ms",
        "timed out after 200 ms": settings.get("redis", {}).get("timeout") == "200ms",
        "idle-in-transaction timeout": "max_pause" in settings,
    }
    error = result.report["error"] if result.status == 1 else ""
    return any(short and words in error for words, short in timers.items())


@dataclass
class Plan:
    kind: str
    site: str
    format: str
    capture: str
    phase: str
    seed: str

    def __str__(self) -> str:
        return f"{self.kind}-{self.site}-{self.format}-{self.capture}-{self.phase}"


class Trial(ExitStack):
    """A fault calls `freeze` inside `under_writers`, does its harm, and ends the rebuild."""

    traffic: HardyTraffic
    rebuild: Process

    def __init__(self, plan: Plan, servers: Servers, directory: Path) -> None:
        super().__init__()
        self.plan = plan
        self.servers = servers
        self.db = servers.db
        self.site = servers.site(plan.site)
        self.rng = random.Random(plan.seed)
        self.worker = self.enter_context(Worker(directory, self.db.url, self.site.config))
        self.result: Result | None = None
        self._settings = {"table": "members", "member": "id", "schedule": "@yearly"}
        self._settings |= {"format": plan.format} | FORMATS[plan.format] | CAPTURES[plan.capture]
        if "sources" in self._settings:
            # Another spelling of the URL gives the pattern connections of its own.
            first, second = self._settings["sources"]
            self._settings["sources"] = [first | {"postgres": f"{self.db.url}?"}, second]
        self._redis = self.site.config
        self._proxies: list[Proxy] = []
        self._durable: set[int] | None = None

    def route_redis_through_proxy(self) -> Proxy:
        proxy = self._new_proxy(self.servers.redis.port)
        self._redis = {"url": f"redis://127.0.0.1:{proxy.port}"}
        return proxy

    def route_postgres_through_proxy(self) -> Proxy:
        proxy = self._new_proxy(self.servers.postgres.port)
        self.worker.postgres = self.db.url.replace(f":{proxy.target}/", f":{proxy.port}/")
        return proxy

    @contextmanager
    def under_writers(self, **settings: Any) -> Iterator[None]:
        """Publishes the filter with `settings`, runs the block, and judges the outcome."""
        self._settings |= settings
        self._publish()
        sees_adds = self.plan.capture in ("journal", "monitor")
        self.traffic = HardyTraffic(
            self.db,
            self._connect,
            first_member=KEPT[-1] + 1,
            writers=[order for order in Order if sees_adds or order != Order.ADD_BEFORE_INSERT],
            readers=1,
            pause=0.004 if self.plan.format == "native" else 0.02,
            grace=0.05,
            seed=self.rng.getrandbits(32),
        )
        self.traffic.members.extend(KEPT)
        with self.traffic:
            self.traffic.wait_for_writes(2)
            yield
            self.traffic.wait_for_attempts(2)
        self._check_members()
        self.expire_helper_keys()
        self._check_recovery()

    def configure(self, redis: dict[str, Any] | None = None, **settings: Any) -> None:
        """The trial's own settings, and these for the next run."""
        filters = {NAME: self._settings | settings}
        self.worker.configure(filters, redis=self._redis | (redis or {}))

    def freeze(self, phase: str | None = None, *later: str, **settings: Any) -> None:
        """Starts the rebuild, and freezes it at the phase's start or some way after it."""
        if self.plan.capture == "trigger":
            settings["max_pause"] = "1s"
        self.configure(**settings)
        stops = [phase or self.plan.phase, *later, LAST_STOP]
        # A loaded machine can run down one of the short timers before the fault comes.
        for retries_left in reversed(range(8)):
            self.rebuild = self.worker.start_rebuild(NAME, stop_at=stops, env=IMPATIENT_POSTGRES)
            try:
                self.rebuild.wait_stopped(stops[0])
                if not phase and stops[0] != LAST_STOP and self.rng.random() < 0.5:
                    self._drift()
                break
            except EndedEarlyError as ended:
                if not retries_left or not ran_down_a_timer(ended.result, settings):
                    raise
                self.expire_helper_keys()
        # Inside the fence, writers go on only once PostgreSQL has ended it.
        if (self.plan.capture, stops[0]) != ("trigger", "swap_script") or self.rng.random() < 0.3:
            self.traffic.wait_for_writes(3)

    def run_for(self, seconds: float) -> None:
        """Lets the rebuild go on, through any stop points, until it ends or the time is up."""
        deadline = time.monotonic() + seconds
        while self.rebuild.running and time.monotonic() < deadline:
            self.rebuild.resume()
            time.sleep(0.01)

    def finish(self) -> None:
        self.run_for(PATIENCE)
        self.result = self.rebuild.wait(0)
        assert self.result.status in (0, 1, 3, -signal.SIGKILL), self.result

    def excuse_all_but(self, members: list[int]) -> None:
        """Redis itself is about to lose the adds of the other members."""
        self._durable = set(members)

    def expire_helper_keys(self) -> None:
        """Does at once what waiting for a lease's length would do."""
        for proxy in self._proxies:
            wait_for(lambda proxy=proxy: proxy.idle, "late requests to arrive")
        for redis in self._clients():
            for key in transient_keys(redis):
                assert redis.pttl(key) != -1, f"{key!r} would never expire"
                redis.delete(key)

    def _drift(self) -> None:
        self.rebuild.resume()
        time.sleep(self.rng.uniform(0, 0.003))
        self.rebuild.freeze()

    def _new_proxy(self, port: int) -> Proxy:
        self._proxies.append(self.enter_context(Proxy(port)))
        return self._proxies[-1]

    def _clients(self) -> list[Redis]:
        return [server.client for server in self.site.primaries()]

    def _lifetimes(self) -> dict[bytes, int]:
        return {key: redis.pttl(key) for redis in self._clients() for key in redis.scan_iter()}

    def _connect(self) -> Application:
        if self.plan.format == "native":
            return NativeApplication(self.site.url, NAME, **self.site.client_fields)
        return CommandLineApplication(self.worker.directory / "application.yaml", NAME)

    def _answers(self, members: list[int]) -> dict[int, bool | None]:
        with closing(self._connect()) as application:
            return dict(zip(members, application.contains(members), strict=True))

    def _publish(self) -> None:
        for server in self.site.primaries():
            server.reset()
        self.db.execute("DELETE FROM members; DELETE FROM part_1; DELETE FROM part_2")
        tables = ["members", "part_1", "part_2"] if "sources" in self._settings else ["members"]
        self.db.insert("members", DELETED)
        for number, table in enumerate(tables):
            self.db.insert(table, KEPT[number :: len(tables)])
        self.worker.configure({NAME: self._settings})
        self.worker.config.rename(self.worker.directory / "application.yaml")
        self.configure()
        if self._settings["capture"] == "trigger":
            self.worker.run("install").expect(0)
        self.worker.rebuild(NAME)
        self._keys = self._lifetimes()
        self.db.execute("DELETE FROM members WHERE id = ANY (%s)", [DELETED])

    def _check_members(self) -> None:
        assert self.result, "the fault did not end the rebuild"
        tally = self.traffic.tally
        absent = tally.false_negatives
        if self.plan.capture in ("column", "sources"):
            # It promises newer members only once the swap has settled.
            absent = absent & set(KEPT) | (tally.absent_at_end if not self.result.status else set())
        if self._durable is not None:
            absent &= self._durable
        assert not absent, f"present members read as absent\n{self.result}"
        if self.result.status == 0 and self._durable is None:
            assert True not in self._answers(DELETED).values(), (
                "it claims a swap that it never made"
            )

    def _check_recovery(self) -> None:
        for redis in self._clients():
            for state in helper_keys(redis, "state"):
                if int(redis.hget(state, "failed_ms") or 0):
                    redis.hset(state, "failed_ms", 1)  # as if the back-off were over
        self.configure()

        tick = self.worker.tick()
        answers = self._answers(self.traffic.members)
        lost = [member for member, answer in answers.items() if not answer]
        assert not lost, f"the next tick left members out: {tick}\n{self.result}"

        if tick["outcome"] != "rebuilt":
            self.worker.rebuild(NAME)
        rows = self.db.column("SELECT id FROM members") + KEPT
        expected = dict.fromkeys(rows, True) | dict.fromkeys(DELETED, False)
        assert self._answers(list(expected)) == expected
        assert self._lifetimes() == dict.fromkeys(self._keys, -1)
