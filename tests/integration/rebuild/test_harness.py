"""The tests' own tools notice a worker that is not where a test means it to be."""

import pytest

from faults.trial import ran_down_a_timer
from support.keys import transient_keys
from support.worker import EndedEarlyError


def test_stop_at_another_point_fails(users, worker):
    users.publish(10)
    rebuild = worker.start_rebuild("users", stop_at=["lost_hook", "swap"])

    with pytest.raises(AssertionError, match="froze at swap, not at lost_hook"):
        rebuild.wait_stopped("lost_hook")


def test_trial_is_retried_for_a_lost_lease_only_if_it_made_the_lease_short(users, worker, redis):
    users.publish(10)
    rebuild = worker.frozen_at("upload", "users")
    redis.delete(*transient_keys(redis))
    result = rebuild.finish()

    assert ran_down_a_timer(result, {"lease": "700ms"})
    assert not ran_down_a_timer(result, {"max_pause": "1s"})


def test_trial_is_not_retried_for_another_failure(users, worker):
    users.insert(1, 10)
    users.configure(member="1 / (id - id)")

    with pytest.raises(EndedEarlyError, match="division by zero") as ended:
        worker.frozen_at("swap", "users")

    assert not ran_down_a_timer(ended.value.result, {"lease": "700ms", "max_pause": "1s"})
