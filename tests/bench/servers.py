"""The benchmark's PostgreSQL and Redis."""

import os
import shutil
from pathlib import Path

from support.postgres import Postgres
from support.redis_server import RedisServer
from support.server import USER

MODULE = os.environ.get("BLOOMSWAP_TEST_REDISBLOOM")

SETTINGS = {
    "shared_buffers": "128MB",  # PostgreSQL's default
    "max_wal_size": "4GB",
    # So that loading a table does not write it twice.
    "wal_level": "minimal",
    "max_wal_senders": "0",
}


class BenchPostgres(Postgres):
    """With `keep`, its data is in that directory and outlives it."""

    def __init__(self, settings: dict[str, str], keep: Path | None) -> None:
        super().__init__(SETTINGS | settings)
        if keep:
            self.data = keep.absolute() / "bloomswap-bench"

    def prepare(self) -> None:
        if (self.data / "PG_VERSION").exists():
            return
        self.data.mkdir(parents=True, exist_ok=True)
        if USER:
            shutil.chown(self.data, USER.pw_uid, USER.pw_gid)
        super().prepare()

    def close(self) -> None:
        self.stop()  # cleanly, or the next start would begin with recovery
        super().close()


class BenchRedis(RedisServer):
    """Has BF.* if $BLOOMSWAP_TEST_REDISBLOOM names the module, or the server has it built in."""

    def prepare(self) -> None:
        if MODULE:  # copied to where the server's user can read it
            self.settings["loadmodule"] = shutil.copy(MODULE, str(self.directory))

    @property
    def bloom_version(self) -> str | None:
        for module in self.client.module_list():
            if module[b"name"] == b"bf":
                version = module[b"ver"]
                return f"{version // 10000}.{version // 100 % 100}.{version % 100}"
        return None
