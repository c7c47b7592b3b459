"""`run` from first install to rerun, with real calls from the API server."""

import json
import re

import pytest
from hook_release import KINDS, SECRET, SECRET_RULE, target_rule

from harness import certs, objects, wait
from harness.api import VALIDATING
from harness.traffic import Traffic
from harness.webhook import read_pair


def test_admission_conversion_and_aggregated_calls_work_afterwards(bare, sandbox, webhook):
    names = {flag: bare.add(flag) for flag in KINDS}
    webhook.serve(certs.make("untrusted", [sandbox.dns_name]))
    assert "x509" in sandbox.await_refused()

    result = bare.run()

    webhook.serve(bare.cert_dir)
    sandbox.await_admitted("/validate", "/mutate")
    wait.until(lambda: sandbox.convert(names["crd"]).ok, "a conversion")
    wait.until(lambda: sandbox.call_aggregated(names["apiservice"]).ok, "an aggregated call")
    assert webhook.calls["/convert"]
    assert bare.files == bare.stored
    assert bare.bundles == [sandbox.secret()["ca.crt"]] * 4
    assert result.out == ""
    assert "because there is no certificate" in result.err
    assert all(f"{KINDS[flag]} {name}: added 1 CA" in result.err for flag, name in names.items())


def test_a_rerun_only_reads_and_leaves_the_files_alone(bare, proxy):
    def snapshot():
        return {path: (path.lstat().st_ino, path.lstat().st_ctime_ns) for path in bare.cert_dir.rglob("*")}

    for flag in KINDS:
        bare.add(flag)
    bare.run("--secret-label", "team=web")
    before = snapshot()
    proxy.reset()

    bare.run("--secret-label", "team=web")

    assert proxy.writes == []
    assert len(proxy.requests) == 6
    assert proxy.requests[-2].path.endswith(f"/secrets/{SECRET}"), "the targets are read before the Secret"
    assert snapshot() == before


@pytest.mark.parametrize("start", ["absent", "placeholder", "deleted"])
def test_16_simultaneous_runs_agree_on_one_certificate(fresh, sandbox, api, tmp_path, start):
    fresh.add("mutating")
    if start == "placeholder":
        sandbox.create(objects.secret(SECRET, {}))
    if start == "deleted":
        fresh.run()
        sandbox.delete("Secret", SECRET)
    account = fresh.account.via(api.endpoint)
    directories = [tmp_path / f"replica-{number}" for number in range(16)]

    for process in [
        fresh.start("run", "--cert-dir", directory, account=account) for directory in directories
    ]:
        process.finish()

    assert {read_pair(directory) for directory in directories} == {fresh.stored}
    assert fresh.trusts(fresh.stored)
    assert len(certs.parse(sandbox.secret()["ca.crt"])) == 1 + (start == "deleted")


def test_deleting_the_secret_under_a_serving_pod_fails_no_admission(live, sandbox, webhook, api):
    old = live.files
    sandbox.await_admitted()
    with Traffic(sandbox.namespace, api) as traffic:
        sandbox.delete("Secret", SECRET)
        log = live.run("--settle", "1s").err
        webhook.serve(old, live.files)
        traffic.await_more(20)

    assert traffic.failures == []
    assert "the API server warns" not in log
    assert live.files != old
    assert live.trusts(old, live.files)


@pytest.mark.parametrize("change", [("--secret", "renamed"), ("--host", "extra.example.com")])
def test_old_and_new_pods_restart_side_by_side_after_an_upgrade(fresh, proxy, change):
    fresh.rules.append(objects.rule("", "secrets", "get create patch", ["renamed"]))
    held = []
    for flags in [(), change]:
        fresh.run(*flags)
        held.append(fresh.files)
    proxy.reset()

    for flags in [(), change, ()]:
        fresh.run(*flags)
        held.append(fresh.files)

    assert proxy.writes == []
    assert len(set(held)) == 2
    assert fresh.trusts(*set(held))


def test_a_reissue_keeps_the_names_of_other_runs(fresh):
    fresh.run("--host", "one.example.com")
    fresh.run("--host", "two.example.com")
    assert certs.names(fresh.files.cert) >= {"one.example.com", "two.example.com"}


def test_a_pod_that_starts_before_its_configuration_waits_for_it(bare, sandbox):
    name = bare.name("validating", sandbox.unique("hook"))
    process = bare.start("run")
    process.await_log(f"waiting for {VALIDATING} {name}")
    assert sandbox.secret()["tls.crt"], "the Secret is stored before the wait"
    assert not (bare.cert_dir / "tls.crt").exists()

    sandbox.validating()

    process.finish()
    assert bare.trusts(bare.files)


