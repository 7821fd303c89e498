"""Watches this process's sockets, so that a test can count waits in place of timing them."""

import functools
import math
import signal
import socket
from collections.abc import Callable, Iterable
from typing import Any

import pytest

from support.server import Server
from support.wait import PATIENCE


class Network:
    def __init__(self, monkeypatch: pytest.MonkeyPatch) -> None:
        self.connects = 0
        self.waits: list[float] = []
        """The timeout of each read from a frozen server. Such a read times out at once."""
        self.before_wait: Callable[[int], None] = lambda _: None
        """Each such read first calls this with the server's port."""
        self._frozen: dict[int, Server] = {}
        network = self

        class Watched(socket.socket):
            def connect(self, address: Any) -> None:
                network.connects += 1
                super().connect(address)

            def recv(self, *arguments: Any) -> bytes:
                return network._read(self, functools.partial(super().recv, *arguments))

            def recv_into(self, *arguments: Any) -> int:  # as hiredis reads
                return network._read(self, functools.partial(super().recv_into, *arguments))

        monkeypatch.setattr(socket, "socket", Watched)

    def freeze(self, servers: Iterable[Server]) -> None:
        for server in servers:
            server.process.send_signal(signal.SIGSTOP)
            self._frozen[server.port] = server

    def thaw(self, port: int | None = None) -> None:
        """Thaws the server at `port`, or all."""
        for each in [port] if port else list(self._frozen):
            self._frozen.pop(each).process.send_signal(signal.SIGCONT)

    def _read(self, end: socket.socket, receive: Callable[[], Any]) -> Any:
        timeout = end.gettimeout()
        port = end.getpeername()[1] if self._frozen else None
        if timeout == 0:
            return receive()
        if port in self._frozen:
            self.before_wait(port)
        if port in self._frozen:
            self.waits.append(timeout or math.inf)
        # A loaded machine must not make a running server time out.
        end.settimeout(0.01 if port in self._frozen else PATIENCE)
        try:
            return receive()
        finally:
            end.settimeout(timeout)
