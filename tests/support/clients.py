"""Every client of the native format behind one interface, for tests/clients and the benchmark.

The C and Python clients run in this process. Each of the others runs in a driver program, which
`make clients-build` builds. A request to one is a line of tab-separated fields:

    ID open HANDLE TOPOLOGY URL KEY TIMEOUT_MS OPTION    a timeout of 0 is the client's default
    ID contains|may|add HANDLE MEMBER...                 answers "RESULT,RESULT,... REASON"
    ID time HANDLE SIZE MILLISECONDS MEMBER...           answers the lookups a second; size 0 is GET
    ID close HANDLE

A member is KIND:VALUE, with text and bytes in hex. One member goes to the client's call for one,
and any other number to its batch call. Requests run at the same time. Each gets one line: ID, then
"ok", "refused" for an argument that the client rejects, or "error", and then a text.
"""

import itertools
import os
import signal
import subprocess
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from ctypes import c_char_p
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

import bloomswap
from support.native import Answer, Client, Status
from support.python_client import Asyncio, Blocking
from support.sentinel import MASTER
from support.server import tethered
from support.wait import PATIENCE
from support.worker import ROOT, as_bytes

BUILT = ROOT / "build/clients"

# Each client, by the Redis client that it runs on.
CURRENT = ["c", "redis-py", "redis-py-asyncio", "lettuce", "go-redis", "ioredis", "node-redis"]
OLDER = ["lettuce-6", "go-redis-9.7", "ioredis-5", "node-redis-5"]


class Typed(NamedTuple):
    """A member in the language's own type for an integer, bigint, numeric, uuid or float column."""

    kind: str
    text: str


Member = str | bytes | Typed


class Target(NamedTuple):
    """Where to connect. Of a "cluster" or a "sentinel", the URL is that of one node or Sentinel."""

    url: str
    topology: str = "single"


class RefusedError(Exception):
    """The client rejected an argument."""


def environment() -> dict[str, str]:
    """This process's, with the toolchains that the build chose."""
    return os.environ | {"PATH": f"{(BUILT / 'path').read_text().strip()}:{os.environ['PATH']}"}


class Handle:
    """One filter object, on a Redis client of its own. Threads may share it."""

    error = ""  # the reason that the client gave for its latest failure

    def ask(self, command: str, members: list[Member]) -> list[str]:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def contains(self, member: Member) -> Answer:
        return self.contains_many([member])[0]

    def contains_many(self, members: Iterable[Member]) -> list[Answer]:
        return [Answer[word.upper()] for word in self.ask("contains", list(members))]

    def may_contain(self, *members: Member) -> list[bool]:
        return [{"true": True, "false": False}[word] for word in self.ask("may", list(members))]

    def add(self, *members: Member) -> Status:
        (word,) = self.ask("add", list(members))
        return {"true": Status.OK, "false": Status.NO_FILTER, "error": Status.ERROR}[word]

    def answers(self, members: Iterable[Member]) -> set[Answer]:
        return set(self.contains_many(members))


class CHandle(Handle):
    """A handle of libbloomswap belongs to one thread at a time, so this is a pool of them."""

    def __init__(self, target: Target, key: str, timeout: float) -> None:
        fields = {"timeout_ms": int(1000 * timeout)}
        if target.topology == "sentinel":
            urls = (c_char_p * 1)(target.url.encode())
            fields |= {"sentinel_master": MASTER.encode(), "sentinel_urls": urls}
            fields |= {"sentinel_count": 1}
        self._open = lambda: Client(target.url, key, **fields)
        self._idle = [self._open()]

    def ask(self, command: str, members: list[Member]) -> list[str]:
        try:
            client = self._idle.pop()
        except IndexError:
            client = self._open()
        one = len(members) == 1
        if command == "add":
            status = client.add(*members) if one else client.add_many(members)
            words = [{Status.OK: "true", Status.NO_FILTER: "false", Status.ERROR: "error"}[status]]
        else:
            found = [client.contains(*members)] if one else client.contains_many(members)
            words = [each.name if command == "contains" else str(bool(each)) for each in found]
        self.error = client.error
        self._idle.append(client)
        return [word.lower() for word in words]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class PythonHandle(Handle):
    def __init__(self, kind: Blocking | Asyncio, target: Target, key: str, timeout: float) -> None:
        options = {"socket_timeout": timeout} if timeout else {}
        if target.topology == "sentinel":
            sentinel = kind.Sentinel([("127.0.0.1", urlsplit(target.url).port)], **options)
            redis = sentinel.master_for(MASTER)
        else:
            client = kind.RedisCluster if target.topology == "cluster" else kind.Redis
            redis = client.from_url(target.url, **options)
        self._filter = kind.Filter(redis, key)

    def ask(self, command: str, members: list[Member]) -> list[str]:
        types = {"uuid": UUID, "float": float}
        values = [types.get(m.kind, int)(m.text) if isinstance(m, Typed) else m for m in members]
        one, python = len(values) == 1, self._filter
        try:
            if command == "add":
                words = [python.add(*values) if one else python.add_many(values)]
            else:
                found = [python.contains(*values)] if one else python.contains_many(values)
                words = [each.name if command == "contains" else bool(each) for each in found]
        except bloomswap.AddError:
            words = ["error"]
        except TypeError as error:
            raise RefusedError(error) from None
        self.error = python.last_error or ""
        return [str(word).lower() for word in words]

    def close(self) -> None:
        del self._filter


