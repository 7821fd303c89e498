"""The files in config/ load, and the commands in them work."""

import os
import re
import shlex
import signal

import pytest
import yaml

from support.sample import SETTINGS
from support.server import reserve_port
from support.ship import attempt, http_get, output
from support.wait import wait_for
from support.worker import BUILD, ROOT, Process

CONFIG = ROOT / "config"
SERVICES = ["bloomswap.service", "bloomswap-daemon.service"]
SYSTEM_CONFIG = "/etc/bloomswap/bloomswap.yaml"


def manifest(name):
    return yaml.safe_load((CONFIG / "kubernetes" / f"{name}.yaml").read_text())


def unit(name):
    """With the path of the program, which systemd looks for only where it is installed."""
    text = (CONFIG / "systemd" / name).read_text()
    return re.sub(r"^(Exec\w+)=bloomswap ", rf"\1={BUILD}/bloomswap ", text, flags=re.M)


def setting(service, name):
    return re.findall(rf"^{name}=(.*)", unit(service), re.M)


def example_configs():
    page = (ROOT / "packaging/bloomswap.1.in").read_text()
    return {
        "bloomswap.yaml": (CONFIG / "bloomswap.yaml").read_text(),
        "ConfigMap": manifest("configmap")["data"]["bloomswap.yaml"],
        "man page": page.split(".EX\n")[1].split(".EE")[0],
    }


@pytest.mark.parametrize("name", example_configs())
def test_an_example_config_loads_with_the_example_secret(name, tmp_path):
    (tmp_path / "bloomswap.yaml").write_text(example_configs()[name])
    secrets = manifest("secret")["stringData"]
    command = [BUILD / "bloomswap", "--json", "check", "--offline"]

    result = attempt(command, env=secrets, cwd=tmp_path).expect(0)

    assert result.reports["usernames"]["ok"]
    assert result.stderr == ""


def test_the_deployment_probes_the_port_that_the_config_listens_on():
    pod = manifest("deployment")["spec"]["template"]
    ((port,),) = [container["ports"] for container in pod["spec"]["containers"]]

    assert yaml.safe_load(example_configs()["ConfigMap"])["listen"] == f":{port['containerPort']}"
    assert pod["metadata"]["annotations"]["prometheus.io/port"] == str(port["containerPort"])


def test_the_crontab_line_rebuilds_in_silence(users, worker):
    users.configure(schedule="@daily")
    users.insert(1, 10)
    line = (CONFIG / "crontab").read_text().splitlines()[-1].removeprefix("* * * * * ")
    command = line.replace(SYSTEM_CONFIG, str(worker.config))

    result = attempt(["env", "-i", f"PATH={BUILD}", "/bin/sh", "-c", command]).expect(0)

    assert result.stdout + result.stderr == ""
    assert worker.contains("users", ["user1", "user11"]) == ["maybe", "absent"]


def test_systemd_accepts_the_units_and_rates_them_safe(tmp_path):
    paths = [tmp_path / path.name for path in (CONFIG / "systemd").iterdir()]
    for path in paths:
        path.write_text(unit(path.name))

    verdict = attempt(["systemd-analyze", "verify", "--man=no", *paths]).expect(0)

    assert "bloomswap" not in verdict.stderr  # an unknown key is only a warning
    for name in SERVICES:
        output(["systemd-analyze", "security", "--offline=yes", "--threshold=15", tmp_path / name])


def test_both_services_have_the_same_sandbox():
    one_shot, daemon = (re.search(r"^DynamicUser=(.+\n)+", unit(s), re.M)[0] for s in SERVICES)

    assert one_shot == daemon


def system_calls(groups):
    calls = set()
    listing = output(["systemd-analyze", "syscall-filter", *groups])
    for name in re.findall(r"^ +([@\w-]+)$", listing, re.M):
        calls |= system_calls([name]) if name.startswith("@") else {name}
    return calls


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_makes_only_system_calls_that_its_sandbox_allows(service, users, worker):
    settings = SETTINGS | {"schedule": "@daily", "timezone": "Asia/Shanghai", "jobs": 2}
    users.insert(1, 10_000)
    (start,) = setting(service, "ExecStart")
    allowed, denied = setting(service, "SystemCallFilter")
    trace = worker.directory / "trace"
    # With -D the program keeps its pid, so signals reach it and not strace.
    command = ["strace", "-D", "-f", "-o", str(trace)]
    command += shlex.split(start.replace(SYSTEM_CONFIG, str(worker.config)))

    with reserve_port() as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        worker.configure({"users": settings}, listen=address)
        run = Process(command, {"PATH": os.defpath}, b"", worker.directory / "service")
        wait_for(lambda: not run.running or "rebuilt" in run.stdout, "the rebuild")
        if "--daemon" in command:
            assert b"bloomswap_" in http_get(address, "/metrics")
            run.send(signal.SIGHUP)
            run.send(signal.SIGTERM)
        assert "rebuilt" in run.wait().expect(0).stdout
    wait_for(lambda: "exit_group" in trace.read_text(), "the end of the trace")

    made = set(re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.M))
    assert "connect" in made
    assert made - (system_calls(allowed.split()) - system_calls(denied[1:].split())) == set()
