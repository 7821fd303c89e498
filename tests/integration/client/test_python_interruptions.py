"""The Python clients when a call is interrupted or cancelled.

`make test-redis-py` runs this file on each of several versions of redis-py.
"""

import asyncio
from concurrent.futures import CancelledError

import pytest

from bloomswap import Answer
from support.proxy import Proxy
from support.python_client import (
    KEYS,
    MEMBERS,
    Asyncio,
    Blocking,
    assert_works,
    filled,
    only_asyncio,
)
from support.python_servers import README, one_for_each_shard
from support.sample import names
from support.wait import PATIENCE, wait_for


def interrupt(kind, network, servers, error, call):
    """`call` is interrupted while it waits. Each server replies once it is awaited again."""
    with kind.interrupter(error) as strike:

        def first_wait(_):
            network.before_wait = network.thaw
            strike()

        network.freeze(servers)
        network.before_wait = first_wait
        with pytest.raises(error):
            call()


class TaskTimeout(Exception):
    pass


def interruptions(kind, *blocking):
    cases = [*((Blocking, error) for error in blocking), (Asyncio, CancelledError)]
    return pytest.mark.parametrize(("kind", "error"), cases, indirect=["kind"])


@interruptions(TaskTimeout, SystemExit)
def test_interrupted_lookup_leaves_no_reply_for_the_next(kind, each, network, error):
    python = filled(kind, each.connect(**README))
    absent, present = one_for_each_shard(names(101, 200)), one_for_each_shard(MEMBERS)

    interrupt(kind, network, each.servers, error, lambda: python.contains_many(absent))

    assert python.contains_many(present) == [Answer.MAYBE] * len(KEYS)


@interruptions(SystemExit)
def test_applications_interrupted_command_leaves_no_reply_for_a_lookup(
    kind, single, network, error
):
    client = single.connect(**README)
    python = filled(kind, client)

    interrupt(kind, network, single.servers, error, lambda: kind.wait(client.get("other")))

    assert_works(python)


@only_asyncio
@pytest.mark.parametrize("every_task", [False, True], ids=["the call", "every task"])
def test_cancelled_lookup_leaves_its_held_reply_to_nobody(kind, single, redis, every_task):
    absent, present = one_for_each_shard(names(101, 200))[0], one_for_each_shard(MEMBERS)[0]

    def lookups_served():
        return redis.info("commandstats")["cmdstat_bitfield_ro"]["calls"]

    async def cancel_and_ask_again(python):
        bystanders = asyncio.all_tasks()
        proxy.hold_replies()
        call = asyncio.create_task(python.contains(absent))
        await asyncio.to_thread(wait_for, lambda: proxy.held_replies, "Redis to reply")
        cancelled = asyncio.all_tasks() - bystanders if every_task else {call}
        for task in cancelled:
            task.cancel()
        await asyncio.wait(cancelled)
        assert call.cancelled()

        served = lookups_served()
        call = asyncio.create_task(python.contains(present))
        await asyncio.to_thread(wait_for, lambda: lookups_served() > served, "the next lookup")
        proxy.restore()
        return [await call, await python.contains(absent), await python.contains(present)]

    with Proxy(single.servers[0].port) as proxy:
        python = filled(
            kind, kind.Redis(host="127.0.0.1", port=proxy.port, socket_timeout=PATIENCE)
        )

        found = kind.wait(cancel_and_ask_again(python.filter))

    assert found == [Answer.MAYBE, Answer.ABSENT, Answer.MAYBE]


@only_asyncio
def test_cancelled_call_still_finds_out_that_a_sentinel_is_silent(kind, watched, network):
    python = kind.Filter(watched.connect(**README), "users")
    network.freeze([watched.servers[1]])

    async def lookups():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(python.filter.contains("nobody"), 0.75)
        await asyncio.sleep(0.25)
        return await asyncio.wait_for(python.filter.contains("nobody"), 0.75)

    assert kind.wait(lookups()) is Answer.ABSENT
    assert network.waits == [0.75, 0.25]


@only_asyncio
def test_tasks_get_their_own_answers_while_others_are_cancelled(kind, each):
    python = filled(kind, each.connect(max_connections=3)).filter
    members = names(51, 150)

    async def lookups():
        calls = [asyncio.create_task(python.contains(member)) for member in members]
        for call in calls[::3]:
            await asyncio.sleep(0)
            call.cancel()
        return await asyncio.gather(*calls, return_exceptions=True)

    for index, (member, found) in enumerate(zip(members, kind.wait(lookups()), strict=True)):
        if index % 3 or not isinstance(found, asyncio.CancelledError):
            assert found is (Answer.MAYBE if member in MEMBERS else Answer.ABSENT)


@only_asyncio
def test_turn_outlives_a_call_that_is_cancelled_while_it_waits(kind, single, network):
    python = filled(kind, single.connect(max_connections=1)).filter
    network.connects = 0

    async def lookups():
        """Cancels the second in line at each step of its wait, up to its turn and past it."""
        for steps in range(30):
            first, second = (asyncio.create_task(python.contains("nobody")) for _ in range(2))
            for _ in range(steps):
                await asyncio.sleep(0)
            waiting = second.cancel()
            assert await first is await python.contains("nobody") is Answer.ABSENT
            assert second.cancelled() is waiting

    kind.wait(lookups())

    assert network.connects == 0


@only_asyncio
def test_call_that_gets_no_turn_in_time_is_unavailable(kind, single, redis_server, network):
    pool = kind.BlockingConnectionPool.from_url(redis_server.url, max_connections=1, timeout=2)
    python = filled(kind, kind.Redis(connection_pool=pool))
    network.freeze(single.servers)

    async def lookup():
        return await python.filter.contains("nobody"), python.last_error

    async def two_lookups():
        return await asyncio.gather(lookup(), lookup())

    (first, why_first), (second, why_second) = kind.wait(two_lookups())

    assert first is second is Answer.UNAVAILABLE
    assert "Timeout" in why_first
    assert "came free" in why_second
    assert network.waits == [2, 3]
    network.thaw()
    assert_works(python)
