"""Takes each command to its primary: the only server, the one that Sentinel names, or a node of a
cluster. redis-py's own routing would retry, and ask every silent server in turn."""

import contextlib
import copy
import time
from collections import defaultdict
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from redis import exceptions

from bloomswap._driver import Command, Driver
from bloomswap._server import Call, Loss, Server, describe

_SECONDS_BETWEEN_CHECKS = 1.0
_SECONDS_WITHOUT_SENTINELS = 30.0
_SECONDS_BEFORE_TRYING_AGAIN = 0.05
_MAX_HOPS = 8


class Single:
    def __init__(self, driver: Driver, pool: Any) -> None:
        self.server = Server(driver, pool)

    async def send(self, call: Call, commands: Sequence[Command]) -> list[Any]:
        replies = await call.ask(self.server, commands)
        return await call.ask(self.server, commands) if isinstance(replies[0], Loss) else replies


class Sentinels:
    def __init__(self, driver: Driver, pool: Any) -> None:
        self._driver = driver
        self._pool = pool
        self._sentinels = {
            Single(driver, client.connection_pool): client.response_callbacks["SENTINEL MASTERS"]
            for client in pool.sentinel_manager.sentinels
        }
        self._servers: dict[tuple[str, int], Server] = {}
        self._primary: Server | None = None
        self._next_check = 0.0

    async def send(self, call: Call, commands: Sequence[Command]) -> list[Any]:
        known = self._primary
        if known and not known.loss:
            replies = await call.ask(known, commands)
            lost = isinstance(replies[0], Loss)
            if (lost and call.timeouts) or (not lost and await self._is_primary(call, known)):
                return replies
        # A primary that was replaced while it was down comes back believing that it still is one.
        found = await self._find(call, patient=not (known and known.loss))
        return (
            [found] * len(commands) if isinstance(found, Loss) else await call.ask(found, commands)
        )

    async def _is_primary(self, call: Call, server: Server) -> bool:
        """A primary that was replaced while it ran calls itself one for some seconds more. While
        no Sentinel answers, we go on using a primary that does."""
        if time.monotonic() >= self._next_check:
            await self._find(call, patient=False)
        return self._primary is server

    async def _find(self, call: Call, patient: bool) -> Server | Loss:
        self._next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
        address = await self._discover(call, patient)
        if isinstance(address, Loss):
            if all(sentinel.server.loss for sentinel in self._sentinels):
                self._next_check = time.monotonic() + _SECONDS_WITHOUT_SENTINELS
            return address

        # A connection of this class asks its pool where to go.
        guide = SimpleNamespace(
            is_master=True,
            check_connection=False,
            service_name=self._pool.service_name,
            get_master_address=self._driver.stub(address),
        )
        server = self._servers.get(address) or Server(
            self._driver, self._pool, connection_pool=guide
        )
        self._servers, self._primary = {address: server}, server
        return server

    async def _discover(self, call: Call, patient: bool) -> tuple[str, int] | Loss:
        """Only a patient search goes on to the next Sentinel after a timeout."""
        name = self._pool.service_name
        reasons = [f"no Sentinel names a primary for {name!r}"]
        # The application's own Sentinel object judges the replies, so that its options apply.
        judge = copy.copy(self._pool.sentinel_manager)
        for sentinel in sorted(self._sentinels, key=lambda each: each.server.rank):
            if call.timeouts and not patient:
                break
            (reply,) = await sentinel.send(call, [["SENTINEL", "MASTERS"]])
            if isinstance(reply, Loss | Exception):
                reasons.append(reply.error if isinstance(reply, Loss) else describe(reply))
                continue
            masters = self._sentinels[sentinel](reply)
            judge.sentinels = [SimpleNamespace(sentinel_masters=self._driver.stub(masters))]
            with contextlib.suppress(exceptions.ConnectionError):  # either MasterNotFoundError
                host, port = await self._driver.result(judge.discover_master(name))
                return host, port
        return Loss("; ".join(reasons), time.monotonic())


class _Hop(NamedTuple):
    node: Server
    asking: bool = False


