"""A loopback TCP proxy that misbehaves on request, as a network does."""

import re
import socket
import threading
import time
from contextlib import suppress

from support.server import reserve_port

CHUNK_BYTES = 1 << 16


class Link:
    """One client's connection, and the one to the server that goes with it."""

    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.client = client
        self.server = server
        self.doomed = False  # its next reply is dropped
        self.replying = threading.Event()
        self.replying.set()
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def cut(self) -> None:
        self.replying.set()
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Proxy:
    """Forwards `port` to `target`, another port of 127.0.0.1. A context manager."""

    def __init__(self, target: int) -> None:
        self.target = target
        self.dropped_replies = 0
        self.held_replies = 0
        self.delay = 0.0  # seconds, for each request
        self._listener = reserve_port()
        self.port: int = self._listener.getsockname()[1]
        self._links: set[Link] = set()
        self._flowing = threading.Event()
        self._flowing.set()
        self._refusing = False
        self._bait: bytes | None = None
        self._last_reply: bytes | None = None
        self._refuse_after_drop = False
        self._acceptor = threading.Thread(target=self._accept)

    @property
    def idle(self) -> bool:
        """Whether every connection has ended, so that no late request is still on its way."""
        return not self._links

    def cut(self, refuse: bool = False) -> None:
        """Closes every connection. With `refuse`, new ones too, until `restore`."""
        self._refusing = refuse
        for link in list(self._links):
            link.cut()

    def silence(self) -> None:
        """Holds all traffic back until `restore`, which delivers it late."""
        self._flowing.clear()

    def hold_replies(self) -> None:
        """Holds back the replies on the connections that are open now, until `restore`."""
        for link in list(self._links):
            link.replying.clear()

    def drop_reply_to(self, text: bytes, refuse: bool = False) -> None:
        """Lets the next request that holds `text` through, and cuts in place of its reply."""
        self._refuse_after_drop = refuse
        self._bait = text

    def cut_after(self, pattern: bytes) -> None:
        """Lets replies through to the end of the next match, and cuts in place of the rest."""
        self._last_reply = pattern

    def restore(self) -> None:
        self._bait = None
        self._refusing = False
        self._flowing.set()
        for link in list(self._links):
            link.replying.set()

    def _accept(self) -> None:
        while True:
            try:
                client, _ = self._listener.accept()
            except OSError:
                return
            threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        address = ("127.0.0.1", self.target)
        with client, suppress(OSError), socket.create_connection(address) as server:
            link = Link(client, server)
            self._links.add(link)
            if self._refusing:
                link.cut()
            replies = threading.Thread(target=self._pass_replies, args=(link,), daemon=True)
            replies.start()
            self._pass_requests(link)
            replies.join()
            self._links.discard(link)

    def _pass_requests(self, link: Link) -> None:
        with suppress(OSError):
            tail = b""
            while data := link.client.recv(CHUNK_BYTES):
                self._flowing.wait()
                if (bait := self._bait) and bait in tail + data:
                    self._bait = None
                    link.doomed = True
                tail = data[-64:]
                time.sleep(self.delay)
                link.server.sendall(data)
        # The server must not learn, through a silent network, that the client has gone.
        self._flowing.wait()
        with suppress(OSError):
            link.server.shutdown(socket.SHUT_WR)

    def _pass_replies(self, link: Link) -> None:
        with suppress(OSError):
            while data := link.server.recv(CHUNK_BYTES):
                self._flowing.wait()
                if not link.replying.is_set():
                    self.held_replies += 1
                    link.replying.wait()
                if link.doomed:
                    self.dropped_replies += 1
                    self._refusing = self._refuse_after_drop
                    break
                if (pattern := self._last_reply) and (match := re.search(pattern, data)):
                    self._last_reply = None
                    self.dropped_replies += 1
                    link.client.sendall(data[: match.end()])
                    break
                link.client.sendall(data)
        self._flowing.wait()
        link.cut()

    def __enter__(self) -> "Proxy":
        self._listener.listen()
        self._acceptor.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.cut(refuse=True)
        self._flowing.set()
