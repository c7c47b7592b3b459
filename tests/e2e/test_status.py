"""`status`: what it shows, when it exits 3, and the misconfigurations that it warns of."""

import re
from datetime import timedelta

import pytest
import yaml
from hook_release import SECRET, SECRET_RULE
from relay import Relay
from server_clock import shifted

from harness import certs, objects
from harness.api import MUTATING, VALIDATING


def stamp(moment):
    return f"{moment:%FT%TZ}"


def test_the_json_of_a_healthy_installation(live, sandbox, proxy):
    reader = live.account_with([objects.rule("", "secrets", "get", [SECRET])], "get")
    [leaf], [ca] = certs.parse(live.files.cert), certs.parse(live.bundles[0])

    report = live.status(account=reader)

    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", report.pop("time"))
    assert set(report["certificate"].pop("names")) == certs.names(live.files.cert)
    assert {policy["state"] for policy in report.pop("policies")} == {"unknown"}
    assert report == {
        "ok": True,
        "store": f"Secret {sandbox.namespace}/{SECRET}",
        "certificate": {
            "keyType": "ecdsa-p256",
            "fingerprint": certs.fingerprints(live.files.cert)[0],
            "notBefore": stamp(leaf.not_valid_before),
            "notAfter": stamp(leaf.not_valid_after),
            "renewAt": stamp(leaf.not_valid_after - timedelta(days=3650) / 3),
        },
        "staged": None,
        "revoking": False,
        "authorities": [
            {
                "subject": ca.subject.rfc4514_string(),
                "fingerprint": certs.fingerprints(live.bundles[0])[0],
                "notAfter": stamp(ca.not_valid_after),
                "role": "current",
            }
        ],
        "targets": [
            {
                "kind": VALIDATING,
                "name": live.first,
                "entry": f"hook.{sandbox.group}",
                "state": "trusted",
                "trusted": True,
                "authorities": certs.fingerprints(live.bundles[0]),
            }
        ],
        "probes": [],
        "problems": [],
        "warnings": [],
        "problemDetails": [],
        "warningDetails": [],
    }
    assert proxy.writes == []


def test_the_text_is_an_aligned_table(live, sandbox):
    live.add("apiservice")
    text = live.start("status").finish(3).out

    expiry = stamp(certs.parse(live.files.cert)[0].not_valid_after)
    assert all(part in text for part in (sandbox.dns_name, "ecdsa-p256", expiry, "Renewal due", "current"))
    [table] = [block.splitlines() for block in text.split("\n\n") if block.startswith("KIND")]
    assert [row.split()[-1] for row in table] == ["STATE", "trusted", "untrusted"]
    assert len({tuple(cell.start() for cell in re.finditer(r"\S+", row)) for row in table}) == 1
    assert "PRIVATE KEY" not in text


def test_an_absent_secret_needs_attention_and_is_not_made(fresh, proxy):
    report = fresh.status("--cert-dir", fresh.cert_dir, expect=3)
    assert report["certificate"] is None
    assert (proxy.writes, fresh.cert_dir.exists()) == ([], False)


def test_a_renewal_that_is_due_needs_attention(fresh):
    fresh.seed(fresh.secret_data(starts=timedelta(days=-3000), ends=timedelta(days=30)))
    [problem] = fresh.status(expect=3)["problems"]
    assert "due for renewal" in problem
    assert fresh.status("--renew-before", "29d")["ok"]


def test_an_unfinished_renewal_needs_attention(live, sandbox):
    live.refresh("--force", account=live.account_with([SECRET_RULE], "get"), expect=1)
    report = live.status(expect=3)
    assert report["staged"]["fingerprint"] == certs.fingerprints(sandbox.secret()["next.crt"])[0]
    assert "unfinished" in report["problems"][0]


def test_a_missing_target_needs_attention_unless_ignored(live, sandbox):
    name = live.name("mutating", sandbox.unique("absent"))
    assert live.status(expect=3)["problems"] == [f"{MUTATING} {name} is missing"]
    assert live.status("--ignore-missing")["targets"][1]["state"] == "missing"


def test_recorded_targets_are_checked_too(live):
    live.set_bundle(b"")
    assert live.status(named=False, expect=3)["targets"][0]["trusted"] is False


def test_being_unable_to_look_exits_1(live):
    result = live.start("status", account=live.account_with([])).finish(1)
    assert (result.out, 'verbs: ["get"]' in result.err) == ("", True)


def test_a_directory_alone_has_a_status(tool, tmp_path):
    tool.run("status", "--cert-dir", tmp_path, expect=3)
    tool.run("run", "--cert-dir", tmp_path)
    assert "localhost" in tool.run("status", "--cert-dir", tmp_path).out


