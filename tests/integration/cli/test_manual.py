"""The README works as written, and the manual is whole and well linked."""

import json
import os
import re
import subprocess

import pytest

from support.formats import Subject
from support.manual import blocks, broken_links
from support.worker import BUILD, ROOT

PAGES = [page for pattern in ("*.md", "[dlstw]*/**/*.md") for page in sorted(ROOT.glob(pattern))]


@pytest.fixture
def shell(tmp_path, db, redis_server, postgres):
    def run(script):
        env = {k: v for k, v in os.environ.items() if not k.startswith(("PG", "BLOOMSWAP_"))}
        env["PATH"] = f"{BUILD}:{postgres.binaries}:{env['PATH']}"
        env |= {"DATABASE_URL": db.url, "REDIS_URL": redis_server.url}
        done = subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    return run


def test_readme_config_and_code_work_together(
    shell, db, redis_server, tmp_path, monkeypatch, capsys
):
    db.execute("CREATE TABLE users AS SELECT 'carol' AS username")
    _, _, (_, config), (_, commands), (_, code) = blocks("README.md")
    (tmp_path / "bloomswap.yaml").write_text(config)
    monkeypatch.setenv("REDIS_URL", redis_server.url)
    application = {}

    exec(code, application)
    assert capsys.readouterr().out == ""  # with no filter yet, nobody is ruled out

    assert "usernames: rebuilt" in shell(commands)
    exec(code, application)

    assert "no bob" in capsys.readouterr().out
    assert "carol" in application["usernames"]
    assert shell("bloomswap contains usernames alice") == "maybe\talice\n"


def test_quick_start_prints_what_the_page_shows(shell, tmp_path):
    printed, shown = "", 0
    for language, text in blocks("docs/quickstart.md"):
        if language == "yaml":
            (tmp_path / "bloomswap.yaml").write_text(text)
        elif language == "sh":
            printed = shell(text)
        else:
            assert printed.endswith(text)
            shown += 1

    assert shown == 2
    assert re.search(r"^accounts +ok +999 ", printed, re.M)


def test_links_lead_somewhere():
    assert broken_links(page for page in PAGES if "node_modules" not in page.parts) == []


def unmentioned(names, page):
    quoted = re.findall(r"`([^`\n]+)`", (ROOT / "docs" / page).read_text())
    return set(names) - set(re.findall(r"\w+", " ".join(quoted)))


def test_every_setting_is_in_the_manual():
    tables = "".join(path.read_text() for path in ROOT.glob("worker/config/*.c"))
    settings = re.findall(r'^ +\{"([a-z_]+)", [A-Za-z.]', tables, re.M)

    assert {"concurrency", "max_lag", "ca_file", "master", "overlap"} <= set(settings)
    assert unmentioned(settings, "configuration.md") == set()


def fields_of(value):
    if isinstance(value, dict):
        return set(value).union(*map(fields_of, value.values()))
    return set().union(*map(fields_of, value)) if isinstance(value, list) else set()


def test_every_command_and_json_field_is_in_the_manual(db, worker, redis):
    subject = Subject("guava", db, worker, redis)
    subject.insert(1, 100)
    subject.configure(capture="trigger", max_pause="1m", recheck="1ms", funnel="string")
    fields, commands = set(), set()

    def run(*lines):
        for line in lines:
            result = worker.run("--json", "--verbose", *line.split())
            output = (result.stdout + result.stderr).splitlines()
            fields.update(fields_of([json.loads(each) for each in output]))
            commands.add(line.split()[0])

    run("check", "install --print", "install", "run --rebuild users", "run", "run", "verify users")
    run("add users user1", "explain users user1")
    subject.delete(1, 100)
    run("run --dry-run", "run --rebuild users", "status", "uninstall")

    assert {"guards", "guard", "restored", "last_error", "offset", "sql", "probes"} <= fields
    listed = re.findall(r"^  ([a-z]+) ", worker.run("--help").stdout, re.M)
    assert commands < set(listed)
    assert unmentioned([*fields, *listed], "commands.md") == set()
