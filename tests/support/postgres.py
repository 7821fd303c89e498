"""A throw-away PostgreSQL, and databases in it."""

import itertools
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg2
from psycopg2.extensions import connection

from support.server import Server
from support.wait import wait_for

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "full_page_writes": "off",
    "shared_buffers": "64MB",
    "max_prepared_transactions": "10",
    "wal_keep_size": "256MB",  # for a standby that a test holds back
    "wal_retrieve_retry_interval": "50ms",  # how soon a standby or a subscription connects again
    # Segments in the data directory go with it. Those in /dev/shm could outlive a kill.
    "dynamic_shared_memory_type": "mmap",
}

HBA = """\
host all +needs_password 127.0.0.1/32 scram-sha-256
host all all 127.0.0.1/32 trust
host replication all 127.0.0.1/32 trust
"""


def find_binaries() -> Path:
    """$BLOOMSWAP_TEST_PG_BIN, else Debian's newest, else those on the PATH."""
    if chosen := os.environ.get("BLOOMSWAP_TEST_PG_BIN"):
        return Path(chosen).absolute()
    if debian := list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return max(debian, key=lambda initdb: float(initdb.parts[-3])).parent
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    raise FileNotFoundError("no initdb: install PostgreSQL, or set BLOOMSWAP_TEST_PG_BIN")


class Postgres(Server):
    stop_signal = signal.SIGINT
    # An immediate shutdown: a crash as far as the data goes, but it leaves no backend behind.
    kill_signal = signal.SIGQUIT

    def __init__(self, settings: dict[str, str] | None = None) -> None:
        self.binaries = find_binaries()
        super().__init__("postgres")
        self.settings = SETTINGS | (settings or {})
        self.data = self.directory / "data"
        self._serial = itertools.count(1)

    def prepare(self) -> None:
        options = ["--username=postgres", "--encoding=UTF8", "--locale=C", "--no-sync"]
        self.run_tool("initdb", *options, str(self.data))
        (self.data / "pg_hba.conf").write_text(HBA)

    def run_tool(self, name: str, *arguments: str) -> None:
        if self.spawn([str(self.binaries / name), *arguments]).wait() != 0:
            raise RuntimeError(f"{name} failed:\n{self.log.read_text()}")

    def command(self) -> list[str]:
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        return [str(self.binaries / "postgres"), f"-D{self.data}", f"-p{self.port}", *settings]

    def is_ready(self) -> bool:
        try:
            self.execute("SELECT")
        except psycopg2.OperationalError:
            return False
        return True

    def url(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement: str) -> Any:
        """Runs a statement that concerns the whole server. Returns its first value, if any."""
        with closing(psycopg2.connect(self.url())) as session:
            session.autocommit = True
            cursor = session.cursor()
            cursor.execute(statement)
            row = cursor.fetchone() if cursor.description else None
            return row[0] if row else None

    def create_database(self, encoding: str = "UTF8") -> "Database":
        name = f"db{next(self._serial)}"
        # As up to version 14, since it takes half the time.
        copy = "STRATEGY FILE_COPY" if int((self.data / "PG_VERSION").read_text()) > 14 else ""
        self.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}' {copy}")
        database = Database(self, name)
        database.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")  # as from version 15 on
        return database

    def create_role(self, password: str | None = None) -> str:
        """Returns the name of a new role that can log in and has no other privilege."""
        name = f"role{next(self._serial)}"
        self.execute(f"CREATE ROLE {name} LOGIN")
        if password:
            self.execute(f"""
                DO $$ BEGIN CREATE ROLE needs_password;
                EXCEPTION WHEN duplicate_object THEN END $$;
                GRANT needs_password TO {name};
                SET password_encryption = 'scram-sha-256';
                ALTER ROLE {name} PASSWORD '{password}'""")
        return name


