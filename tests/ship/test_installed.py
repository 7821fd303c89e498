"""What `make deb` and `make install` deliver works away from the checkout."""

import re
import shlex
import shutil
import sys

import pytest

from support.manual import broken_links, fenced
from support.ship import attempt, does_the_main_job, output
from support.worker import BUILD, ROOT

VERSION = (ROOT / "VERSION").read_text().strip()
PARTS = [
    "bin/bloomswap",
    "include/bloomswap.h",
    "lib/**/libbloomswap.so.0",
    "lib/**/pkgconfig/bloomswap.pc",
    "lib/systemd/system/bloomswap.timer",
    "share/bash-completion/completions/bloomswap",
    "share/zsh/*/_bloomswap",
    "share/man/man1/bloomswap.1*",
    "share/doc/bloomswap/docs/deployment.md",
    "share/doc/bloomswap/config/bloomswap.yaml",
    "share/doc/bloomswap/sql/grants/*.sql",
    "share/doc/bloomswap/config/kubernetes/cronjob/kustomization.yaml",
]


@pytest.fixture(scope="module")
def deb():
    (package,) = BUILD.glob("bloomswap_*.deb")
    return package


def install_from_a_clone(root):
    """Takes the last commit, so a file that was never added to git is missed."""
    clone = root / "clone"
    output(["git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone])
    output(["make", "install", "PREFIX=/opt/bloomswap", f"DESTDIR={root}"], cwd=clone, umask=0o77)
    shutil.rmtree(clone)


@pytest.fixture(scope="module", params=["deb", "clone"])
def prefix(request, tmp_path_factory, deb):
    """The installation's prefix, under a temporary root."""
    root = tmp_path_factory.mktemp(request.param)
    if request.param == "deb":
        output(["dpkg-deb", "--extract", deb, root])
        return root / "usr"
    install_from_a_clone(root)
    return root / "opt/bloomswap"


def library_of(prefix):
    (library,) = prefix.glob("lib/**/libbloomswap.so")
    return library


def test_every_part_is_there_for_every_user(prefix):
    assert [part for part in PARTS if not list(prefix.glob(part))] == []
    assert [path for path in prefix.rglob("*") if path.stat().st_mode & 0o026 != 0o004] == []


def test_the_program_does_the_main_job(prefix, users, worker):
    does_the_main_job([prefix / "bin/bloomswap"], users, worker.directory)


def test_the_manuals_c_example_builds_through_pkg_config(prefix, users, worker, tmp_path):
    libdir = library_of(prefix).parent
    source = fenced("library.md", "c", "int main")
    source, urls = re.subn(r'"redis://[^"]*"', f'"{worker.redis}"', source)
    assert urls == 1
    (tmp_path / "example.c").write_text(source)
    users.publish(10, key="bf:usernames")
    assert worker.contains("users", ["alice"]) == ["absent"]

    root = prefix.parent if prefix.name == "usr" else prefix.parents[1]
    search = {"PKG_CONFIG_LIBDIR": str(libdir / "pkgconfig"), "PKG_CONFIG_SYSROOT_DIR": str(root)}
    flags = shlex.split(output(["pkg-config", "--cflags", "--libs", "bloomswap"], env=search))
    output(["cc", "-Wall", "-Wextra", "-Werror", "example.c", *flags], cwd=tmp_path)
    output([tmp_path / "a.out"], env={"LD_LIBRARY_PATH": str(libdir)})

    assert "[libbloomswap.so.0]" in output(["readelf", "--dynamic", tmp_path / "a.out"])
    assert worker.contains("users", ["alice"]) == ["maybe"]


def test_cmake_finds_the_library(prefix, tmp_path):
    (tmp_path / "app.c").write_text(fenced("library.md", "c", "int main"))
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(app C)\nadd_executable(app app.c)\n"
        + fenced("library.md", "cmake", "find_package")
    )

    output(["cmake", f"-DCMAKE_PREFIX_PATH={prefix}", "."], cwd=tmp_path)
    output(["cmake", "--build", "."], cwd=tmp_path)

    assert "[libbloomswap.so.0]" in output(["readelf", "--dynamic", tmp_path / "app"])


def test_the_installed_manuals_links_lead_somewhere(prefix):
    pages = list((prefix / "share/doc/bloomswap").rglob("*.md"))

    assert prefix / "share/doc/bloomswap/lib/python/README.md" in pages
    assert broken_links(pages) == []


def test_one_target_builds_every_package():
    names = sorted(path.name for path in (BUILD / "packages").iterdir())

    assert sorted(name.rsplit(".", 1)[1] for name in names) == ["deb", "jar", "tgz", "whl"]
    assert [name for name in names if VERSION not in name] == []


def test_pip_builds_the_client_from_a_git_url_or_a_clone_and_leaves_it_clean(tmp_path):
    readme = (ROOT / "lib/python/README.md").read_text()
    url = re.search(r'pip install "(git\+.*)"', readme)[1].replace("REPOSITORY_URL", ROOT.as_uri())
    output(["git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), tmp_path / "clone"])
    output([sys.executable, "-m", "venv", tmp_path / "venv"])
    wheel = [tmp_path / "venv/bin/pip", "wheel", "--no-deps", "--wheel-dir"]

    output([*wheel, tmp_path / "by-url", url])
    output([*wheel, tmp_path / "by-path", tmp_path / "clone/lib/python"])

    assert len(list(tmp_path.glob(f"by-*/bloomswap-{VERSION}-*.whl"))) == 2
    assert output(["git", "status", "--porcelain"], cwd=tmp_path / "clone") == ""


def test_the_version_names_the_commit(prefix):
    line = output([prefix / "bin/bloomswap", "--version"])

    commit = re.fullmatch(rf"bloomswap {VERSION} \((\w{{7,}})\)\n", line)[1]
    assert output(["git", "rev-parse", "HEAD"], cwd=ROOT).startswith(commit)


def test_the_library_exports_its_header_and_no_more(prefix):
    header = (prefix / "include/bloomswap.h").read_text()
    symbols = output(["nm", "--dynamic", "--defined-only", "-j", library_of(prefix)])

    assert set(symbols.split()) == set(re.findall(r"^BLOOMSWAP_API .*?(\w+)\(", header, re.M))
    assert "libpq" not in output(["readelf", "--dynamic", library_of(prefix)])


def test_the_program_is_hardened(prefix):
    elf = output(["readelf", "--wide", "--segments", "-d", "--dyn-syms", prefix / "bin/bloomswap"])

    assert re.search(r"Flags: NOW PIE", elf)
    assert re.search(r"GNU_STACK .* RW ", elf)
    assert all(mark in elf for mark in ["GNU_RELRO", "__stack_chk_fail", "printf_chk"])
    assert not re.search("RPATH|RUNPATH", elf)


def test_the_man_page_has_every_line_of_help(prefix):
    page = attempt(
        ["man", "--warnings", "--manpath", prefix / "share/man", "bloomswap"],
        env={"LC_ALL": "C", "MANWIDTH": "80"},
    ).expect(0)
    text = " ".join(page.stdout.split())
    overview = output([prefix / "bin/bloomswap", "--help"])
    commands = re.findall(r"^  ([a-z]+) ", overview, re.M)

    assert page.stderr == ""
    assert {"run", "check", "contains"} <= set(commands)
    for command in commands:
        usage = output([prefix / "bin/bloomswap", command, "--help"])
        for line in [usage.split("\n\n")[1], *re.findall(r"^ +-.*", usage, re.M)]:
            assert " ".join(line.split()) in text


def test_the_deb_depends_on_every_library_that_it_loads(deb, tmp_path):
    output(["dpkg-deb", "--extract", deb, tmp_path])
    depends = output(["dpkg-deb", "--field", deb, "Depends"])
    declared = {entry.split()[0] for entry in depends.split(",")}
    elf = output(["readelf", "--dynamic", tmp_path / "usr/bin/bloomswap"])
    needed = re.findall(r"Shared library: \[(.*)\]", elf)
    files = output(["dpkg-query", "--listfiles", *declared])

    assert "libpq.so.5" in needed
    assert [name for name in needed if f"/{name}\n" not in files] == []
    assert {"ca-certificates", "tzdata"} <= declared
