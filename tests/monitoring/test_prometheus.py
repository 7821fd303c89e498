"""The metrics, the alert rules and the dashboard, as Prometheus's own tool sees them."""

import json
import re
import subprocess

from support.sample import SETTINGS
from support.worker import ROOT

RULES = ROOT / "config/prometheus-rules.yaml"
DASHBOARD = ROOT / "config/grafana-dashboard.json"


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


def test_each_query_of_the_dashboard_finds_what_the_program_serves(worker, users, tmp_path):
    users.publish(10)
    text = worker.run("status", "--prometheus").expect(0).stdout
    samples = re.findall(r"^(bloomswap_.*) (\S+)$", text, re.MULTILINE)
    dashboard = json.loads(DASHBOARD.read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    _, variable = dashboard["templating"]["list"]
    queries += re.fullmatch(r"label_values\((.*), filter\)", variable["query"]).groups()
    named = set(re.findall(r"bloomswap_\w+", " ".join(queries)))

    assert named <= {series.partition("{")[0] for series, _ in samples}
    assert {"bloomswap_filter_dropped_members", "bloomswap_filter_gained_members"} <= named
    case = {
        "interval": "1m",
        "input_series": [
            {"series": series, "values": f"{value} {value}"} for series, value in samples
        ],
        "promql_expr_test": [
            {
                "expr": f"count({query.replace('$filter', variable['allValue'])})",
                "eval_time": "1m",
                "exp_samples": [{"labels": "{}", "value": 1}],
            }
            for query in queries
        ],
    }
    (tmp_path / "queries.yaml").write_text(json.dumps({"tests": [case]}))
    assert_promtool_accepts("test", "rules", tmp_path / "queries.yaml")
