"""Cron, with the minutes between its runs left out."""

from typing import Any

from redis import Redis

from support.keys import helper_keys
from support.worker import Result, Worker

# With this, only the rest that bounds the load on PostgreSQL lies between two rechecks.
SOON = {"recheck": "1ms"}


class Cron:
    def __init__(self, worker: Worker, redis: Redis) -> None:
        self._worker = worker
        self._redis = redis

    def skip_waits(self, retry: bool = True) -> None:
        """Ends the rest after a recheck, and with `retry` the back-off after a rebuild."""
        ended = {"cost_us": 0} | ({"failed_ms": 1, "repeats": 0} if retry else {})
        for key in helper_keys(self._redis, "state"):
            self._redis.hset(key, mapping=ended)

    def run(self, *args: str, retry: bool = True, **options: Any) -> Result:
        self.skip_waits(retry)
        return self._worker.run(*args, "run", **options)

    def tick(self, status: int = 0, retry: bool = True) -> dict[str, Any]:
        """Checks the exit status, and returns the only filter's report."""
        return self.run("--json", retry=retry).expect(status).report
