"""What a user types stays text in URLs, headers, patches, YAML and logs."""

import json
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from hook_release import Release

from harness import objects
from harness.api import VALIDATING
from harness.tool import Tool

AWKWARD = 'a"}]\\ {0} %s\r\n---\nkind: Secret # é\u2028\x1b[2J'


@pytest.mark.parametrize(
    "flag", ["--secret", "--namespace", "--service", "--validating", "--crd", "--host", "--cert-name"]
)
def test_a_name_cannot_leave_its_place(release: Release, flag: str) -> None:
    if flag == "--service":
        release.server = []
    for name in ("..", "../other", "a?dryRun=All", "a%2Fb", "a\r\nX: y"):
        result = release.run(flag, name, account=release.admin, expect=2)
        assert flag in result.err and "\nX: y" not in result.err
        assert release.proxy.requests == []


def test_a_selector_is_one_query_value(release: Release) -> None:
    selector = "example.com/app in (a, b),!skip,tier!=x"
    release.sandbox.patch(VALIDATING, release.first, {"metadata": {"labels": {"example.com/app": "b"}}})
    release.run("--selector", selector)
    queries = [parse_qs(urlsplit(request.target).query) for request in release.proxy.requests]
    assert [query["labelSelector"] for query in queries if "limit" in query][:4] == 4 * [[selector]]

    release.proxy.reset()
    release.start("run", "--selector", "a=b&watch=1", account=release.admin).finish(expect=None)
    assert not any("&watch" in request.target for request in release.proxy.requests)


@pytest.mark.parametrize("field", ["token", "as"])
def test_a_line_break_cannot_add_a_header(release: Release, tmp_path: Path, field: str) -> None:
    config = json.loads(release.sandbox.admin.via(release.proxy.endpoint).kubeconfig.read_text())
    config["users"][0]["user"][field] = "private\r\nX-Added: yes"
    (tmp_path / "config").write_text(json.dumps(config))
    message = release.run("--kubeconfig", tmp_path / "config", account=release.admin, expect=1).err
    assert "line break" in message and "private" not in message
    assert release.proxy.requests == []


def test_an_annotation_arrives_as_typed(release: Release) -> None:
    # The first run creates the Secret and the second patches it.
    for key in ("example.com/created", "example.com/patched"):
        release.run("--secret-annotation", f"{key}={AWKWARD}")
        assert release.sandbox.get("Secret", "hook-tls")["metadata"]["annotations"][key] == AWKWARD


def test_printed_yaml_keeps_strings_as_strings(tool: Tool) -> None:
    values = [AWKWARD, "null", "~", "no", "0x10", "1e3", "1:20", "2030-01-01", "*a", "<<", " a: b ", ""]
    notes = {f"example.com/{index}": value for index, value in enumerate(values)}
    entry = objects.webhook_entry("hook.example.com", objects.client_config("no", "on", 443), "no")
    given = objects.new(VALIDATING, "true", webhooks=[entry])
    given["metadata"]["annotations"] = notes
    flags = ("--service", "on", "--namespace", "no", "--apply", "-")

    [printed] = yaml.safe_load_all(tool.run("manifests", *flags, stdin=json.dumps(given)).out)
    assert (
        printed["metadata"]["name"] == "true" and notes.items() <= printed["metadata"]["annotations"].items()
    )

    permissions = tool.run(
        "rbac", "run", *flags, "--secret", "1e3", "--service-account", "null", stdin=json.dumps(given)
    )
    cluster_role, binding, role, _ = yaml.safe_load_all(permissions.out)
    assert binding["subjects"] == [{"kind": "ServiceAccount", "name": "null", "namespace": "no"}]
    for each, name in ((cluster_role, "true"), (role, "1e3")):
        assert [name] in [rule.get("resourceNames") for rule in each["rules"]]


def test_a_path_cannot_forge_a_log_line(tool: Tool) -> None:
    directory = "certs\nforged {} %n \x1b[2J\udcff"
    shown = r"certs\x0aforged {} %n \x1b[2J\xff"
    lines = tool.run("run", "--cert-dir", directory).err.splitlines()
    assert lines and all(shown in line for line in lines)
    lines = tool.run("run", "--cert-dir", directory, "--log-format", "json").err.splitlines()
    assert lines and all(shown in json.loads(line)["msg"] for line in lines)
    assert (tool.home / directory / "tls.crt").is_file()
