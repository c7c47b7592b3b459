"""--markers, from comments in Go source to admissions. tests/unit/manifests has the grammar."""

import manifests
import pytest
import yaml
from installation import applied

from harness import certs, manual, wait
from harness.api import MUTATING, VALIDATING

MARKER = "// +kubebuilder:webhook:"
COMMON = "groups=core,versions=v1,resources=configmaps"
NO_CONTROL_PLANE = {"matchExpressions": [{"key": "control-plane", "operator": "DoesNotExist"}]}


def marker(name, mutating=False, more=""):
    return (
        f"{MARKER}name={name}.example.com,path=/{name},mutating={str(mutating).lower()},{COMMON},"
        f"verbs=create;update,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1{more}"
    )


def older_marker(name, kind):
    return (
        f"{MARKER}{COMMON},verbs=Create;UPDATE\n"
        f"{MARKER}name={name}.example.com,path=/{name}\n{MARKER}type={kind},failure-policy=fail"
    )


def source(directory, *groups, name="hooks.go"):
    file = directory / name
    file.parent.mkdir(exist_ok=True)
    file.write_text("\n\n".join(["package hooks", *groups, "func serve() {}\n"]))
    return file


def printed(tool, *flags, **options):
    return list(yaml.safe_load_all(tool.run("manifests", "--markers", *flags, **options).out))


def run_with_no_other_flag(release, file):
    release.server = []
    account = release.printed_account("run", "--markers", file)
    release.tool.run("run", "--markers", file, account=account)


@pytest.fixture
def retire_webhooks(sandbox):
    """Markers select no namespace, so the API server must forget these before the next test writes."""
    yield
    for kind in (VALIDATING, MUTATING):
        for item in sandbox.api.items(kind):
            if item["metadata"]["name"].startswith(sandbox.namespace):
                sandbox.delete(kind, item["metadata"]["name"])

    def forgotten():
        admission = sandbox.admit()
        return not admission.error and not admission.called

    wait.until(forgotten, "the API server to forget the webhooks")


@pytest.mark.usefixtures("retire_webhooks")
@pytest.mark.parametrize("by", ["service", "url"])
def test_one_command_leads_from_markers_to_an_admission(by, release, sandbox, webhook, tmp_path):
    port = f",servicePort={webhook.port}" if by == "service" else ""
    source(tmp_path, marker("check", more=port))
    source(tmp_path, marker("change", True, port), name="api/hooks.go")
    if by == "url":
        release.server = ["--url", f"https://localhost:{webhook.port}"]
    flags = ["--markers", f"{tmp_path}/...", "--name-prefix", sandbox.unique("")]

    release.run(*flags, "--cert-dir", release.cert_dir)

    webhook.serve(release.cert_dir)
    sandbox.await_admitted("/check", "/change")
    release.proxy.reset()
    release.run(*flags, "--cert-dir", release.cert_dir)
    assert release.writes == []


@pytest.mark.usefixtures("retire_webhooks")
def test_older_markers_need_no_other_flag_on_a_laptop(release, sandbox, webhook, tmp_path):
    server = f"{MARKER}port={webhook.port},cert-dir={release.cert_dir}"
    name = f"{MARKER}validating-webhook-config-name={manifests.name(release)}"
    file = source(tmp_path, older_marker("check", "validating"), f"{server}\n{name}")

    run_with_no_other_flag(release, file)

    (entry,) = applied(release)["webhooks"]
    assert entry["clientConfig"]["url"] == f"https://localhost:{webhook.port}/check"
    assert entry["namespaceSelector"] == {}
    webhook.serve(release.cert_dir)
    sandbox.await_admitted("/check")


@pytest.mark.usefixtures("retire_webhooks")
def test_older_server_keys_install_and_uninstall_the_service_and_secret(release, sandbox, tmp_path):
    space = sandbox.namespace
    server = (
        f"{MARKER}port=7443,service={space}:web,selector=app:web;tier:1.10,secret={space}:own-name\n"
        f"{MARKER}mutating-webhook-config-name={manifests.name(release)}"
    )
    file = source(tmp_path, older_marker("change", "mutating"), server)

    run_with_no_other_flag(release, file)

    spec = sandbox.get("Service", "web")["spec"]
    assert (spec["selector"], spec["ports"][0]["targetPort"]) == ({"app": "web", "tier": "1.10"}, 7443)
    stored = sandbox.secret("own-name")
    assert f"web.{space}.svc" in certs.names(stored["tls.crt"])
    assert sandbox.bundles(MUTATING, manifests.name(release)) == [stored["ca.crt"]]
    release.proxy.reset()
    release.command("uninstall", "--markers", file)
    assert len(release.writes) == 3