def test_a_long_wait_is_logged_every_few_seconds_and_ends_naming_the_target(bare, sandbox):
    name = bare.name("validating", sandbox.unique("absent"))
    *waiting, last = bare.run("--timeout", "7s", expect=1).err.splitlines()
    assert 2 <= sum(f"waiting for {VALIDATING} {name}" in line for line in waiting) <= 3
    assert re.search(f"error +timed out .*--timeout.*{VALIDATING} {name}", last)
    assert not (bare.cert_dir / "tls.crt").exists()


def test_ignore_missing_skips_an_absent_target(fresh, sandbox):
    name = fresh.name("mutating", sandbox.unique("absent"))
    assert f"{name}: skipped" in fresh.run("--ignore-missing").err
    assert sandbox.bundles(VALIDATING, fresh.first) == [sandbox.secret()["ca.crt"]]


def selecting_account(sandbox):
    return sandbox.account([SECRET_RULE], [target_rule(flag, "get list patch") for flag in KINDS])


def test_a_selector_finds_all_four_kinds_and_only_what_is_ours(bare, sandbox):
    labels = {"release": sandbox.namespace}
    for flag in KINDS:
        bare.add(flag, labels=labels)
    unlabelled = sandbox.validating(name="unlabelled")
    theirs = sandbox.configuration(
        VALIDATING, [sandbox.webhook(sandbox.client(service="theirs"))], "theirs", labels
    )

    bare.run("--selector", f"release={sandbox.namespace}", named=False, account=selecting_account(sandbox))

    assert bare.trusts(bare.files)
    assert sandbox.bundles(VALIDATING, unlabelled) == sandbox.bundles(VALIDATING, theirs) == [b""]


def test_a_selector_that_matches_nothing_waits(bare, sandbox):
    selector = f"release={sandbox.namespace}"
    process = bare.start("run", "--selector", selector, account=selecting_account(sandbox))
    process.await_log(selector)

    bare.add("mutating", labels={"release": sandbox.namespace})

    process.finish()
    assert bare.trusts(bare.files)


def test_a_selector_reads_past_the_first_page(bare, sandbox):
    for number in range(60):
        bare.add("validating", name=f"hook-{number}", labels={"release": sandbox.namespace})
    bare.run("--selector", f"release={sandbox.namespace}", named=False, account=selecting_account(sandbox))
    assert bare.trusts(bare.files)


def test_a_dry_run_says_what_it_would_do_and_writes_nothing(fresh, proxy):
    log = fresh.run("--dry-run").err
    assert proxy.writes == []
    assert not fresh.cert_dir.exists()
    assert "issued a new certificate" in log
    assert f"{fresh.first}: added 1 CA" in log
    assert all("dry run" in line for line in log.splitlines())


def test_a_dry_run_does_not_wait_for_an_absent_target(bare, sandbox):
    name = bare.name("validating", sandbox.unique("absent"))
    assert f"would now wait for {VALIDATING} {name}" in bare.run("--dry-run").err


def test_with_no_secret_the_directory_is_the_store_and_the_bundle_is_replaced(fresh, sandbox, webhook, proxy):
    fresh.rules = []
    fresh.run("--no-secret", "--cert-dir", fresh.cert_dir.with_name("an earlier pod"))
    fresh.run("--no-secret")
    webhook.serve(fresh.cert_dir)
    sandbox.await_admitted()
    assert fresh.bundles == [(fresh.cert_dir / "ca.crt").read_bytes()]

    first = fresh.files
    proxy.reset()
    fresh.run("--no-secret")
    assert (fresh.files, proxy.writes) == (first, [])
    assert sandbox.find("Secret", SECRET) is None


def test_a_json_log_is_one_object_a_line(fresh):
    lines = [json.loads(line) for line in fresh.run("--log-format", "json").err.splitlines()]
    assert len(lines) >= 3
    assert all(line.keys() >= {"time", "level", "msg"} for line in lines)


def test_a_higher_log_level_silences_a_good_run(fresh):
    assert fresh.run("--log-level", "warning").err == ""


def test_no_key_or_token_reaches_a_debug_log(fresh):
    log = fresh.run("--log-level", "debug").err + fresh.refresh("--force", "--log-level", "debug").err
    assert "PATCH" in log
    for pair in (fresh.files, fresh.stored):
        assert pair.key.splitlines()[2].decode() not in log
        assert objects.encode(pair.key)[100:140] not in log
    assert fresh.account.token[-20:] not in log
