"""What differs between the blocking client and the asyncio one.

Everything else is written once, as coroutines that wait only through a Driver. The asyncio client
awaits them. The blocking client needs no event loop for them, since its driver blocks in place.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any, ClassVar, TypeAlias, TypeVar

T = TypeVar("T")
Work: TypeAlias = Coroutine[Any, Any, T]
Command: TypeAlias = list[str | bytes | int]


class Driver(ABC):
    """Serves the connections that go with one pool or cluster of the application."""

    client_class: ClassVar[type[Any]]
    cluster_class: ClassVar[type[Any]]
    sentinel_pool_class: ClassVar[type[Any]]
    wrong_client: ClassVar[str]
    """What to tell someone who passes a client of neither class."""

    @abstractmethod
    def __init__(self, pool: Any) -> None: ...

    @staticmethod
    @abstractmethod
    def scope() -> object:
        """Identifies the process and any event loop. A connection works only in its own scope."""

    @staticmethod
    @abstractmethod
    def node_pool(cluster: Any) -> Any:
        """Something with the `connection_class` and `connection_kwargs` of the cluster's nodes."""

    @abstractmethod
    async def in_turn(self, work: Callable[[], Work[T]]) -> T | None:
        """Does the work once the pool's limit on connections allows it.

        Returns None if the pool's timeout passes first.
        """

    @abstractmethod
    async def side_by_side(self, trips: Iterable[Work[None]]) -> None:
        """Runs coroutines that make at most one `exchange` each."""

    @abstractmethod
    async def exchange(
        self, connection: Any, commands: Sequence[Command], count_timeouts: Callable[[], int]
    ) -> list[Any]:
        """Connects if need be, and returns a value or a ResponseError for each command.

        `count_timeouts` tells how many servers have timed out so far in the same lookup or add.
        A driver that reads from one server after another uses it to wait out only one timeout.
        """

    @abstractmethod
    def close(self, connection: Any) -> None:
        """Closes the connection, and never waits for its server."""

    @abstractmethod
    def close_at_end(self, owner: object, idle: list[Any]) -> None:
        """Arranges for the connections in `idle` to be closed once `owner` is gone."""

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    def stub(self, value: object) -> Callable[[], Any]:
        """Stands in for a method of redis-py that would fetch `value`."""

    @abstractmethod
    async def result(self, returned: Any) -> Any:
        """Unwraps what a method of redis-py has returned, by awaiting it if need be."""


def finish(work: Work[T]) -> T:
    """Runs a coroutine that has nothing left to suspend for."""
    try:
        work.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("a coroutine waited for an event loop")