def test_a_foreign_ca_stays_and_is_listed(live):
    foreign = certs.make("another tool", ca=True).cert
    live.set_bundle(foreign + live.bundles[0])
    live.refresh("--force")

    report = live.status()

    assert foreign in live.bundles[0]
    assert sorted(each["role"] for each in report["authorities"]) == ["current", "foreign", "older"]
    [warning] = report["warnings"]
    assert "another tool" in warning
    assert "--revoke" in warning


def test_a_probe_accepts_an_older_certificate_until_it_is_revoked(live, webhook):
    probe = ("--probe", f"localhost:{webhook.port}")
    live.refresh("--force")
    [seen] = live.status(*probe)["probes"]
    assert seen["certificate"]["fingerprint"] == certs.fingerprints(live.files.cert)[0]

    live.refresh("--revoke")
    [problem] = live.status(*probe, expect=3)["problems"]
    assert f"not trusted by {VALIDATING} {live.first}" in problem


@pytest.mark.parametrize(("days_left", "finding"), [(-1, "expired"), (1, "near its end")])
def test_a_probe_finds_an_old_copy_that_failure_policy_ignore_hides(
    live, sandbox, webhook, days_left, finding
):
    old = live.secret_data(starts=timedelta(days=-90), ends=timedelta(days=days_left))
    webhook.serve(certs.Pair(old["tls.crt"], old["tls.key"]))
    live.set_bundle(live.bundles[0] + old["ca.crt"])
    sandbox.patch(
        VALIDATING, live.first, [{"op": "add", "path": "/webhooks/0/failurePolicy", "value": "Ignore"}]
    )
    assert live.status()["ok"]

    [problem] = live.status("--probe", f"127.0.0.1:{webhook.port}", expect=3)["problems"]
    assert finding in problem


def test_a_probe_that_gets_no_answer_needs_attention(live, api):
    with Relay(api.endpoint) as closed:
        address = f"127.0.0.1:{closed.endpoint.port}"
        [problem] = live.status("--probe", address, expect=3)["problems"]
    assert address in problem


@pytest.mark.parametrize(("resource", "victim"), [("pods", "own pods"), ("secrets", "own Secret")])
def test_a_webhook_that_would_block_itself_is_warned_of_with_a_selector_that_helps(
    live, sandbox, resource, victim
):
    def warnings_with(field, value):
        sandbox.patch(VALIDATING, live.first, [{"op": "add", "path": f"/webhooks/0/{field}", "value": value}])
        return live.status()["warnings"]

    assert warnings_with("objectSelector", {}) == []
    [warning] = warnings_with("rules/0/resources", [resource])
    assert victim in warning
    assert warnings_with("failurePolicy", "Ignore") == []
    assert warnings_with("failurePolicy", "Fail") == [warning]

    advice = yaml.safe_load(warning.partition("namespaceSelector: ")[2])
    assert warnings_with("namespaceSelector", advice) == []


@pytest.mark.parametrize("bundle", ["", "Cg=="])
def test_a_chart_that_owns_the_bundle_is_warned_of_before_and_after_our_write(bare, sandbox, api, bundle):
    entry = sandbox.webhook(sandbox.client() | {"caBundle": bundle})
    name = bare.name("validating", sandbox.unique("hook"))
    api.apply(objects.new(VALIDATING, name, webhooks=[entry]), manager="helm")

    assert "must omit the caBundle" in bare.run().err

    [warning] = bare.status()["warnings"]
    assert "helm" in warning
    assert "must omit the caBundle" in warning
    bare.refresh("--force")
    assert bare.status()["warnings"] == [warning], (
        "the template has not changed, so the conflict is still ahead"
    )


def test_a_chart_that_omits_the_bundle_upgrades_without_conflict_or_warning(bare, sandbox, api):
    name = bare.name("validating", sandbox.unique("hook"))
    template = objects.new(VALIDATING, name, webhooks=[sandbox.webhook(sandbox.client())])
    api.apply(template, manager="helm")
    bare.run()
    api.apply(template, manager="helm")
    assert bare.status()["warnings"] == []


@pytest.mark.parametrize(("minutes", "direction"), [(10, "behind"), (-10, "ahead of")])
def test_a_clock_far_from_the_api_servers_is_warned_of(live, proxy, minutes, direction):
    proxy.add(shifted(timedelta(minutes=minutes)))
    [warning] = live.status()["warnings"]
    assert f"{direction} the API server" in warning
