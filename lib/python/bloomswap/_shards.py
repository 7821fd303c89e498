"""Finds each member's shard, and caches the headers."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bloomswap._connection import Problem, Send
from bloomswap._format import HEADER_BYTES, MAX_SHARDS, Header, shard_key, shard_of

# Any header gives the number of shards. These are the shards to ask for theirs, in turn.
_NEAR = (range(1), range(1, 8))
_EVERYWHERE = (*_NEAR, range(8, MAX_SHARDS))
_SECONDS_BETWEEN_SEARCHES = 1.0


@dataclass
class _Layout:
    """Replaced whole when the count changes, so no call sees a header beside another count."""

    count: int
    headers: dict[int, Header] = field(default_factory=dict)


class Shards:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self._layout: _Layout | None = None
        self._next_search = time.monotonic()

    async def route(
        self, send: Send, digests: Sequence[int], adding: bool
    ) -> list[tuple[Header | Problem, list[int]]]:
        """Groups hashes by shard. A header may be out of date: each command checks its own."""
        layout = self._layout or await (
            self._search(send) if adding else self._recount(send, _NEAR)
        )
        if isinstance(layout, Problem):
            return [(layout, list(digests))]

        groups, headers = await self._group(send, layout, digests)
        suspects = [shard for shard, found in headers.items() if _is_suspect(found, layout)]
        if suspects:
            fresh = await self._recount(send, _NEAR)
            if isinstance(fresh, Problem):
                if not fresh.missing:  # so these members may belong to a shard that exists
                    headers.update(dict.fromkeys(suspects, fresh))
            elif fresh.count != layout.count:
                layout = fresh
                groups, headers = await self._group(send, layout, digests)
        return [(self._vet(headers[shard], layout), group) for shard, group in groups.items()]

    def forget(self, header: Header) -> None:
        if self._layout:
            self._layout.headers.pop(header.shard, None)

    def problem(self, shard: int, text: str, missing: bool = False) -> Problem:
        name = shard_key(self._key, shard).decode(errors="backslashreplace")
        return Problem(f"key {name!r}: {text}", missing)

    async def _group(
        self, send: Send, layout: _Layout, digests: Sequence[int]
    ) -> tuple[Mapping[int, list[int]], dict[int, Header | Problem]]:
        groups = defaultdict(list)
        for digest in digests:
            groups[shard_of(digest, layout.count)].append(digest)
        cached = {shard: header for shard in groups if (header := layout.headers.get(shard))}
        read = await self._read(send, [shard for shard in groups if shard not in cached])
        for shard, found in read.items():
            if isinstance(found, Header) and found.shards == layout.count and found.bits:
                layout.headers[shard] = found
        return groups, {**cached, **read}

    def _vet(self, found: Header | Problem, layout: _Layout) -> Header | Problem:
        if isinstance(found, Header) and found.shards != layout.count:
            text = f"it is one of {found.shards} shards, not of {layout.count}; delete and rebuild"
            return self.problem(found.shard, text)
        return found

    async def _search(self, send: Send) -> _Layout | Problem:
        """Other clients may still be reading any shard that an eviction has left."""
        if time.monotonic() < self._next_search:
            return await self._recount(send, _NEAR)
        found = await self._recount(send, _EVERYWHERE)
        if isinstance(found, Problem) and found.missing:
            self._next_search = time.monotonic() + _SECONDS_BETWEEN_SEARCHES
        return found

    async def _recount(self, send: Send, places: Iterable[range]) -> _Layout | Problem:
        """Reads the number of shards. If that fails, the cached number is left as it is."""
        problems: list[Problem] = []
        for shards in places:
            for found in (await self._read(send, shards)).values():
                if isinstance(found, Header):
                    return self._adopt(found.shards)
                problems.append(found)
            if failed := [problem for problem in problems if not problem.missing]:
                return failed[0]
        return problems[0]

    def _adopt(self, count: int) -> _Layout:
        layout = self._layout
        if not layout or layout.count != count:
            self._layout = layout = _Layout(count)
        return layout

    async def _read(self, send: Send, shards: Iterable[int]) -> dict[int, Header | Problem]:
        shards = list(shards)
        replies = await send(
            [["GETRANGE", shard_key(self._key, shard), 0, HEADER_BYTES - 1] for shard in shards]
        )
        return {s: self._parse(s, reply) for s, reply in zip(shards, replies, strict=True)}

    def _parse(self, shard: int, reply: bytes | Problem) -> Header | Problem:
        if isinstance(reply, Problem):
            return self.problem(shard, reply.text)
        if not reply:
            return self.problem(shard, "it does not exist; build the filter", missing=True)
        try:
            return Header.parse(reply, shard)
        except ValueError as error:
            return self.problem(shard, str(error))


def _is_suspect(found: Header | Problem, layout: _Layout) -> bool:
    """Whether this header suggests that the filter was rebuilt with another number of shards."""
    return found.missing if isinstance(found, Problem) else found.shards != layout.count
