import pytest

from support.follower import Followed


@pytest.fixture
def followed(db, worker, redis):
    followed = Followed(db, worker, redis)
    followed.insert(1, 100)
    return followed
