"""The filter `users` in any format."""

from typing import Any

from redis import Redis

from support.keys import helper_keys, transient_keys
from support.postgres import Database
from support.sample import Users, names
from support.worker import Worker

# None for a setting leaves it out. At this error rate a test can take "maybe" for present.
BLOOM = {"member": "name", "error_rate": 1e-9}
SETTINGS: dict[str, dict[str, Any]] = {
    "native": BLOOM,
    "redisson": BLOOM | {"codec": "kryo5", "capacity": 3_000},
    "guava": BLOOM | {"capacity": 3_000},
    "bitmap": {"member": "id"},
    "gozero": {"member": "name", "bits": 200_000},
    "redisbloom": BLOOM,
}

# The formats that need no module.
BUILT_IN = [name for name in SETTINGS if name != "redisbloom"]


class Subject(Users):
    def __init__(self, format_name: str, db: Database, worker: Worker, redis: Redis) -> None:
        self.format = format_name
        self.redis = redis
        super().__init__(db, worker)

    def configure(self, **settings: Any) -> None:
        usual = {"table": "users", "format": self.format, "capture": "none"}
        merged = usual | SETTINGS[self.format] | settings
        self._worker.configure({"users": {k: v for k, v in merged.items() if v is not None}})

    def members(self, first: int, last: int) -> list[str]:
        if self.format == "bitmap":
            return [str(number) for number in range(first, last + 1)]
        return names(first, last)

    def answers(self, first: int, last: int) -> set[str]:
        """The different answers that `contains` gives for these users."""
        return set(self._worker.contains("users", self.members(first, last)))

    def forget(self) -> None:
        """Makes the live filter one that an application built."""
        assert self.redis.delete(*helper_keys(self.redis, "state")) == 1

    def add_to_nothing(self) -> None:
        """One add by the application once its filter is gone, which most clients answer by making
        the key anew."""
        if self.format == "redisbloom":
            self.redis.execute_command("BF.ADD", "users", "user1")
        elif self.format != "native":
            for offset in (1, 7_001, 9_002):
                self.redis.setbit("users", offset, 1)

    def flush(self) -> None:
        """FLUSHALL, after which the application starts again and makes its filter anew, empty."""
        config = self.redis.hgetall("{users}:config")
        length = 0 if self.format == "redisbloom" else self.redis.strlen("users")
        self.redis.flushall()
        if config:
            self.redis.hset("{users}:config", mapping=config)
        if self.format == "redisbloom":
            self.redis.execute_command("BF.RESERVE", "users", 1e-9, 100)
        elif self.format != "native":
            # Its first adds make the string about this long, and `bloomswap add` makes no key.
            self.redis.setrange("users", length - 1, b"\0")

    def sign_up(self, first: int, last: int) -> None:
        self.insert(first, last)
        self._worker.add("users", self.members(first, last))

    def sized(self, capacity: int, error_rate: float = 0.01) -> dict[str, Any]:
        """Settings for a filter of this size, as far as the format has one."""
        if self.format == "gozero":
            return {"bits": 20 * capacity}
        return {} if self.format == "bitmap" else {"capacity": capacity, "error_rate": error_rate}

    def refused(self, guard: str, *args: str) -> dict[str, Any]:
        """Checks that this guard refuses a rebuild, and returns the report."""
        report = self._worker.rebuild("users", *args, status=3)
        assert report["guard"] == guard, report
        assert f"--allow {guard}" in report["remedy"], report
        assert transient_keys(self.redis) == []
        return report
