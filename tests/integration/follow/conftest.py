"""What the tests of `follow` start from."""

import pytest
from redis import Redis

from support.follower import Followed
from support.postgres import Database
from support.worker import Worker


@pytest.fixture
def followed(db: Database, worker: Worker, redis: Redis) -> Followed:
    followed = Followed(db, worker, redis)
    followed.insert(1, 100)
    return followed
