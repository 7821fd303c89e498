"""The Spring, Express and Go recipes of docs/recipes.md, each as a running web application."""

import signal
import subprocess
from contextlib import closing, suppress
from http.client import HTTPConnection
from urllib.parse import quote

import pytest

from support import recipes
from support.clients import BUILT, QUICK_JAVA, environment
from support.conformance import run
from support.manual import fenced
from support.server import reserve_port, tethered
from support.wait import PATIENCE, wait_for
from support.worker import ROOT

SOURCES = ROOT / "tests/clients"


def spring(directory, db):
    head = (SOURCES / "java/spring/recipe.java.in").read_text()
    (directory / "Accounts.java").write_text(head + fenced("recipes.md", "java", "class Accounts"))
    path = f"classes:{BUILT}/java/spring/*"
    sources = ["Accounts.java", SOURCES / "java/spring/Application.java"]
    run(
        "javac",
        "-Xlint:all,-path",
        "-Werror",
        "-d",
        "classes",
        "-cp",
        path,
        *sources,
        cwd=directory,
    )
    return [
        *("java", *QUICK_JAVA, "-cp", path, "recipe.Application"),
        *("--server.address=127.0.0.1", "--server.port=${PORT}"),
        f"--spring.datasource.url=jdbc:postgresql://127.0.0.1:{db.server.port}/{db.name}",
        "--spring.datasource.username=postgres",
        "--spring.data.redis.url=${REDIS_URL}",
    ]


def express(directory, _):
    (directory / "node_modules").symlink_to(BUILT / "node/node_modules")
    (directory / "app.mjs").write_text(fenced("recipes.md", "js", "express()"))
    return ["node", "app.mjs"]


def go(directory, _):
    head = (SOURCES / "go/recipe/main.go").read_text()
    (directory / "main.go").write_text(head + fenced("recipes.md", "go", "type server"))
    run("go", "build", "-o", directory / "app", directory / "main.go", cwd=SOURCES / "go")
    return ["./app"]


@pytest.fixture(params=[spring, express, go])
def ask(request, tmp_path, db, redis_server):
    """Starts the application while Redis is down. The function gives a request's status."""
    db.execute("CREATE TABLE users AS SELECT unnest(ARRAY['alice', 'deleted']) AS username")
    command = tethered(request.param(tmp_path, db), signal.SIGKILL)
    redis_server.stop()

    with reserve_port() as holder:
        port = holder.getsockname()[1]
        env = environment() | {"DATABASE_URL": db.url, "REDIS_URL": redis_server.url}

        def ask(method, name):
            with closing(HTTPConnection("127.0.0.1", port, PATIENCE)) as http:
                http.request(method, f"/users/{quote(name)}")
                return http.getresponse().status

        def started():
            assert process.poll() is None
            with suppress(ConnectionError):
                return ask("GET", "alice")

        with subprocess.Popen(command, cwd=tmp_path, env=env | {"PORT": str(port)}) as process:
            try:
                wait_for(started, "the application to start", 3 * PATIENCE)
                yield ask
            finally:
                process.kill()


def test_application_never_answers_404_for_a_user(ask, db, worker, redis_server):
    def register(name):
        """A loaded machine can make an add time out. The row must then be gone, to try again."""
        wait_for(lambda: ask("POST", name) == 201, "a registration")

    # While Redis is down, the database answers and no row is committed without its member.
    assert [ask("GET", "alice"), ask("GET", "nobody"), ask("POST", "bob")] == [200, 404, 500]
    assert db.value("SELECT count(*) FROM users WHERE username = 'bob'") == 0

    redis_server.start()
    recipes.configure(worker, "users")
    worker.run("run").expect(0)
    register("bob")
    db.execute("DELETE FROM users WHERE username = 'deleted'")
    rebuild = worker.frozen_at("upload", "users")
    register("İpek")
    rebuild.finish().expect(0)
    assert [ask("GET", name) for name in ("alice", "bob", "İpek")] == [200] * 3
    assert db.value("SELECT count(*) FROM users") == 3

    # Any query would now fail, so a 404 is the filter's own answer.
    db.execute("ALTER TABLE users RENAME TO hidden")
    wait_for(lambda: [ask("GET", "nobody"), ask("GET", "deleted")] == [404] * 2, "the filter")
    assert ask("GET", "alice") == 500
    db.execute("ALTER TABLE hidden RENAME TO users")

    redis_server.client.flushall()
    register("carol")
    assert [ask("GET", name) for name in ("alice", "carol", "nobody")] == [200, 200, 404]
