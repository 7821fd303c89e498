"""Version 1 of docs/native-format.md: hashes, headers and key names. No I/O."""

import binascii
import functools
import itertools
import struct
from dataclasses import dataclass
from typing import TypeAlias
from uuid import UUID

import xxhash

Member: TypeAlias = str | bytes | bytearray | memoryview | int | UUID

HEADER_BYTES = 32
END_MARK = 0xA5
MAX_SHARDS = 1024

_HEADER = struct.Struct(">4sBBBxQQII")
_MAGIC = b"BSWP"
_VERSION = 1
_MAX_HASHES = 64
_MAX_BITS = 2**32 - 512
_MASK = 2**64 - 1
_SLOTS = 16384


def hash_member(member: Member) -> int:
    """Hashes the bytes that PostgreSQL gives for the same value."""
    if isinstance(member, bytes | bytearray | memoryview):
        data = bytes(member)
    elif isinstance(member, str):
        data = member.encode()
    elif isinstance(member, UUID):
        data = str(member).encode()
    elif isinstance(member, int) and not isinstance(member, bool):
        data = b"%d" % member
    else:
        raise TypeError(
            f"a member is str, bytes, int or UUID, not {type(member).__name__}: "
            "pass the text that PostgreSQL prints for it"
        )
    return xxhash.xxh3_128_intdigest(data)


def shard_of(digest: int, shards: int) -> int:
    return (digest >> 64) * shards >> 64


@dataclass(frozen=True)
class Header:
    bits: int
    hashes: int
    shard: int
    shards: int

    @classmethod
    def parse(cls, data: bytes, shard: int) -> "Header":
        """Raises ValueError unless `data` is a valid header, or placeholder, of that shard."""
        if len(data) != HEADER_BYTES or not data.startswith(_MAGIC):
            raise ValueError("it is not a native filter; check the key and the filter's format")
        _, version, _, hashes, _, bits, _, shards = _HEADER.unpack(data)
        if version > _VERSION:
            raise ValueError(f"it has format version {version}; upgrade this client")
        header = cls(bits, hashes, shard, shards)
        without_flag = data[:5] + b"\0" + data[6:]
        if not header._is_in_range() or header.packed != without_flag:
            raise ValueError("its header is damaged; delete the key and rebuild the filter")
        return header

    @property
    def is_placeholder(self) -> bool:
        return self.bits == 0 and self.hashes == 0

    @functools.cached_property
    def stamp(self) -> int:
        return 0 if self.is_placeholder else xxhash.xxh3_64_intdigest(self._pack(0)) >> 1 | 1

    @functools.cached_property
    def packed(self) -> bytes:
        """With the flag at 0."""
        return self._pack(self.stamp)

    @property
    def end_offset(self) -> int:
        return 8 * HEADER_BYTES + self.bits

    def offsets(self, digest: int) -> list[int]:
        """The Redis bit offsets of a member."""
        high, low = digest >> 64, digest & _MASK
        offsets = []
        for i in range(self.hashes):
            x = (low + i * high) & _MASK
            mixed = (x ^ x >> 32) * 0x9E3779B97F4A7C15 & _MASK
            offsets.append(8 * HEADER_BYTES + (mixed * self.bits >> 64))
        return offsets

    def _pack(self, stamp: int) -> bytes:
        return _HEADER.pack(
            _MAGIC, _VERSION, 0, self.hashes, stamp, self.bits, self.shard, self.shards
        )

    def _is_in_range(self) -> bool:
        sized = 1 <= self.hashes <= _MAX_HASHES and 0 < self.bits <= _MAX_BITS
        return (
            self.shard < self.shards <= MAX_SHARDS
            and self.bits % 64 == 0
            and (sized or self.is_placeholder)
        )


def shard_key(key: bytes, shard: int) -> bytes:
    return b"%b:shard:%d" % (key, shard) if shard else key


@functools.lru_cache(maxsize=4 * MAX_SHARDS)
def journal_key(key: bytes, shard: int) -> bytes:
    name = shard_key(key, shard)
    inside, closed, _ = name.partition(b"{")[2].partition(b"}")
    tag = inside if inside and closed else name
    if b"}" in tag:
        slot = _slot(tag)
        tag = next(text for n in itertools.count() if _slot(text := b"%d" % n) == slot)
    return b"bloomswap:{%b}:%b:journal" % (tag, name)


def _slot(tag: bytes) -> int:
    return binascii.crc_hqx(tag, 0) % _SLOTS
