"""The files in config/ load, and the commands in them work."""

import os
import re
import shlex
import signal

import pytest

from support.certificates import Authority
from support.keys import set_state
from support.manual import fenced
from support.sample import SETTINGS
from support.server import reserve_port
from support.ship import attempt, http_get, output, postgres_with_tls, reader_url
from support.wait import wait_for
from support.worker import BUILD, ROOT, Process

CONFIG = ROOT / "config"
SERVICES = ["bloomswap.service", "bloomswap-daemon.service"]
SYSTEM_CONFIG = "/etc/bloomswap/bloomswap.yaml"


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
        "man page": page.split(".EX\n")[1].split(".EE")[0],
    }


@pytest.mark.parametrize("name", example_configs())
def test_an_example_config_loads_with_the_two_variables(name, tmp_path):
    (tmp_path / "bloomswap.yaml").write_text(example_configs()[name])
    secrets = {"DATABASE_URL": "postgresql://127.0.0.1:1/app", "REDIS_URL": "redis://127.0.0.1:1"}
    command = [BUILD / "bloomswap", "--json", "check", "--offline"]

    result = attempt(command, env=secrets, cwd=tmp_path).expect(0)

    assert result.reports["usernames"]["ok"]
    assert result.stderr == ""


def test_the_crontab_line_rebuilds_in_silence(users, worker, redis):
    users.configure(schedule="@daily")
    users.insert(1, 10)
    line = (CONFIG / "crontab").read_text().splitlines()[-1].removeprefix("* * * * * ")
    command = line.replace(SYSTEM_CONFIG, str(worker.config))
    cron = ["env", "-i", f"PATH={BUILD}", "/bin/sh", "-c", command]
    # To cron, the very first build looks the same as the repair of a flush.
    assert "unless it is new, Redis had lost it" in attempt(cron).expect(0).stderr
    users.delete(10, 10)
    set_state(redis, started_ms=1, finished_ms=1)

    result = attempt(cron).expect(0)

    assert result.stdout + result.stderr == ""
    assert worker.contains("users", ["user1", "user10"]) == ["maybe", "absent"]


def test_the_program_and_the_manifests_have_the_releases_version():
    version = (CONFIG.parent / "VERSION").read_text().strip()

    assert version in attempt([BUILD / "bloomswap", "--version"]).expect(0).stdout
    assert version in (CONFIG / "kubernetes/base/kustomization.yaml").read_text()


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


@pytest.mark.parametrize(
    ("bad", "status"), [({"error_rate": "many"}, 2), ({"key": "${NO_SUCH_VARIABLE}"}, 0)]
)
def test_a_reload_with_a_bad_config_leaves_the_daemon_at_work(bad, status, users, worker, redis):
    users.insert(1, 10)
    users.configure(schedule="every 1s")
    daemon = worker.start("--json", "run", "--daemon")
    daemon.wait_for_outcome("users", "rebuilt")
    users.configure(**bad)
    script = "\n".join(setting("bloomswap-daemon.service", "ExecReload"))
    script = script.replace(SYSTEM_CONFIG, str(worker.config))

    reload = attempt(["sh", "-ec", script], env={"MAINPID": str(daemon.pid)}).expect(status)

    assert re.search("error_rate|NO_SUCH_VARIABLE", reload.stderr)
    if status == 0:
        wait_for(lambda: "keeping the old config" in daemon.stderr, "the complaint")
    daemon.wait_for_outcome("users", "rebuilt", daemon.outcomes("users").count("rebuilt") + 1)
    assert redis.exists("users")


def test_the_manuals_client_key_works_with_the_mode_of_a_credential(worker):
    drop_in = fenced("deployment.md", "ini", "LoadCredential=")
    (name,) = re.findall(r"^LoadCredential=(.*?):", drop_in, re.M)
    assert all(f"#{drop_in.splitlines()[-1]}\n" in unit(service) for service in SERVICES)
    authority = Authority(worker.directory / "authority")
    identity = authority.issue("reader")
    key = identity.key.rename(worker.directory / name)
    worker.postgres = fenced("deployment.md", "yaml", "CREDENTIALS_DIRECTORY").split()[1]
    worker.configure({"users": {"query": "SELECT 'alice'::text"}})

    with postgres_with_tls(authority, "cert") as server:
        tls = f"sslmode=verify-full&sslrootcert={authority.certificate}"
        env = {
            "DATABASE_URL": f"{reader_url(server)}?{tls}&sslcert={identity.certificate}",
            "CREDENTIALS_DIRECTORY": str(worker.directory),
        }
        key.chmod(0o644)
        assert "world access" in worker.rebuild("users", env=env, status=1)["error"]
        # systemd leaves the copy to root and adds an ACL, or else gives it to the service's user.
        key.chmod(0o400 if os.geteuid() else 0o440)
        assert worker.rebuild("users", env=env)["outcome"] == "rebuilt"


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
