"""Lookups and adds, for both clients."""

import enum
import functools
from collections.abc import Awaitable, Callable, Iterable, Sequence
from importlib import resources
from typing import Any, NamedTuple

from bloomswap._connection import Problem, Send, begin_call, check_client
from bloomswap._driver import Command, Driver
from bloomswap._format import END_MARK, Header, Member, hash_member, journal_key, shard_key
from bloomswap._shards import Shards

_ADD_SCRIPT = resources.files("bloomswap").joinpath("add.lua").read_bytes()
_ADDED, _WANTS_JOURNAL = 1, 2

# Each command is short, so that Redis can serve others between two of them.
_OFFSETS_PER_LOOKUP = 1024
_MEMBERS_PER_ADD = 62  # at 64 hashes, under the 3,999 arguments that ElastiCache Serverless takes
_MEMBERS_PER_PIPELINE = 8192
_ATTEMPTS = 5


class Answer(enum.Enum):
    """Only ABSENT is false, so `if not answer` never takes an outage for an absence."""

    ABSENT = "absent"
    MAYBE = "maybe"
    UNAVAILABLE = "unavailable"

    def __bool__(self) -> bool:
        return self is not Answer.ABSENT


class AddError(Exception):
    """Some members may read as absent until the next rebuild. Repeating the add is safe."""


class _Batch(NamedTuple):
    """The members of one command."""

    header: Header
    digests: Sequence[int]


class BaseFilter:
    def __init__(self, driver: type[Driver], redis: Any, key: str | bytes) -> None:
        self._key = key.encode() if isinstance(key, str) else key
        if not self._key:
            raise ValueError("the key is empty: pass the filter's `key` from bloomswap.yaml")
        check_client(driver, redis)
        self._driver = driver
        self._redis = redis
        self._shards = Shards(self._key)
        self.last_error: str | None = None
        """Why the latest UNAVAILABLE, or add that did not return True, came about."""

    async def _contains_many(self, members: Iterable[Member]) -> list[Answer]:
        digests = _hash_all(members)
        answers: dict[int, Answer] = {}
        look_up = functools.partial(self._look_up, answers=answers)
        await self._attempt(digests, look_up, adding=False)
        return [answers.get(digest, Answer.UNAVAILABLE) for digest in digests]

    async def _add_many(self, members: Iterable[Member]) -> bool:
        problems = await self._attempt(_hash_all(members), self._add, adding=True)
        for problem in problems:
            if not problem.missing:
                self.last_error = problem.text
                raise AddError(problem.text)
        return not problems

    async def _attempt(
        self,
        digests: list[int],
        work: Callable[[Send, list[_Batch], list[Problem]], Awaitable[list[_Batch]]],
        adding: bool,
    ) -> list[Problem]:
        """Calls `work` with each shard's members, and again with those that it hands back
        because their header was out of date."""
        send = begin_call(self._driver, self._redis)
        problems: list[Problem] = []
        for pending in _split(digests, _MEMBERS_PER_PIPELINE):
            for _ in range(_ATTEMPTS):
                routes = await self._shards.route(send, pending, adding)
                problems += [found for found, _ in routes if isinstance(found, Problem)]
                batches = [_Batch(found, of) for found, of in routes if isinstance(found, Header)]
                stale = await work(send, batches, problems)
                if not stale:
                    break
                for batch in stale:
                    self._shards.forget(batch.header)
                pending = [digest for batch in stale for digest in batch.digests]
            else:
                problems.append(self._problem(stale[0], "its header keeps changing; try again"))
        if problems:
            self.last_error = problems[0].text
        return problems

    async def _look_up(
        self, send: Send, shards: list[_Batch], problems: list[Problem], answers: dict[int, Answer]
    ) -> list[_Batch]:
        batches, stale = [], []
        for shard in shards:
            if shard.header.is_placeholder:
                problems.append(self._problem(shard, "its build has not finished"))
            else:
                size = _OFFSETS_PER_LOOKUP // shard.header.hashes
                batches += [_Batch(shard.header, part) for part in _split(shard.digests, size)]

        replies = await send([self._lookup_command(batch) for batch in batches])
        for batch, reply in zip(batches, replies, strict=True):
            if isinstance(reply, Problem):
                problems.append(self._problem(batch, reply.text))
            elif reply[0] != batch.header.stamp:
                stale.append(batch)
            elif reply[1] != END_MARK:
                problems.append(self._problem(batch, "it was cut short; rebuild the filter"))
            else:
                each = _split(reply[2:], batch.header.hashes)
                for digest, bits in zip(batch.digests, each, strict=True):
                    answers[digest] = Answer.ABSENT if 0 in bits else Answer.MAYBE
        return stale

    async def _add(self, send: Send, shards: list[_Batch], problems: list[Problem]) -> list[_Batch]:
        batches = [
            _Batch(header, part)
            for header, digests in shards
            for part in _split(digests, _MEMBERS_PER_ADD)
        ]
        stale = []
        for with_journal in (False, True):
            replies = await send([self._add_command(b, with_journal) for b in batches])
            tried, batches = batches, []
            for batch, reply in zip(tried, replies, strict=True):
                if isinstance(reply, Problem):
                    problems.append(self._problem(batch, reply.text))
                elif reply == _WANTS_JOURNAL and not with_journal:
                    batches.append(batch)
                elif reply != _ADDED:
                    stale.append(batch)
        return stale

    def _lookup_command(self, batch: _Batch) -> Command:
        header = batch.header
        command: Command = ["BITFIELD_RO", shard_key(self._key, header.shard)]
        command += ["GET", "i64", 64, "GET", "u8", header.end_offset]
        for digest in batch.digests:
            for offset in header.offsets(digest):
                command += [b"GET", b"u1", offset]
        return command

    def _add_command(self, batch: _Batch, with_journal: bool) -> Command:
        header = batch.header
        keys = [shard_key(self._key, header.shard)]
        if with_journal:
            keys.append(journal_key(self._key, header.shard))
        hashes = b"".join(digest.to_bytes(16, "big") for digest in batch.digests)
        offsets = [offset for digest in batch.digests for offset in header.offsets(digest)]
        return ["EVAL", _ADD_SCRIPT, len(keys), *keys, header.packed[6:], hashes, *offsets]

    def _problem(self, batch: _Batch, text: str) -> Problem:
        return self._shards.problem(batch.header.shard, text)


def _hash_all(members: Iterable[Member]) -> list[int]:
    if isinstance(members, str | bytes | bytearray | memoryview):
        raise TypeError("this is one member, not several: put it in a list")
    return [hash_member(member) for member in members]


def _split(items: Sequence[int], size: int) -> list[Sequence[int]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