class Standby(Postgres):
    """A hot standby that streams from `primary`. `url(db.name)` leads to its copy of a database."""

    def __init__(self, primary: Postgres, settings: dict[str, str] | None = None) -> None:
        super().__init__(settings)
        self.primary = primary

    def prepare(self) -> None:
        options = ["--checkpoint=fast", "--no-sync", "--no-manifest", "--write-recovery-conf"]
        self.run_tool("pg_basebackup", *options, "-d", self.primary.url(), "-D", str(self.data))

    def catch_up(self) -> None:
        """Waits until it has replayed all that the primary has committed."""
        goal = self.primary.execute("SELECT pg_current_wal_flush_lsn()")
        replayed = f"SELECT pg_last_wal_replay_lsn() >= '{goal}'"
        wait_for(lambda: self.execute(replayed), "the standby to catch up")

    def pause(self) -> None:
        """Stops replaying, so that it lags."""
        self.execute("SELECT pg_wal_replay_pause()")
        paused = "SELECT pg_get_wal_replay_pause_state() = 'paused'"
        wait_for(lambda: self.execute(paused), "the standby to pause")

    def resume(self) -> None:
        self.execute("SELECT pg_wal_replay_resume()")

    def promote(self) -> None:
        assert self.execute("SELECT pg_promote()")


class Database:
    """One database, as the superuser. Leaving its `with` block drops it."""

    def __init__(self, server: Postgres, name: str) -> None:
        self.server = server
        self.name = name
        self.url = server.url(name)
        self._sessions: list[connection] = []
        self._main = self.connect(autocommit=True)

    def url_as(self, user: str) -> str:
        """`user` may be "name:password"."""
        return self.server.url(self.name, user)

    def connect(self, autocommit: bool = False) -> connection:
        """Another session, which is closed with the database."""
        session = psycopg2.connect(self.url, client_encoding="UTF8", application_name="test")
        session.autocommit = autocommit
        self._sessions.append(session)
        return session

    def reconnect(self) -> None:
        """Call after the server has restarted."""
        self._main.close()
        self._main = self.connect(autocommit=True)

    def begin(self, statement: str, parameters: Sequence[Any] | None = None) -> connection:
        """Runs a statement in a new session, and leaves its transaction open."""
        session = self.connect()
        session.cursor().execute(statement, parameters)
        return session

    def execute(self, statement: str, parameters: Sequence[Any] | None = None) -> None:
        self._main.cursor().execute(statement, parameters)

    def column(self, query: str, parameters: Sequence[Any] | None = None) -> list[Any]:
        cursor = self._main.cursor()
        cursor.execute(query, parameters)
        return [row[0] for row in cursor]

    def value(self, query: str, parameters: Sequence[Any] | None = None) -> Any:
        (value,) = self.column(query, parameters)
        return value

    def insert(self, table: str, values: Iterable[Any]) -> None:
        """Adds a row for each value to a table of one column."""
        values = list(values)
        self.execute(f"INSERT INTO {table} VALUES {', '.join(['(%s)'] * len(values))}", values)

    def psql(self, url: str, *arguments: str | Path, script: str | None = None) -> list[str]:
        """The lines that psql prints, with none of the developer's own settings."""
        command = [self.server.binaries / "psql", "-XqAt", "-vON_ERROR_STOP=1", url, *arguments]
        env = {"PGCLIENTENCODING": "UTF8"}
        result = subprocess.run(
            command, input=script, env=env, encoding="utf-8", capture_output=True, check=False
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    def dump(self, user: str = "postgres") -> str:
        command = [self.server.binaries / "pg_dump", self.url_as(user)]
        result = subprocess.run(command, text=True, capture_output=True, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def flush_statistics(self) -> None:
        """Makes PostgreSQL count what the main session has written, which ending it does."""
        pid = self._main.get_backend_pid()
        self.reconnect()
        self.wait_for_exit(pid)

    def wait_for_exit(self, pid: int) -> None:
        """Waits until a closed session's backend has gone, and its writes are counted."""
        gone = "SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = %s)"
        wait_for(lambda: self.value(gone, [pid]), "the session to end")
        if self._main.server_version < 150_000:
            time.sleep(0.6)  # its collector's file may be half a second old

    def blocked_by(self, blocker: connection) -> list[int]:
        """The pids of the backends that wait for one of `blocker`'s locks."""
        query = "SELECT pid FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
        return self.column(query, [blocker.get_backend_pid()])

    def wait_for_blocked_by(self, blocker: connection) -> int:
        return wait_for(lambda: self.blocked_by(blocker), "a backend to wait for a lock")[0]

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        for session in self._sessions:
            session.close()
        if not self.server.running:
            self.server.start()
        self.server.execute(f"DROP DATABASE {self.name} WITH (FORCE)")