class RemoteHandle(Handle):
    def __init__(self, program: "Program", name: str) -> None:
        self._program = program
        self._name = name

    def ask(self, command: str, members: list[Member]) -> list[str]:
        reply = self._program.call(command, self._name, *map(spell, members))
        words, _, self.error = reply.partition(" ")
        return words.split(",") if words else []

    def time(self, size: int, seconds: float, members: list[str]) -> float:
        """Lookups a second, in batches of a size that divides the members. Size 0 is a GET."""
        fields = [size, round(1000 * seconds), *map(spell, members)]
        return float(self._program.call("time", self._name, *fields))

    def close(self) -> None:
        self._program.call("close", self._name)


def spell(member: Member) -> str:
    if isinstance(member, Typed):
        return ":".join(member)
    return f"{'text' if isinstance(member, str) else 'bytes'}:{as_bytes(member).hex()}"


class Driver:
    """Opens filters through one client."""

    def __init__(self, name: str, kind: Blocking | Asyncio | None = None) -> None:
        self.name = name
        self._kind = kind

    def open(self, target: Target, key: str, timeout: float = PATIENCE, option: str = "") -> Handle:
        """A timeout of 0 is the default. An option is a setting of the Redis client, which the
        driver program knows by that name."""
        try:
            if self._kind:
                return PythonHandle(self._kind, target, key, timeout)
            return CHandle(target, key, timeout)
        except ValueError as error:
            raise RefusedError(error) from None


class Program(Driver):
    def __init__(self, name: str, process: "subprocess.Popen[str]") -> None:
        super().__init__(name)
        self._process = process
        self._serial = itertools.count()
        self._waiting: dict[str, Future[str]] = {}
        self._sending = threading.Lock()
        threading.Thread(target=self._receive, daemon=True).start()

    def open(self, target: Target, key: str, timeout: float = PATIENCE, option: str = "") -> Handle:
        name = str(next(self._serial))
        self.call("open", name, target.topology, target.url, key, round(1000 * timeout), option)
        return RemoteHandle(self, name)

    def call(self, *fields: object) -> str:
        serial = str(next(self._serial))
        reply = self._waiting[serial] = Future()
        with self._sending:
            print("\t".join([serial, *map(str, fields)]), file=self._process.stdin, flush=True)
        return reply.result(2 * PATIENCE)

    def _receive(self) -> None:
        for line in self._process.stdout:
            serial, outcome, text = line.removesuffix("\n").split("\t", 2)
            reply = self._waiting.pop(serial)
            if outcome == "ok":
                reply.set_result(text)
            else:
                reply.set_exception((RefusedError if outcome == "refused" else RuntimeError)(text))
        for reply in list(self._waiting.values()):
            reply.set_exception(RuntimeError(f"the driver of {self.name} ended"))


# Tests are short and share their cores, so Java's optimising compiler would only cost time.
QUICK_JAVA = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def command_of(name: str, java_options: Iterable[str]) -> list[str]:
    if name.startswith("lettuce"):
        path = f"{BUILT}/java/driver:{BUILT}/java/{name}/*"
        return ["java", *java_options, "-XX:+DisplayVMOutputToStderr", "-cp", path, "driver.Driver"]
    if name.startswith("go-redis"):
        return [f"{BUILT}/go/{name}"]
    return ["node", f"{BUILT}/node/driver.js", name.removeprefix("node-")]


@contextmanager
def running(name: str, java_options: Iterable[str] = QUICK_JAVA) -> Iterator[Driver]:
    if name == "c":
        yield Driver(name)
    elif name.startswith("redis-py"):
        with Asyncio() if name.endswith("asyncio") else Blocking() as kind:
            yield Driver(name, kind)
    else:
        command = tethered(command_of(name, java_options), signal.SIGKILL)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, env=environment(), **pipes) as process:
            try:
                yield Program(name, process)
            finally:
                process.kill()
