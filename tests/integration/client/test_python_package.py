"""The Python client as pip installs it, with the newest redis-py and xxhash."""

import os
import shutil
import subprocess
import sys

import pytest

from support.worker import ROOT


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.slow
def test_installed_package_passes_the_clients_tests(tmp_path):
    source = shutil.copytree(ROOT / "lib/python", tmp_path / "source")  # pip builds in place
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", source)
    shutil.rmtree(source)

    run(tmp_path / "venv/bin/python", "-c", "from bloomswap.asyncio import Filter", cwd=tmp_path)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    assert (packages / "bloomswap/py.typed").exists()

    # This Python has pytest and psycopg2, and the path puts the installed packages first.
    tests = [f"tests/integration/client/test_python_{name}.py" for name in ("format", "client")]
    tests += ["tests/clients/test_lookups.py", "-k", "test_python or redis-py"]
    options = ["-m", "not slow", "-o", "pythonpath=.", "--basetemp", tmp_path / "tests"]
    environment = os.environ | {"PYTHONPATH": str(packages)}
    run(sys.executable, "-m", "pytest", *options, *tests, cwd=ROOT, env=environment)
