"""An address that moves to another server in a failover, as a managed service's does."""

from collections.abc import Callable
from contextlib import ExitStack

from support.proxy import Proxy
from support.redis_server import RedisServer
from support.server import reserve_port


class Endpoint:
    """`url` leads to `old` at first. A context manager."""

    def __init__(self, kind: Callable[[], RedisServer] = RedisServer) -> None:
        self._kind = kind

    def move(self) -> None:
        """Sends new connections to a copy of `old`, which keeps the connections that it has and
        becomes a replica whose link is down."""
        self.new.follow(self.old)
        self.new.promote()
        self._proxy.target = self.new.port
        self.old.client.execute_command("SLAVEOF", "127.0.0.1", self._nobody.getsockname()[1])

    def move_back(self) -> None:
        """Sends new connections to `old`, which stays a replica."""
        self._proxy.target = self.old.port

    def __enter__(self) -> "Endpoint":
        with ExitStack() as stack:
            self.old = stack.enter_context(self._kind())
            self.new = stack.enter_context(self._kind())
            self._nobody = stack.enter_context(reserve_port())
            self._proxy = stack.enter_context(Proxy(self.old.port))
            self.url = f"redis://127.0.0.1:{self._proxy.port}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
