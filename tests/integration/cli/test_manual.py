"""The README and the walk-through work as written, and the manual's links lead somewhere."""

import os
import re
import subprocess

import pytest

from support.manual import blocks
from support.worker import BUILD, ROOT

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "lib/python/README.md", *sorted(ROOT.glob("docs/*.md"))]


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


def test_readme_commands_work(shell, db, tmp_path):
    db.execute("CREATE TABLE users AS SELECT 'Alice' AS username")
    (_, make), (_, config), (_, commands) = blocks("README.md")
    (tmp_path / "bloomswap.yaml").write_text(config)

    assert "maybe\talice\n" in shell(commands)

    # A test cannot run `make test`, but CI runs each of these; test-ship runs `make deb`.
    in_ci = set((ROOT / ".ci/run").read_text().replace(";", " ").split())
    assert {line.split()[1] for line in make.splitlines()} - in_ci == {"deb"}


def test_walkthrough_prints_what_it_shows(shell):
    shown = 0
    for language, text in blocks("docs/walkthrough.md"):
        if language == "sh":
            printed = iter(shell(text).splitlines())
            continue
        for line in text.splitlines():
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert any(re.fullmatch(pattern, actual) for actual in printed), line
            shown += 1
    assert shown > 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_every_documented_error_is_in_the_program():
    program = (BUILD / "bloomswap").read_bytes()
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs/errors.md").read_text(), re.M)
    parts = [part.strip() for row in rows if row != "Message" for part in row.split("…")]

    assert len(parts) > 50
    assert [part for part in parts if part.encode() not in program] == []
