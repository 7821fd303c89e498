"""In this folder, the shared Redis is Kvrocks."""

from collections.abc import Iterator

import pytest

from support.kvrocks import Kvrocks


@pytest.fixture(scope="module")
def shared_redis_server() -> Iterator[Kvrocks]:
    with Kvrocks() as server:
        yield server
