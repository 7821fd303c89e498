"""A throw-away PgBouncer in transaction mode."""

import os
import shutil
import signal
from contextlib import closing

import psycopg2

from support.postgres import Postgres
from support.proxy import Proxy
from support.server import Server

SETTINGS = {
    "listen_addr": "127.0.0.1",
    "unix_socket_dir": "",
    "auth_type": "trust",
    "pool_mode": "transaction",
    # Each transaction gets another backend, so that leaning on a session's state shows at once.
    "server_round_robin": "1",
}


def find_binary() -> str:
    if path := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"):
        return path
    raise FileNotFoundError("no pgbouncer: install it")


class PgBouncer(Server):
    """Stands before every database of `server`, for the roles in `users`."""

    stop_signal = signal.SIGKILL

    def __init__(
        self,
        server: Postgres | Proxy,
        settings: dict[str, str] | None = None,
        users: tuple[str, ...] = (),
    ) -> None:
        self.binary = find_binary()
        super().__init__("pgbouncer")
        roles = self.write("users", "".join(f'"{user}" ""\n' for user in ("postgres", *users)))
        ours = {"listen_port": str(self.port), "auth_file": str(roles), "stats_users": "postgres"}
        lines = [
            "[databases]",
            f"* = host=127.0.0.1 port={server.port}",
            "[pgbouncer]",
            *(f"{name} = {value}" for name, value in (SETTINGS | ours | (settings or {})).items()),
        ]
        self._config = self.write("pgbouncer.ini", "\n".join(lines) + "\n")

    def command(self) -> list[str]:
        return [self.binary, str(self._config)]

    def is_ready(self) -> bool:
        try:
            with closing(psycopg2.connect(self.url("pgbouncer"))):
                return True
        except psycopg2.OperationalError:
            return False

    def url(self, database: str, user: str = "postgres") -> str:
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"
