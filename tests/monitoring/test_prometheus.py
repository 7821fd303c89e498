"""The metrics and the alert rules, as Prometheus's own tool sees them."""

import re
import subprocess

from support.sample import SETTINGS
from support.worker import ROOT

RULES = ROOT / "config/prometheus-rules.yaml"


def assert_promtool_accepts(*args, stdin=""):
    result = subprocess.run(
        ["promtool", *args], input=stdin, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_rules_are_valid_and_fire_when_they_should():
    assert_promtool_accepts("check", "rules", RULES)
    assert_promtool_accepts("test", "rules", ROOT / "tests/monitoring/alerts.yaml")


def test_metrics_pass_the_linter_and_are_those_of_the_rules_and_the_manual(worker, users):
    users.insert(1, 10)
    worker.configure({'a"} 1 \\ 用户': SETTINGS | {"schedule": "@daily"}})
    worker.tick()

    text = worker.run("status", "--prometheus").expect(0).stdout

    assert_promtool_accepts("check", "metrics", stdin=text)
    served = set(re.findall(r"^bloomswap_filter_(\w+)", text, re.MULTILINE))
    assert set(re.findall(r"bloomswap_filter_(\w+)", RULES.read_text())) <= served
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"^\| `([a-z_]+)` \|", manual, re.MULTILINE)) == served
