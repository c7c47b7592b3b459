"""`rbac` prints enough, and no more."""

import pytest
import yaml
from hook_release import KINDS, SECRET, target_rule
from permissions import REVOCATIONS, assert_each_verb_is_needed
from policy_setup import create_by_name
from workloads import Workload, create_pod

from harness import objects
from harness.api import path
from harness.proxy import Hook


def assert_least(release, command, undo):
    """Runs the command once without each printed verb, and then with all. `undo` makes work for each run."""
    # The command names its own targets, and writes no files.
    least = release.sibling()
    least.targets, least.writes_files = [], False
    assert_each_verb_is_needed(least, *command, prepare=undo)
    undo()
    log = least.command(*command).err.splitlines()
    assert [line for line in log if " warning " in line and "[OldKeyTrusted]" not in line] == []


@pytest.mark.parametrize("found_by", ["name", "label"])
def test_run(bare, sandbox, found_by):
    named = [f"--{flag}={bare.add(flag, labels={'release': sandbox.namespace})}" for flag in KINDS]
    flags = named if found_by == "name" else [f"--selector=release={sandbox.namespace}"]
    assert_least(bare, ["run", *flags], lambda: sandbox.delete("Secret", SECRET))
    assert bare.trusts(bare.stored)


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_refresh_with_restart_and_revoke(fresh, sandbox, proxy, kind):
    workload = Workload(sandbox, kind)
    proxy.add(Hook("PATCH", "/apis/apps/", times=None, after=workload.roll_at_once))

    def leave_a_ca_to_revoke():
        sandbox.delete("Secret", SECRET)
        fresh.set_bundle(fresh.secret_data()["ca.crt"])

    command = ["refresh", "--revoke", workload.flag, f"--validating={fresh.first}"]
    assert_least(fresh, command, leave_a_ca_to_revoke)


def test_refresh_with_touch_pods(fresh, sandbox):
    create_pod(sandbox, "hook", {"app": "hook"})
    command = ["refresh", "--force", "--touch-pods=app=hook", f"--validating={fresh.first}"]
    assert_least(fresh, command, lambda: sandbox.delete("Secret", SECRET))


def test_status(live):
    assert_least(live, ["status", f"--validating={live.first}"], lambda: None)


def test_every_rule_but_a_list_names_its_objects_and_no_cluster_is_needed_to_print_them(tool):
    flags = "--namespace web --service hook --secret-namespace vault --validating a,b --restart deploy/hook"
    text = tool.run("rbac", "--service-account", "job", "refresh", *flags.split()).out
    documents = list(yaml.safe_load_all(text))

    roles = {role["metadata"].get("namespace"): role["rules"] for role in documents if "rules" in role}
    assert roles == {
        None: [
            target_rule("mutating", "list"),
            target_rule("validating", "list"),
            target_rule("validating", "get patch", "ab"),
            target_rule("crd", "list"),
            target_rule("apiservice", "list"),
            objects.rule("webhook-init", "repairs", "run"),
        ],
        "vault": [
            objects.rule("", "configmaps", "create get patch", [REVOCATIONS]),
            objects.rule("", "events", "create"),
            objects.rule("", "secrets", "create get patch", [SECRET]),
        ],
        "web": [
            objects.rule("", "namespaces", "get", ["web"]),
            objects.rule("", "pods", "list"),
            objects.rule("", "services", "list"),
            objects.rule("apps", "deployments", "get patch", ["hook"]),
        ],
    }
    subjects = [binding["subjects"] for binding in documents if "subjects" in binding]
    assert subjects == [[{"kind": "ServiceAccount", "name": "job", "namespace": "web"}]] * 3


def test_a_directory_alone_needs_no_permissions(tool):
    text = tool.run("rbac", "--service-account", "hook", "run", "--cert-dir", "certs").out
    assert not any(yaml.safe_load_all(text))


READS = {"get the list"}
WRITES = {"create the list", "patch the list"}
LOOKS = {f"list {kind}" for kind in KINDS.values()}
PROVES = {"list Pod", "list Service"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("run", READS),
        ("run --issuer=external", READS),
        ("run --no-secret", set()),
        ("status", READS),
        ("status --issuer=cert-manager", READS),
        ("uninstall", set()),
        ("refresh", READS | LOOKS),
        ("refresh --force", READS | LOOKS),
        ("refresh --touch-pods=app=hook", READS | LOOKS | PROVES),
        ("refresh --restart=deploy/hook", READS | LOOKS | PROVES | WRITES),
        ("refresh --revoke", READS | LOOKS | PROVES | WRITES),
        ("refresh --revoke --issuer=external", READS | LOOKS | PROVES | WRITES),
        ("refresh --revoke --no-secret --cert-dir=certs", set()),
    ],
)
def test_what_each_command_may_do_for_revocations(bare, sandbox, line, expected):
    bare.name("validating", "absent")
    account = bare.printed_account(*line.split())

    def ask(method, kind, name=""):
        where = path(kind, name, sandbox.namespace) + ("" if method == "GET" else "?dryRun=All")
        body = {} if method == "PATCH" else None
        return account.api.request(method, where, body, {"Content-Type": "application/merge-patch+json"})

    replies = {f"list {kind}": ask("GET", kind) for kind in (*KINDS.values(), "Pod", "Service", "ConfigMap")}
    for what, name in (("the list", REVOCATIONS), ("another", "settings")):
        replies[f"create {what}"] = create_by_name(account, objects.new("ConfigMap", name))
        replies |= {
            f"{verb} {what}": ask(verb.upper(), "ConfigMap", name) for verb in ("get", "patch", "delete")
        }
    assert {what for what, reply in replies.items() if reply.status != 403} == expected


def test_the_status_of_a_namespace_may_read_its_revocations(tool):
    text = tool.run("rbac", "--service-account=a", "status", "--namespace=web").out
    [role] = [each for each in yaml.safe_load_all(text) if each["kind"] == "Role"]
    assert role["metadata"]["namespace"] == "web"
    assert objects.rule("", "configmaps", "get", [REVOCATIONS]) in role["rules"]
