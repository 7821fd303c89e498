"""A throw-away Redis Cluster."""

from contextlib import ExitStack
from typing import Any

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from support.redis_server import RedisServer
from support.wait import wait_for

SETTINGS = {
    "cluster-enabled": "yes",
    # A loaded machine must not cause a failover, or a change of roles, that no test asked for.
    "cluster-node-timeout": "120000",
    "cluster-replica-no-failover": "yes",
    "cluster-allow-replica-migration": "no",
}


class Node(RedisServer):
    def __init__(self, settings: dict[str, str]) -> None:
        super().__init__(SETTINGS | settings)
        self.bus_port = self.new_port()
        self.settings["cluster-port"] = str(self.bus_port)

    def cluster(self, *arguments: str | int) -> Any:
        """The raw reply: the command's name is spelled so that redis-py does not parse it."""
        return self.client.execute_command(b"cluster", *arguments)

    @property
    def id(self) -> str:
        return str(self.cluster("MYID").decode())

    def slot_map(self) -> list[tuple[int, int, int]]:
        """Each range's first slot, last slot and primary's port, as this node sees them."""
        return sorted((first, last, owner[1]) for first, last, owner, *_ in self.cluster("SLOTS"))


class Cluster:
    """Three primaries, with a replica each if asked. A context manager."""

    def __init__(self, replicas: bool = False, settings: dict[str, str] | None = None) -> None:
        self._count = 6 if replicas else 3
        self._settings = settings or {}
        self._stack = ExitStack()
        self.nodes: list[Node] = []
        self.primaries: list[Node] = []
        self.replica_of: dict[Node, Node] = {}

    @property
    def url(self) -> str:
        return self.primaries[0].url

    def owner(self, key: str) -> Node:
        slot = key_slot(key.encode())
        ranges = self.primaries[0].slot_map()
        (port,) = (port for first, last, port in ranges if first <= slot <= last)
        return next(node for node in self.nodes if node.port == port)

    def other_than(self, node: Node) -> Node:
        return self.primaries[self.primaries.index(node) - 1]

    def reset(self) -> None:
        for node in self.primaries:
            node.reset()

    def begin_migration(self, key: str) -> "Migration":
        """Opens the move of the key's slot to another primary."""
        source = self.owner(key)
        return Migration(self, key_slot(key.encode()), source, self.other_than(source))

    def fail_over(self, primary: Node, crash: bool) -> None:
        """Promotes its replica, and waits until the old primary is that one's replica."""
        replica = self.replica_of.pop(primary)
        if crash:
            primary.kill()
        replica.cluster("FAILOVER", "TAKEOVER")
        replica.rejoin()
        self.primaries[self.primaries.index(primary)] = replica
        self.replica_of[replica] = primary
        if crash:
            self.await_agreement()
            primary.start()
        primary.catch_up(replica)
        self.await_agreement()

    def await_agreement(self) -> None:
        def agree() -> bool:
            running = [node for node in self.nodes if node.running]
            first, *others = (node.slot_map() for node in running)
            return (
                all(other == first for other in others)
                and {port for _, _, port in first} == {node.port for node in self.primaries}
                and all(b"cluster_state:ok" in node.cluster("INFO") for node in self.primaries)
            )

        wait_for(agree, "the cluster's nodes to agree")

    def _form(self) -> None:
        self.nodes = [self._stack.enter_context(Node(self._settings)) for _ in range(self._count)]
        self.primaries = self.nodes[:3]
        self.replica_of = dict(zip(self.primaries, self.nodes[3:], strict=False))
        for index, node in enumerate(self.primaries):
            first, end = (REDIS_CLUSTER_HASH_SLOTS * n // 3 for n in (index, index + 1))
            node.cluster("ADDSLOTSRANGE", first, end - 1)
        for index, node in enumerate(self.nodes):
            node.cluster("SET-CONFIG-EPOCH", index + 1)
        # Gossip would do this too, but takes seconds.
        for node in self.nodes:
            for other in self.nodes:
                if other is not node:
                    node.cluster("MEET", "127.0.0.1", other.port, other.bus_port)
        self.await_agreement()
        for primary, replica in self.replica_of.items():
            replica.cluster("REPLICATE", primary.id)
            replica.catch_up(primary)

    def __enter__(self) -> "Cluster":
        with ExitStack() as on_failure:
            on_failure.push(self._stack)
            self._form()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


class Migration:
    """One slot on its way from `source` to `target`, a step at a time."""

    def __init__(self, cluster: Cluster, slot: int, source: Node, target: Node) -> None:
        self._cluster = cluster
        self._slot = slot
        self.source = source
        self.target = target
        target.cluster("SETSLOT", slot, "IMPORTING", source.id)
        source.cluster("SETSLOT", slot, "MIGRATING", target.id)

    def remaining(self) -> list[bytes]:
        return sorted(self.source.cluster("GETKEYSINSLOT", self._slot, 100))

    def move(self, *keys: str | bytes) -> None:
        self.source.client.migrate("127.0.0.1", self.target.port, list(keys), 0, 60_000)

    def finish(self) -> None:
        while keys := self.remaining():
            self.move(*keys)
        first = [self.target, self.source]
        for node in first + [node for node in self._cluster.primaries if node not in first]:
            node.cluster("SETSLOT", self._slot, "NODE", self.target.id)
        self._cluster.await_agreement()
