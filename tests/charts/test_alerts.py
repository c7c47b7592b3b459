"""The PrometheusRule, under promtool's own tests of rules."""

import subprocess
from datetime import datetime, timedelta

import pytest
import yaml
from rendered import only

from harness import ROOT, need

HOUR = 3600
CRON_JOB = '{namespace="demo",cronjob="hook-webhook-init"}'
POD = 'kube_pod_init_container_status_ready{namespace="demo",container="webhook-init",pod="hook-1"}'
PENDING = 'kube_pod_status_phase{namespace="demo",pod="hook-1",phase="Pending"}'
REPAIR = CRON_JOB.replace("init", "init-repair")
HEALTHY = {
    f"kube_cronjob_spec_suspend{REPAIR}": 0,
    f"kube_cronjob_next_schedule_time{REPAIR}": 24 * HOUR,
    f"kube_cronjob_status_last_schedule_time{REPAIR}": 10,
    f"kube_cronjob_status_last_successful_time{REPAIR}": 20,
    f"kube_cronjob_spec_suspend{CRON_JOB}": 0,
    f"kube_cronjob_next_schedule_time{CRON_JOB}": 24 * HOUR,
    f"kube_cronjob_status_last_schedule_time{CRON_JOB}": 10,
    f"kube_cronjob_status_last_successful_time{CRON_JOB}": 20,
    POD: 1,
}


def ending_in(days):
    """promtool's clock starts in 1970."""
    end = f"{datetime(1970, 1, 1) + timedelta(days=days):%FT%TZ}"
    labels = f'namespace="demo",secret="hook-tls",annotation_webhook_init_not_after="{end}"'
    return {f"kube_secret_annotations{{{labels}}}": 1}


# What differs from HEALTHY, and the one alert that fires after eight hours.
CASES = [
    (ending_in(40), None),
    ({f"kube_cronjob_status_last_successful_time{CRON_JOB}": 5}, "RefreshFailing"),
    ({f"kube_cronjob_status_last_successful_time{CRON_JOB}": None}, "RefreshFailing"),
    ({key: None for key in HEALTHY if "_status_last_" in key}, None),
    ({f"kube_cronjob_spec_suspend{CRON_JOB}": 1}, "RefreshNotRunning"),
    ({f"kube_cronjob_next_schedule_time{CRON_JOB}": -24 * HOUR}, "RefreshNotRunning"),
    ({key: None for key in HEALTHY if CRON_JOB in key}, "RefreshNotRunning"),
    ({f"kube_cronjob_status_last_successful_time{REPAIR}": 5}, "RepairFailing"),
    ({f"kube_cronjob_status_last_successful_time{REPAIR}": None}, "RepairFailing"),
    ({f"kube_cronjob_spec_suspend{REPAIR}": 1}, "RepairFailing"),
    ({f"kube_cronjob_next_schedule_time{REPAIR}": 7 * HOUR}, "RepairFailing"),
    ({key: None for key in HEALTHY if REPAIR in key}, "RepairFailing"),
    ({POD: 0, PENDING: 1}, "ContainerStuck"),
    # It was evicted before its initContainer had finished.
    ({POD: 0, PENDING: 0}, None),
    ({POD.replace("hook-1", "other-1"): 0, PENDING.replace("hook-1", "other-1"): 1}, None),
    (ending_in(20), "CertificateExpiring"),
    (ending_in(-3), "CertificateExpiring"),
]


@pytest.fixture
def rules(render):
    return only(render({"prometheusRule": {"enabled": True}}), "PrometheusRule")["spec"]


def test_each_alert_fires_for_its_cause_alone(rules, tmp_path):
    def case(change, alert):
        series = {name: value for name, value in (HEALTHY | change).items() if value is not None}
        firing = [{"labels": f'{{alertname="WebhookInit{alert}"}}', "value": 1}] if alert else []
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "5m",
            "input_series": [{"series": name, "values": f"{value}+0x100"} for name, value in series.items()],
            "promql_expr_test": [{"expr": query, "eval_time": "8h", "exp_samples": firing}],
        }

    tests = {
        "rule_files": ["rules.yaml"],
        "evaluation_interval": "20m",
        "tests": [case(*each) for each in CASES],
    }
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump(tests))
    for command in ("check rules rules.yaml", "test rules tests.yaml"):
        done = subprocess.run(
            [need.program("promtool"), *command.split()], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_links_to_its_section_of_the_runbook(rules):
    links = [rule["annotations"]["runbook_url"] for rule in rules["groups"][0]["rules"] if "alert" in rule]
    assert len(set(links)) == 5
    for page, section in (link.split("#") for link in links):
        assert f"## {section.replace('-', ' ')}\n" in (ROOT / page).read_text().lower()
