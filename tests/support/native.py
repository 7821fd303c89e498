"""The native format as an application meets it: libbloomswap, and the keys in Redis."""

import ctypes
import functools
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from enum import IntEnum
from typing import Any

from redis import Redis

from support.wait import PATIENCE
from support.worker import ROOT, as_bytes

HEADER_BYTES = 32
CAPTURE_FLAG_AT = 5


class Answer(IntEnum):
    ABSENT = 0
    MAYBE = 1
    UNAVAILABLE = 2


class Status(IntEnum):
    OK = 0
    NO_FILTER = 1
    ERROR = -1


class Member(ctypes.Structure):
    _fields_ = (("data", c_char_p), ("size", c_size_t))


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("url", c_char_p),
        ("username", c_char_p),
        ("password", c_char_p),
        ("password_file", c_char_p),
        ("timeout_ms", c_int64),
        ("retry_ms", c_int64),
        ("tls", c_int),
        ("tls_insecure", c_int),
        ("tls_ca_file", c_char_p),
        ("tls_cert_file", c_char_p),
        ("tls_key_file", c_char_p),
        ("tls_server_name", c_char_p),
        ("sentinel_master", c_char_p),
        ("sentinel_urls", POINTER(c_char_p)),
        ("sentinel_count", c_size_t),
        ("sentinel_password_file", c_char_p),
    )


@functools.cache
def library() -> ctypes.CDLL:
    """Always the plain build's: a sanitizer's runtime has to be loaded before Python is."""
    lib = ctypes.CDLL(str(ROOT / "build/libbloomswap.so"))
    for name, (result, *arguments) in {
        "open_with": (c_void_p, POINTER(Options), c_char_p),
        "close": (None, c_void_p),
        "contains": (c_int, c_void_p, c_char_p, c_size_t),
        "contains_many": (c_size_t, c_void_p, POINTER(Member), c_size_t, POINTER(c_int)),
        "add": (c_int, c_void_p, c_char_p, c_size_t),
        "add_many": (c_int, c_void_p, POINTER(Member), c_size_t),
        "error": (c_char_p, c_void_p),
    }.items():
        function = getattr(lib, f"bloomswap_{name}")
        function.restype, function.argtypes = result, arguments
    return lib


def member_array(members: Iterable[str | bytes]) -> ctypes.Array:
    items = [(data, len(data)) for data in map(as_bytes, members)]
    return (Member * len(items))(*items)


class Client:
    """One handle of libbloomswap, for one thread at a time. A context manager."""

    def __init__(self, url: str, key: str, **fields: Any) -> None:
        """`fields` are those of bloomswap_options."""
        self._lib = library()
        fields.setdefault("timeout_ms", int(PATIENCE * 1000))
        options = Options(ctypes.sizeof(Options), url.encode(), **fields)
        self._handle = self._lib.bloomswap_open_with(options, key.encode())
        if not self._handle:
            raise ValueError(self.error)

    @property
    def error(self) -> str:
        return self._lib.bloomswap_error(self._handle).decode()

    def contains(self, member: str | bytes) -> Answer:
        data = as_bytes(member)
        return Answer(self._lib.bloomswap_contains(self._handle, data, len(data)))

    def contains_many(self, members: Iterable[str | bytes]) -> list[Answer]:
        array = member_array(members)
        answers = (c_int * len(array))()
        self._lib.bloomswap_contains_many(self._handle, array, len(array), answers)
        return [Answer(answer) for answer in answers]

    def add(self, member: str | bytes) -> Status:
        data = as_bytes(member)
        return Status(self._lib.bloomswap_add(self._handle, data, len(data)))

    def add_many(self, members: Iterable[str | bytes]) -> Status:
        array = member_array(members)
        return Status(self._lib.bloomswap_add_many(self._handle, array, len(array)))

    def count_maybe(self, members: Iterable[str | bytes]) -> int:
        """Fails if the filter is unavailable, which would otherwise pass for forgetting."""
        answers = self.contains_many(members)
        assert Answer.UNAVAILABLE not in answers, self.error
        return answers.count(Answer.MAYBE)

    def holds(self, members: Iterable[str | bytes]) -> bool:
        """Whether there are members, and every one reads "maybe"."""
        return set(self.contains_many(members)) == {Answer.MAYBE}

    def close(self) -> None:
        self._lib.bloomswap_close(self._handle)
        self._handle = None

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class NativeApplication:
    """libbloomswap as the traffic driver's application. `spell` gives a number's member."""

    def __init__(
        self, url: str, key: str, spell: Callable[[int], str] = str, **fields: Any
    ) -> None:
        self._client = Client(url, key, **fields)
        self._spell = spell

    def add(self, member: int) -> None:
        assert self._client.add(self._spell(member)) != Status.ERROR, self._client.error

    def contains(self, members: list[int]) -> list[bool | None]:
        meaning = {Answer.ABSENT: False, Answer.MAYBE: True, Answer.UNAVAILABLE: None}
        return [meaning[answer] for answer in self._client.contains_many(map(self._spell, members))]

    def close(self) -> None:
        self._client.close()


def shard_keys(key: str, shards: int) -> list[str]:
    return [key, *(f"{key}:shard:{shard}" for shard in range(1, shards))]


def shard_content(redis: Redis, key: str) -> bytes:
    """A live shard's bytes, apart from the flag that every rebuild raises and lowers."""
    value = redis.get(key)
    assert value is not None, f"{key} is missing"
    return value[:CAPTURE_FLAG_AT] + value[CAPTURE_FLAG_AT + 1 :]