def test_older_markers_become_sorted_v1_entries(tool, tmp_path):
    groups = [older_marker(name, "mutating") for name in ("b", "a")]
    (configuration,) = printed(tool, source(tmp_path, *groups, f"{MARKER}service=ops:web"))

    assert configuration["apiVersion"] == "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}
    assert configuration["webhooks"] == [
        {
            "name": f"{name}.example.com",
            "clientConfig": {"service": {"namespace": "ops", "name": "web", "path": f"/{name}"}},
            "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
            "failurePolicy": "Fail",
            "sideEffects": "None",
            "admissionReviewVersions": ["v1", "v1beta1"],
            "namespaceSelector": NO_CONTROL_PLANE,
        }
        for name in ("a", "b")
    ]


@pytest.mark.parametrize(
    ("server", "flags", "address"),
    [
        ("cert-dir=/c", "", "https://localhost:443/a"),
        ("host=dev.example.com,port=8443", "", "https://dev.example.com:8443/a"),
        ("host=dev.example.com,port=8443", "--port 1 --host ::1", "https://[::1]:1/a"),
        ("service=ops:web,selector=a:b", "--url https://localhost:2", "https://localhost:2/a"),
        ("host=dev.example.com", "--service own --namespace n", {"namespace": "n", "name": "own"}),
        ("service=ops:web", "--namespace n", {"namespace": "n", "name": "web"}),
    ],
)
def test_server_keys_are_defaults_for_flags(server, flags, address, tool, tmp_path):
    file = source(tmp_path, older_marker("a", "validating"), MARKER + server)
    (configuration,) = printed(tool, file, *flags.split())

    expected = {"url": address} if isinstance(address, str) else {"service": address | {"path": "/a"}}
    assert configuration["webhooks"][0]["clientConfig"] == expected


def test_todays_markers_give_what_controller_gen_gives(tool, tmp_path):
    file = source(tmp_path, marker("b"), marker("a", more=",timeoutSeconds=5"), marker("c", True))

    mutating, validating = printed(tool, file)

    assert mutating["metadata"] == {"name": "mutating-webhook-configuration"}
    assert validating["metadata"] == {"name": "validating-webhook-configuration"}
    first, second = validating["webhooks"]
    assert second["name"] == "b.example.com"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}
    assert first == {
        "name": "a.example.com",
        "clientConfig": {"service": {"namespace": "system", "name": "webhook-service", "path": "/a"}},
        "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
        "failurePolicy": "Fail",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        "timeoutSeconds": 5,
    }


@pytest.mark.parametrize("example", [0, 1], ids=["today", "older"])
def test_source_saved_on_windows_gives_the_same(example, tool):
    text = manual.blocks("installing.md", "go")[example]
    windows = b"\xef\xbb\xbf" + text.replace("\n", " \r\n").encode()
    assert printed(tool, "-", stdin=windows) == printed(tool, "-", stdin=text) != []


def test_a_marker_that_controller_gen_would_skip_gets_a_warning(tool, tmp_path):
    file = source(tmp_path, marker("seen"), marker("skipped") + "\nfunc touched() {}")

    result = tool.run("manifests", "--markers", file)

    assert f"{file}:5" in result.err
    assert "seen.example.com" in result.out
    assert "skipped.example.com" not in result.out


@pytest.mark.parametrize(
    ("bad", "line", "key"),
    [
        (marker("b", more=",colour=red"), 5, "colour"),
        (marker("b", more=",verbs=get"), 5, "verbs"),
        (older_marker("b", "sideways"), 7, "type"),
    ],
    ids=["unknown-key", "refused-value", "older-form"],
)
def test_an_error_gives_file_line_and_key_and_changes_nothing(bad, line, key, release, proxy, tmp_path):
    file = source(tmp_path, marker("a"), bad)

    error = release.run("--markers", file, account=release.admin, expect=1).err.splitlines()[-1]

    assert f"{file}:{line}" in error
    assert key in error
    assert proxy.requests == []
