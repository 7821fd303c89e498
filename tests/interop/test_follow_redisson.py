"""`follow` as a running Redisson application sees it."""

from support.follower import Followed
from support.wait import wait_for


def test_deletes_and_imports_reach_the_application_without_a_rebuild(
    java, db, worker, redis_server
):
    application = java.redisson(
        redis_server.port, "members", "Long", capacity=1_000, error_rate=1e-6
    )
    followed = Followed(db, worker, redis_server.client)
    followed.insert(1, 100)
    application.add(*range(1, 101))
    daemon = followed.start("redisson", capacity="auto", error_rate="auto")

    followed.delete(1, 50)
    followed.insert(101, 150)

    expected = [member > 50 for member in range(1, 151)]
    wait_for(lambda: application.contains(range(1, 151)) == expected, "the changes to show")
    assert daemon.outcomes("members") == ["rebuilt"]
