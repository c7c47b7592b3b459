"""What `policies` prints, and how `status` and `uninstall` find it again."""

import pytest
import yaml
from policy_setup import printed, version_of

from harness import policies

pytestmark = pytest.mark.usefixtures("without_policies_afterwards")

INSTALLED = ("keep", "keep-from-secret", "guard-refresh")


def install(release, *flags):
    version = version_of(release, policies.MUTATING_POLICY)
    documents = printed(release, "--service-account=jobs", f"--api-version={version}", flags=flags)
    policies.create(release.sandbox.api, documents)


def states(release, *flags, **options):
    return {each["role"]: each["state"] for each in release.status(*flags, **options)["policies"]}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("refresh", {"keep": "v1", "keep-from-secret": "v1", "guard-refresh": "v1"}),
        ("--api-version=v1beta1 run", {"keep": "v1beta1", "keep-from-secret": "v1beta1", "guard-run": "v1"}),
        ("--only=keep refresh", {"keep": "v1", "keep-from-secret": "v1"}),
        ("--only=guard refresh", {"guard-refresh": "v1"}),
        ("--no-secret-policy refresh", {"keep": "v1", "guard-refresh": "v1"}),
        ("status", {"keep": "v1", "keep-from-secret": "v1"}),
    ],
)
def test_the_flags_choose_what_is_printed_and_no_cluster_is_needed(tool, options, expected):
    line = f"policies --service-account=jobs {options} --namespace=demo --service=hook --validating=hook"
    documents = yaml.safe_load_all(tool.run(*line.split()).out)
    assert [(each["metadata"]["name"], each["apiVersion"]) for each in documents] == [
        (f"webhook-init.demo.hook-tls.{role}", f"{policies.GROUP}/{version}")
        for role, version in expected.items()
        for _ in ("policy", "binding")
    ]


def test_status_says_which_are_in_force(live, api, sandbox):
    assert set(states(live).values()) == {"unknown"}
    assert "may not read them" in live.command("status").out
    live.printed_permissions = True
    assert set(states(live).values()) == {"absent"}

    install(live)
    active = {
        "keep": "active",
        "keep-from-secret": "active",
        "guard-run": "absent",
        "guard-refresh": "active",
    }
    assert states(live) == active
    assert "keep (active)" in live.command("status").out
    assert states(live, "--host=new.example.com", expect=3)["keep"] == "outdated"

    [binding] = [
        each
        for each in policies.installed(api, sandbox.namespace)
        if "bindings/" in each and each.endswith("keep")
    ]
    api.request("DELETE", binding).checked()
    assert states(live) == active | {"keep": "unbound"}


@pytest.mark.parametrize(
    ("printed_for", "expected"),
    [
        ("--service=hook,two --host=hook.example.com", "active"),
        ("--service=hook --host=hook.example.com", "outdated"),
        ("--service=hook,two", "outdated"),
        ("--service=hook,two --host=hook.example.com --cluster-domain=other.example", "outdated"),
        ("--service=hook,two,gone --host=hook.example.com", "outdated"),
        ("--service=hook,two --host=hook.example.com,gone.example.com", "outdated"),
    ],
)
def test_a_policy_with_other_names_than_the_installation_is_outdated(release, printed_for, expected):
    release.server = ["--service=hook,two", "--host=hook.example.com"]
    release.run()
    install(release.sibling(*printed_for.split()))
    assert states(release) == dict.fromkeys(INSTALLED, expected) | {"guard-run": "absent"}


def test_the_other_names_of_a_service_do_not_outdate_a_policy_but_a_new_target_does(release, sandbox):
    install(release)
    release.server = [f"--host={sandbox.dns_name}", "--secret=hook-tls"]
    release.run()
    assert states(release) == dict.fromkeys(INSTALLED, "active") | {"guard-run": "absent"}
    release.add("mutating")
    release.run()
    assert states(release) == dict.fromkeys(INSTALLED, "outdated") | {"guard-run": "absent"}


@pytest.mark.parametrize("variable", ["hosts", "allowed"])
def test_a_policy_with_other_cel_is_outdated(release, api, variable):
    release.run()
    documents = printed(release, "--service-account=jobs", "--only=guard")
    [edited] = [each for each in documents[0]["spec"]["variables"] if each["name"] == variable]
    edited["expression"] = "['spec.']"
    version_of(release, policies.VALIDATING_POLICY)
    policies.create(api, documents)
    assert states(release)["guard-refresh"] == "outdated"


def test_uninstall_deletes_its_own_and_leaves_anothers(live, api, sandbox):
    install(live.sibling("--service=two"))
    others = policies.installed(api, sandbox.namespace)
    install(live)
    live.printed_permissions = True

    live.command("uninstall", "--dry-run")
    assert len(policies.installed(api, sandbox.namespace)) == 12
    live.command("uninstall")

    assert policies.installed(api, sandbox.namespace) == others