class Cluster:
    """Starts from a map of the slots, and learns the rest from redirections."""

    def __init__(self, driver: Driver, cluster: Any, pool: Any) -> None:
        self._driver = driver
        self._cluster = cluster
        self._pool = pool
        self._nodes: dict[tuple[str, int], Server] = {}
        self._owners: dict[object, Server] = {}
        self._slots: dict[range, Server] = {}

    async def send(self, call: Call, commands: Sequence[Command]) -> list[Any]:
        if not self._slots and not self._cluster.get_nodes():
            await self._read_slots(call)
        keys = [command[3 if command[0] == "EVAL" else 1] for command in commands]
        replies: list[Any] = [None] * len(commands)
        hops = {index: _Hop(self._route(call, key)) for index, key in enumerate(keys)}
        for _ in range(_MAX_HOPS):
            plan: dict[Server, list[Command]] = defaultdict(list)
            places = []
            for index, (node, asking) in hops.items():
                plan[node] += [["ASKING"], commands[index]] if asking else [commands[index]]
                places.append((index, node, len(plan[node]) - 1))
            answered = await call.ask_each(plan)
            hops = {}
            for index, node, place in places:
                replies[index] = reply = answered[node][place]
                if hop := self._next_hop(call, keys[index], node, reply):
                    if loss := call.given_up(hop.node):
                        replies[index] = loss
                    else:
                        hops[index] = hop
            if not hops:
                break
            if any(isinstance(replies[index], exceptions.TryAgainError) for index in hops):
                await self._driver.sleep(_SECONDS_BEFORE_TRYING_AGAIN)
        return replies

    async def _read_slots(self, call: Call) -> None:
        """A client of redis.asyncio has no map until the application first uses it."""
        speaker = self._likeliest()
        (reply,) = await call.ask(speaker, [["CLUSTER", "SLOTS"]])
        for first, last, *holders in reply if isinstance(reply, list) else []:
            nodes = [self._named(speaker, (h or b"").decode(), port) for h, port, *_ in holders]
            self._slots[range(first, last + 1)] = nodes[0]

    def _next_hop(self, call: Call, key: object, speaker: Server, reply: Any) -> _Hop | None:
        if isinstance(reply, Loss | exceptions.TryAgainError):
            return _Hop(self._route(call, key))
        if not isinstance(reply, exceptions.AskError):  # MovedError is one too
            return None
        node = self._named(speaker, reply.host, reply.port)
        if isinstance(reply, exceptions.MovedError):
            self._owners[key] = node
        return _Hop(node, asking=not isinstance(reply, exceptions.MovedError))

    def _route(self, call: Call, key: object) -> Server:
        """If the key's owner failed last time, another node is asked, which redirects to whoever
        owns the key now."""
        if key not in self._owners and (mapped := self._mapped(key)):
            self._owners[key] = mapped
        owner = self._owners.get(key)
        if owner and (call.timeouts or not owner.loss):
            return owner
        return self._likeliest()

    def _mapped(self, key: object) -> Server | None:
        with contextlib.suppress(exceptions.SlotNotCoveredError):
            known = self._cluster.get_node_from_key(key)
            return self._node(known.host, known.port)
        slot = self._cluster.keyslot(key)
        return next((node for slots, node in self._slots.items() if slot in slots), None)

    def _likeliest(self) -> Server:
        seeds = self._cluster.nodes_manager.startup_nodes
        for known in [*self._cluster.get_nodes(), *seeds.values()]:
            self._node(known.host, known.port)
        return min(self._nodes.copy().values(), key=lambda node: node.rank)

    def _named(self, speaker: Server, host: str, port: int) -> Server:
        """The node at an address that another gave, where no host means the speaker's."""
        host = host or next(h for (h, _), n in list(self._nodes.items()) if n is speaker)
        remap = getattr(self._cluster.nodes_manager, "remap_host_port", None)
        return self._node(*(remap(host, port) if remap else (host, port)))

    def _node(self, host: str, port: int) -> Server:
        return self._nodes.get((host, port)) or self._nodes.setdefault(
            (host, port), Server(self._driver, self._pool, clustered=True, host=host, port=port)
        )
