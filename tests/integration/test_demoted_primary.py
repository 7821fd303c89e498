"""A primary that is demoted keeps its connections and answers reads, from data that grows stale."""

import signal
import subprocess
from contextlib import contextmanager

import pytest

from support.endpoint import Endpoint
from support.formats import BUILT_IN, Subject
from support.native import Answer, Client, Status
from support.server import tethered
from support.worker import BUILD


@pytest.fixture
def endpoint(worker):
    with Endpoint() as endpoint:
        worker.redis = {"url": endpoint.url, "retry": "0s"}
        yield endpoint


@contextmanager
def co_process(worker):
    """Yields a function that asks one running `bloomswap contains` about a member."""
    command = [str(BUILD / "bloomswap"), "--config", str(worker.config), "contains", "users", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(tethered(command, signal.SIGKILL), **pipes) as process:

        def ask(member):
            print(member, file=process.stdin, flush=True)
            return process.stdout.readline().split("\t")[0]

        yield ask


def check_contains_follows_the_endpoint(endpoint, subject, worker):
    subject.publish(100)
    late, nobody = subject.members(101, 102)
    with co_process(worker) as ask:
        assert ask(late) == "absent"

        endpoint.move()
        worker.add("users", [late])

        assert [ask(late), ask(nobody)] == ["maybe", "absent"]

    endpoint.move_back()
    result = worker.run("contains", "users", late).expect(1)
    assert result.stdout == f"unavailable\t{late}\n"
    assert "not at a replica" in result.stderr


@pytest.mark.parametrize("format_name", BUILT_IN)
def test_contains_follows_the_endpoint(endpoint, db, worker, format_name):
    subject = Subject(format_name, db, worker, endpoint.old.client)

    check_contains_follows_the_endpoint(endpoint, subject, worker)


def test_handle_that_only_reads_follows_the_endpoint(endpoint, users, worker):
    users.publish(100)
    with Client(endpoint.url, "users") as client:
        assert client.contains("late") == Answer.ABSENT

        endpoint.move()
        worker.add("users", ["late"])

        assert client.contains_many(["late", "nobody"]) == [Answer.MAYBE, Answer.ABSENT]


def test_replica_neither_answers_nor_takes_an_add(endpoint, users):
    users.publish(100)
    endpoint.move()
    endpoint.old.client.config_set("replica-read-only", "no")

    with Client(endpoint.old.url, "users") as client:
        assert client.contains("nobody") == Answer.UNAVAILABLE
        assert "not at a replica" in client.error
        assert client.add("late") == Status.ERROR
