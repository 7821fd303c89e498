"""/metrics and /healthz, from the daemon and from `status --listen`."""

import select
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from itertools import pairwise

import pytest

from support.metrics import metrics_of
from support.sample import SETTINGS
from support.server import reserve_port
from support.wait import PATIENCE, wait_for


class Port:
    def __init__(self, holder):
        self.number = holder.getsockname()[1]
        self.address = f"127.0.0.1:{self.number}"

    def get(self, path, method="GET"):
        with closing(HTTPConnection("127.0.0.1", self.number, timeout=PATIENCE)) as connection:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def scrape(self, name="users"):
        status, text = self.get("/metrics")
        assert status == 200
        return metrics_of(text, name)


@pytest.fixture
def port():
    with reserve_port() as holder:
        yield Port(holder)


def serve(worker, port, **top):
    worker.configure({"users": SETTINGS}, listen=port.address, **top)
    daemon = worker.start("--daemon")
    wait_for(lambda: "serving" in daemon.stderr, "the port to open")
    return daemon


def watch(worker, port, *names):
    watcher = worker.start("status", "--listen", port.address, *names)
    wait_for(lambda: "serving" in watcher.stderr, "the port to open")
    return watcher


def reload(worker, daemon, filters, **top):
    before = daemon.stderr.count("reloaded")
    worker.configure(filters, **top)
    daemon.send(signal.SIGHUP)
    wait_for(lambda: daemon.stderr.count("reloaded") > before, "the reload")


def stop(daemon):
    daemon.send(signal.SIGTERM)
    assert "exiting now" not in daemon.wait().expect(0).stderr


def test_metrics_follow_rebuilds_by_any_worker(worker, users, port):
    users.publish(10)
    daemon = serve(worker, port)
    wait_for(lambda: port.scrape().get("rows") == 10, "the first rows to show")

    users.insert(11, 100)
    worker.rebuild("users")

    wait_for(lambda: port.scrape().get("rows") == 100, "the rows to show")
    assert port.get("/healthz") == (200, "ok\n")
    assert port.get("/")[0] == 404
    assert port.get("/metrics", "POST")[0] == 405
    stop(daemon)


def test_many_scrapes_share_a_reading(worker, users, port):
    users.publish(10)
    serve(worker, port)

    with ThreadPoolExecutor(8) as pool:
        scrapes = list(pool.map(lambda _: port.scrape(), range(40)))

    times = sorted({scrape.get("read_timestamp_seconds", 0) for scrape in scrapes})
    assert all(later - earlier > 0.9 for earlier, later in pairwise(times))
    assert times[-1] > 0


@pytest.mark.parametrize("start", [serve, watch])
def test_outage_shows_and_passes(worker, users, port, redis_server, start):
    start(worker, port)
    redis_server.stop()

    assert port.scrape()["readable"] == 0
    assert port.get("/healthz")[0] == 200

    redis_server.start()
    wait_for(lambda: port.scrape()["readable"] == 1, "Redis to be readable")


def test_silent_redis_holds_up_neither_scrape_nor_reload(worker, users, port, redis_server):
    users.publish(10)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"redis://127.0.0.1:{silent.getsockname()[1]}"
        daemon = serve(worker, port, redis={"url": url, "timeout": "1h"})

        assert port.scrape()["readable"] == 0

        reload(worker, daemon, {"users": SETTINGS}, listen=port.address)
        wait_for(lambda: port.scrape().get("rows") == 10, "the new Redis to be read")


def test_reload_changes_the_filters_and_moves_or_closes_the_port(worker, users, port):
    daemon = serve(worker, port)

    with reserve_port() as holder:
        other = Port(holder)
        reload(worker, daemon, {"cards": SETTINGS}, listen=other.address)
        assert other.scrape("cards")
        assert not other.scrape("users")
        with pytest.raises(ConnectionRefusedError):
            port.get("/healthz")

        reload(worker, daemon, {"cards": SETTINGS})
        with pytest.raises(ConnectionRefusedError):
            other.get("/healthz")
    stop(daemon)


def test_taken_port_stops_a_start_but_not_a_running_daemon(worker, users, port):
    daemon = serve(worker, port)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        reload(worker, daemon, {"cards": SETTINGS}, listen=Port(taken).address)

        assert f"staying on {port.address}" in daemon.stderr
        assert port.scrape("cards")
        assert "already in use" in worker.run("--daemon").expect(1).stderr
        assert worker.run("run").expect(0).stderr == ""
    stop(daemon)


def test_status_serves_the_named_filters_and_touches_neither_server(worker, users, port, redis):
    users.publish(10)
    due = SETTINGS | {"schedule": "@daily"}
    changes = redis.info("persistence")["rdb_changes_since_last_save"]

    with socket.create_server(("127.0.0.1", 0)) as postgres:
        url = f"postgresql://127.0.0.1:{postgres.getsockname()[1]}/app"
        worker.configure({"users": due, "cards": due, "orders": due}, postgres=url)
        watcher = watch(worker, port, "users", "cards")

        wait_for(lambda: port.scrape("cards").get("missing") == 1, "a reading")
        assert port.scrape()["rows"] == 10
        assert not port.scrape("orders")
        stop(watcher)
        assert select.select([postgres], [], [], 0)[0] == []
    assert redis.info("persistence")["rdb_changes_since_last_save"] == changes


def test_status_refuses_an_address_that_it_cannot_use(worker, users, port):
    watch(worker, port)

    assert "already in use" in worker.run("status", "--listen", port.address).expect(1).stderr
    assert "127.0.0.1:9464" in worker.run("status", "--listen", "9464").expect(2).stderr
    both = worker.run("status", "--prometheus", "--listen", port.address)
    assert "does not go with" in both.expect(2).stderr


def test_liveness_probe_answers_beside_any_number_of_idle_connections(worker, users, port):
    serve(worker, port)

    with ExitStack() as idle:
        for _ in range(100):
            idle.enter_context(socket.create_connection(("127.0.0.1", port.number)))

        with closing(HTTPConnection("127.0.0.1", port.number, timeout=5)) as probe:
            probe.request("GET", "/healthz")
            assert probe.getresponse().status == 200
