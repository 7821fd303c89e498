"""Round trips to single servers, with failures as values.

The connections have the settings of the application's pool but are not taken from it. One of the
pool's may hold the reply to an interrupted command, answer from a cache, or retry for minutes.
"""

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from redis import exceptions

from bloomswap._driver import Command, Driver

# This is the default of redis-py 8. Earlier versions would wait for ever.
DEFAULT_TIMEOUT_SECONDS = 5
# A setting with one of these in its name makes a connection retry, or ties it to its pool.
_LEFT_OUT = ("retry", "health_check", "maint", "orig_")


@dataclass(frozen=True)
class Loss:
    """Stands in for each reply of a server that failed."""

    error: str
    at: float


class Server:
    """One address, and the connections to it that owe no reply. Calls may share it."""

    def __init__(
        self, driver: Driver, pool: Any, clustered: bool = False, **overrides: Any
    ) -> None:
        self.clustered = clustered
        self.idle: list[Any] = []
        self.loss: Loss | None = None
        """The latest failure, until the server answers again."""
        self._driver = driver
        self._class = pool.connection_class
        self._settings = pool.connection_kwargs
        self._overrides = overrides | {"decode_responses": False}
        driver.close_at_end(self, self.idle)

    @property
    def rank(self) -> tuple[float, bool]:
        """Sorts first the servers that are likeliest to answer."""
        loss = self.loss
        return (loss.at if loss else 0, not self.idle)

    def take(self) -> tuple[Any, bool]:
        """Returns a connection, and whether it was open already."""
        with contextlib.suppress(IndexError):
            return self.idle.pop(), True
        settings = {
            name: value
            for name, value in (self._settings | self._overrides).items()
            if not any(part in name for part in _LEFT_OUT)
        }
        settings["socket_timeout"] = settings.get("socket_timeout") or DEFAULT_TIMEOUT_SECONDS
        return self._class(**settings), False

    def disconnect(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._driver.close(self.idle.pop())


class Call:
    """The round trips of one lookup or add, which together wait out about one timeout."""

    def __init__(self, driver: Driver) -> None:
        self.timeouts = 0
        self._driver = driver
        self._losses: dict[Server, Loss] = {}

    def given_up(self, server: Server) -> Loss | None:
        """A server is not asked once it has failed in this call. After a timeout, neither is one
        that failed in an earlier call."""
        return self._losses.get(server) or (server.loss if self.timeouts else None)

    async def ask(self, server: Server, commands: Sequence[Command]) -> list[Any]:
        return (await self.ask_each({server: commands}))[server]

    async def ask_each(self, plan: Mapping[Server, Sequence[Command]]) -> dict[Server, list[Any]]:
        """Each reply is a value, a ResponseError or a Loss. The servers work side by side."""
        replies: dict[Server, list[Any]] = {}
        await self._driver.side_by_side(self._trip(*each, replies) for each in plan.items())
        return replies

    async def _trip(
        self, server: Server, commands: Sequence[Command], replies: dict[Server, list[Any]]
    ) -> None:
        """The connection is kept only once all is read, so no interruption or cancellation can
        leave a reply for a later call."""
        if loss := self.given_up(server):
            replies[server] = [loss] * len(commands)
            return
        # A demoted primary keeps its connections and answers reads. HELLO tells the role and needs
        # no permission. In a cluster, a replica redirects by itself.
        sent: list[Command] = [*commands] if server.clustered else [*commands, ["HELLO"]]
        connection, was_open = server.take()
        try:
            read = await self._driver.exchange(connection, sent, lambda: self.timeouts)
            if not server.clustered and _is_replica(read.pop()):
                raise exceptions.ConnectionError("it is a replica; point the client at the primary")
        except BaseException as error:
            self._driver.close(connection)
            if not isinstance(error, exceptions.RedisError | OSError):
                raise
            replies[server] = [self._lose(server, error, was_open)] * len(commands)
        else:
            replies[server], server.loss = read, None
            server.idle.append(connection)

    def _lose(self, server: Server, error: Exception, was_open: bool) -> Loss:
        """A connection that broke while idle is not held against its server."""
        loss = Loss(describe(error), time.monotonic())
        timed_out = isinstance(error, exceptions.TimeoutError | TimeoutError)
        self.timeouts += timed_out
        if timed_out or not was_open:
            self._losses[server] = server.loss = loss
        server.disconnect()
        return loss


def describe(error: Exception) -> str:
    return f"{type(error).__name__} from Redis: {error}"


def _is_replica(hello: Any) -> bool:
    """A proxy may not know HELLO. It then passes for a primary, which is what it imitates."""
    if isinstance(hello, list):
        hello = dict(zip(hello[::2], hello[1::2], strict=False))
    return isinstance(hello, dict) and hello.get(b"role") in (b"replica", b"slave")
