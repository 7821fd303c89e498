"""Each package, installed outside the checkout as its README says, runs that README's example."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from support.clients import BUILT
from support.conformance import run
from support.manual import blocks
from support.worker import ROOT

VERSION = (ROOT / "VERSION").read_text().strip()

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>example</artifactId><version>1</version>
  <dependencies>
    {}
    <dependency>
      <groupId>io.lettuce</groupId><artifactId>lettuce-core</artifactId>
      <version>7.9.0.RELEASE</version>
    </dependency>
  </dependencies>
</project>"""

TYPED = """import { AddError, type Answer, Filter, uuid } from "bloomswap";
import { Redis } from "ioredis";

const users = new Filter(new Redis(), "bf:users", { timeout: 250 });
export const answer: Promise<Answer> = users.contains(uuid(""));
export const error: Error = new AddError();
// @ts-expect-error
users.add(true);
// @ts-expect-error
new Filter("redis://", "bf:users");
"""


class Package:
    """A copy of one client's folder, in the place of a clone, and an empty application."""

    def __init__(self, directory, language):
        self.clone, self.application = directory / "clone", directory / "application"
        built = shutil.ignore_patterns("node_modules", "dist", "target", "*.tgz")
        shutil.copytree(ROOT / "lib" / language, self.clone / "lib" / language, ignore=built)
        self.application.mkdir()
        self.readme = dict(blocks(f"lib/{language}/README.md"))

    def write(self, name, text):
        (self.application / name).write_text(text)

    def install(self, cwd):
        run(
            "bash", "-ec", self.readme["sh"].replace("/path/to/bloomswap", str(self.clone)), cwd=cwd
        )

    def run(self, *command, **variables):
        return run(*command, cwd=self.application, **variables)


@pytest.fixture
def check_example(users, worker, redis_server):
    def check(package, *command):
        users.configure(key="bf:users")
        redis_server.client.flushall()
        assert package.run(*command, REDIS_URL=redis_server.url) == ""  # nobody is ruled out yet

        worker.rebuild("users")

        assert "There is no bob" in package.run(*command, REDIS_URL=redis_server.url)
        assert worker.contains("users", ["alice"]) == ["maybe"]

    users.insert(1, 10)
    return check


def test_jar(tmp_path, check_example):
    java = Package(tmp_path, "java")
    java.write("pom.xml", POM.format(java.readme["xml"]))
    java.write("Example.java", java.readme["java"])

    java.install(cwd=java.clone)
    shutil.rmtree(java.clone)
    java.run(
        "mvn",
        "--batch-mode",
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
    )

    check_example(java, "java", "-cp", "target/dependency/*", "Example.java")


def test_go_module(tmp_path, check_example):
    go = Package(tmp_path, "go")
    go.write("main.go", go.readme["go"])
    go.run("go", "mod", "init", "example")

    go.install(cwd=go.application)
    go.run("go", "build", "-buildvcs=false")

    check_example(go, "./example")


def test_npm_package(tmp_path, check_example):
    node = Package(tmp_path, "node")
    ours = json.loads((ROOT / "tests/clients/node/package.json").read_text())["dependencies"]
    needed = {name: ours[name] for name in ("ioredis", "@types/node")}
    node.write("package.json", json.dumps({"dependencies": needed}))
    example = node.readme["js"]
    required = re.sub(r'import (.*) from (".*");', r"const \1 = require(\2);", example)
    node.write("example.mjs", example)
    node.write("example.cjs", f"(async () => {{\n{required}}})();")
    node.write("typed.mts", TYPED)
    node.write("typed.cts", TYPED)

    node.install(cwd=node.application)
    shutil.rmtree(node.clone)

    check_example(node, "node", "example.mjs")
    check_example(node, "node", "example.cjs")
    options = ["--noEmit", "--strict", "--module", "node16", "--types", "node"]
    node.run(BUILT / "node/node_modules/.bin/tsc", *options, "typed.mts", "typed.cts")


def test_each_package_has_the_projects_version():
    lock = json.loads((ROOT / "lib/node/package-lock.json").read_text())
    found = {
        ElementTree.parse(ROOT / "lib/java/pom.xml").findtext("{*}version"),
        json.loads((ROOT / "lib/node/package.json").read_text())["version"],
        lock["version"],
        re.search(r"bloomswap@v(\S+)", (ROOT / "lib/go/README.md").read_text())[1],
    }

    assert found == {VERSION}


@pytest.mark.parametrize(
    "copy", ["go/add.lua", "java/src/main/resources/bloomswap/add.lua", "node/src/script.ts"]
)
def test_add_script_is_the_one_in_libbloomswap(copy):
    text = (ROOT / "lib" / copy).read_text()

    script = text.split("`")[1] if copy.endswith(".ts") else text
    assert script == (ROOT / "lib/native/add.lua").read_text()


@pytest.mark.parametrize("folder", ["lib/node", "tests/clients/node"])
def test_lock_file_names_no_registry(folder):
    packages = json.loads((ROOT / folder / "package-lock.json").read_text())["packages"]

    assert [name for name, package in packages.items() if "resolved" in package] == []
