"""What every throw-away server needs: a user, a directory, a port, and an end."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import TypeVar

from support.wait import PATIENCE, wait_for

S = TypeVar("S", bound="Server")

# PostgreSQL refuses to run as root, and no other server needs to.
USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

# Removes $1 when its standard input closes, which happens however this process ends. After a
# kill, the server may still be writing there at the first try.
JANITOR = 'read -r _; rm -rf "$1" || { sleep 2; rm -rf "$1"; }'


def tethered(command: list[str], death: signal.Signals, unprivileged: bool = False) -> list[str]:
    """Wraps `command` so that the kernel sends it `death` when the thread that starts it ends."""
    options = ["--pdeathsig", death.name]
    if unprivileged and USER:
        options += [f"--reuid={USER.pw_uid}", f"--regid={USER.pw_gid}", "--clear-groups"]
    return ["setpriv", *options, *command]


def reserve_port() -> socket.socket:
    """Holds a free loopback port without listening on it.

    A server that sets SO_REUSEADDR can listen there, while the kernel gives the port to nobody
    else, even between a stop and a start.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Server:
    """A context manager. Subclasses say how to run the server and how to tell that it is up."""

    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def __init__(self, name: str) -> None:
        self.name = name
        self.directory = Path(tempfile.mkdtemp(prefix=f"bloomswap-{name}-"))
        self._janitor = subprocess.Popen(
            ["sh", "-c", JANITOR, "janitor", self.directory],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        if USER:
            shutil.chown(self.directory, USER.pw_uid, USER.pw_gid)
        self.log = self.directory / "log"
        self._port_holders: list[socket.socket] = []
        self.port = self.new_port()
        self.process: subprocess.Popen[bytes] | None = None

    def command(self) -> list[str]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    def prepare(self) -> None:
        """Runs once, before the first start."""

    def new_port(self) -> int:
        """A port that is this server's until it closes."""
        self._port_holders.append(reserve_port())
        port: int = self._port_holders[-1].getsockname()[1]
        return port

    def write(self, name: str, text: str) -> Path:
        """Makes a file in the server's directory that only its user can read."""
        path = self.directory / name
        path.write_text(text)
        path.chmod(0o600)
        if USER:
            shutil.chown(path, USER.pw_uid, USER.pw_gid)
        return path

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def start(self) -> None:
        self.process = self.spawn(self.command())
        wait_for(lambda: not self.running or self.is_ready(), f"{self.name} to start")
        if not self.running:
            raise RuntimeError(f"{self.name} did not start:\n{self.log.read_text()}")

    def stop(self) -> None:
        self._end(self.stop_signal)

    def kill(self) -> None:
        self._end(self.kill_signal)

    def restart(self) -> None:
        self.stop()
        self.start()

    def spawn(self, command: list[str]) -> subprocess.Popen[bytes]:
        """Starts a program as the server's user, in its directory, writing to its log."""
        with self.log.open("ab") as log:
            return subprocess.Popen(
                tethered(command, self.kill_signal, unprivileged=True),
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def close(self) -> None:
        self.kill()
        for holder in self._port_holders:
            holder.close()
        self._janitor.communicate()

    def _end(self, how: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.send_signal(signal.SIGCONT)  # a test may have frozen it
            self.process.wait(PATIENCE)

    def __enter__(self: S) -> S:
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
