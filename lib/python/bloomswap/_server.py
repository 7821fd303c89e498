"""Round trips to single servers, with failures as values.

The connections have the settings of the application's pool but are not taken from it. One of the
pool's may hold the reply to an interrupted command, answer from a cache, or retry for minutes.
"""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from redis import exceptions

Command: TypeAlias = list[str | bytes | int]

# This is the default of redis-py 8. Earlier versions would wait for ever.
_DEFAULT_TIMEOUT_SECONDS = 5
# A setting with one of these in its name makes a connection retry, or ties it to its pool.
_LEFT_OUT = ("retry", "health_check", "maint", "orig_")


@dataclass(frozen=True)
class Loss:
    """Stands in for each reply of a server that failed."""

    error: str
    at: float


class Server:
    """One address, and the connections to it that owe no reply. Threads may share it."""

    def __init__(self, pool: Any, clustered: bool = False, **overrides: Any) -> None:
        self.clustered = clustered
        self.idle: list[Any] = []
        self.loss: Loss | None = None
        """The latest failure, until the server answers again."""
        self._class = pool.connection_class
        self._settings = pool.connection_kwargs
        self._overrides = overrides | {"decode_responses": False}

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
        settings["socket_timeout"] = settings.get("socket_timeout") or _DEFAULT_TIMEOUT_SECONDS
        return self._class(**settings), False

    def disconnect(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self.idle.pop().disconnect()


class Call:
    """The round trips of one lookup or add, which together wait out about one timeout."""

    def __init__(self) -> None:
        self.timeouts = 0
        self._losses: dict[Server, Loss] = {}

    def given_up(self, server: Server) -> Loss | None:
        """A server is not asked once it has failed in this call. After a timeout, neither is one
        that failed in an earlier call."""
        return self._losses.get(server) or (server.loss if self.timeouts else None)

    def ask(self, server: Server, commands: Sequence[Command]) -> list[Any]:
        return self.ask_each({server: commands})[server]

    def ask_each(self, plan: Mapping[Server, Sequence[Command]]) -> dict[Server, list[Any]]:
        """Each reply is a value, a ResponseError or a Loss. The servers work side by side."""
        replies: dict[Server, list[Any]] = {}
        trips = [self._trip(server, commands, replies) for server, commands in plan.items()]
        for trip in trips + trips:
            next(trip, None)
        return replies

    def _trip(
        self, server: Server, commands: Sequence[Command], replies: dict[Server, list[Any]]
    ) -> Iterator[None]:
        """Writes, yields, and then reads. The connection is kept only once all is read, so no
        interruption can leave a reply for a later call."""
        if loss := self.given_up(server):
            replies[server] = [loss] * len(commands)
            return
        # A demoted primary keeps its connections and answers reads. HELLO tells the role and needs
        # no permission. In a cluster, a replica redirects by itself.
        sent = [*commands] if server.clustered else [*commands, ["HELLO"]]
        connection, was_open = server.take()
        try:
            connection.connect()
            connection.send_packed_command(connection.pack_commands(sent))
            timeouts = self.timeouts
            yield
            if self.timeouts > timeouts and not connection.can_read():
                raise exceptions.TimeoutError("Timeout while waiting for several nodes")
            read = [_read(connection) for _ in sent]
            if not server.clustered and _is_replica(read.pop()):
                raise exceptions.ConnectionError("it is a replica; point the client at the primary")
        except BaseException as error:
            connection.disconnect()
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


def _read(connection: Any) -> Any:
    try:
        return connection.read_response()
    except exceptions.ResponseError as error:
        return error


def _is_replica(hello: Any) -> bool:
    """A proxy may not know HELLO. It then passes for a primary, which is what it imitates."""
    if isinstance(hello, list):
        hello = dict(zip(hello[::2], hello[1::2], strict=False))
    return isinstance(hello, dict) and hello.get(b"role") in (b"replica", b"slave")
