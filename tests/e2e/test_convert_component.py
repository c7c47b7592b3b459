"""`convert --component`: patches that equal a conversion, and follow later versions or fail the deploy."""

import copy

import pytest
from kustomized import Component, KustomizeError, helm_release, kustomize
from operator_manifests import (
    IMAGE,
    INJECT,
    annotated,
    certificate,
    configuration,
    convert,
    entry,
    issuer,
    operator,
    run_convert,
    text_of,
    workload,
)
from trust import accepts

from harness import need, objects, policies, wait
from harness.api import API_VERSIONS, APISERVICE, CRD, MUTATING, VALIDATING, path
from harness.certs import Pair

TARGETS = (VALIDATING, MUTATING, CRD, APISERVICE)
AGAIN = "Run webhook-init convert on this version"
AUTHORS = {"name": "authors", "expression": "true"}


@pytest.fixture(params=["kustomize", "HelmRelease"])
def component_of(request, tool, tmp_path):
    release = helm_release() if request.param == "HelmRelease" else None
    return lambda project, *flags: Component(tool, tmp_path, project, *flags, release=release)


def with_placeholder(item):
    return item | {"clientConfig": item["clientConfig"] | {"caBundle": "Cg=="}}


def project_with_every_edit():
    client = objects.client_config("demo", "hook", 443) | {"caBundle": "Cg=="}
    conversion = {"strategy": "Webhook", "webhook": {"clientConfig": client}}
    mutators = [
        entry("first", resource="widgets"),
        with_placeholder(entry("pods", resource="pods", matchConditions=[AUTHORS])),
        entry("last", resource="widgets"),
    ]
    return [
        *operator()[:3],
        annotated(annotated(configuration(with_placeholder(entry())), "kept", "note")),
        annotated(configuration(*mutators, kind=MUTATING), "demo/hook-tls", f"{INJECT}-secret"),
        annotated(objects.new(CRD, "widgets.example.com", spec={"conversion": conversion})),
        annotated(objects.new(CRD, "plain.example.com", spec={"group": "example.com"})),
        annotated(
            objects.new(
                APISERVICE,
                "v1.example.com",
                spec={"service": client["service"], "insecureSkipTLSVerify": True},
            )
        ),
    ]


def theirs(documents):
    """By kind and name, without the labels that only a Component gives them."""
    found = {}
    for item in copy.deepcopy(documents):
        if "webhook-init" in item["metadata"]["name"]:
            continue
        if item["kind"] in TARGETS:
            item["metadata"].pop("labels", None)
        found[item["kind"], item["metadata"]["name"]] = item
    return found


def webhook_named(documents, name):
    (found,) = [
        webhook
        for item in documents
        for webhook in item.get("webhooks", [])
        if webhook["name"] == f"{name}.example.com"
    ]
    return found


def test_the_patches_make_the_edits_of_a_whole_conversion(tool, component_of):
    project = project_with_every_edit()
    # Some charts give every object a namespace.
    project[4]["metadata"]["namespace"] = "demo"
    built = component_of(project).build(project)
    assert theirs(built) == theirs(convert(tool, project).documents)
    assert {each["kind"] for each in built} >= {"Job", "CronJob", "ServiceAccount"}


def test_a_webhook_keeps_its_edits_when_a_later_version_adds_one_before_it(component_of):
    pods = with_placeholder(entry("pods", resource="pods"))
    component = component_of([*operator()[:3], annotated(configuration(pods))])
    added = entry("added", resource="widgets")
    built = component.build([*operator()[:3], annotated(configuration(added, pods))])
    assert webhook_named(built, "added") == added
    assert [each["name"] for each in webhook_named(built, "pods")["matchConditions"]] == ["not-webhook-init"]
    assert "caBundle" not in webhook_named(built, "pods")["clientConfig"]


@pytest.mark.parametrize(
    ("later", "complaint"),
    [
        ([*operator(), certificate("second")], f"There is a new Certificate or Issuer. {AGAIN}"),
        ([*operator(), issuer("second")], f"There is a new Certificate or Issuer. {AGAIN}"),
        (operator(secretName="other-tls"), f"The Certificate serving has changed. {AGAIN}"),
        (operator(dnsNames=["hook.demo.svc", "b.demo.svc"]), f"The Certificate serving has changed. {AGAIN}"),
        ([workload(), issuer(ca={"secretName": "a"}), *operator()[2:]], "The Issuer selfsigned has changed"),
        ([*operator()[:3], annotated(configuration(entry(matchConditions=[AUTHORS])))], "/matchConditions"),
        ([workload(), configuration()], "failed to find unique target for patch Certificate"),
    ],
    ids=["Certificate", "Issuer", "secretName", "dnsNames", "issuer's type", "match condition", "none"],
)
def test_a_change_that_patches_cannot_follow_fails_the_build(component_of, later, complaint):
    with pytest.raises(KustomizeError) as failure:
        component_of(operator()).build(later)
    assert complaint in str(failure.value)


def test_one_entry_in_images_upgrades_every_job_and_flux_may_replace_them(component_of):
    repository = IMAGE.rpartition(":")[0]
    built = component_of(operator()).build(operator(), images=[{"name": repository, "newTag": "9"}])
    assert IMAGE not in text_of(built)
    assert text_of(built).count(f"image: {repository}:9") == 6
    (job,) = [each for each in built if each["kind"] == "Job"]
    assert job["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/force"] == "enabled"


def test_the_helm_releases_own_post_renderers_stay(tool, tmp_path):
    own = [{"kustomize": {"images": [{"name": "server", "newTag": "2"}]}}]
    built = Component(tool, tmp_path, operator(), release=helm_release(postRenderers=own)).build(operator())
    assert "image: server:2" in text_of(built)
    assert not [each for each in built if each["kind"] == "Certificate"]


@pytest.mark.parametrize(
    "release",
    [helm_release(postRenderers=[{"kustomize": {}}]), helm_release("renamed")],
    ids=["new post-renderer", "another release"],
)
def test_a_helm_release_that_is_not_the_converted_one_fails_the_build(tool, tmp_path, release):
    Component(tool, tmp_path, operator(), release=helm_release())
    with pytest.raises(KustomizeError, match=r"postRenderers|HelmRelease"):
        kustomize(tmp_path, [release], components=["webhook-init"])


def test_the_namespace_is_the_one_that_the_helm_release_installs_into(tool, tmp_path):
    release = helm_release("flux-system", targetNamespace="demo")
    built = Component(tool, tmp_path, operator(), release=release).build(operator())
    assert {each["metadata"]["namespace"] for each in built if each["kind"] == "CronJob"} == {"demo"}
    flags = (f"--component={tmp_path / 'other'}", f"--helm-release={tmp_path / 'release.yaml'}")
    assert (
        "installs into demo" in run_convert(tool, operator(), *flags, namespace="flux-system", expect=2).err
    )


@pytest.mark.parametrize(
    ("given", "flags", "code", "complaint"),
    [
        (operator(), ["--policies=false"], 2, "validating admission policies"),
        (operator(), ["--kube-version=1.29"], 2, "1.30 or later"),
        (operator(), ["--values=no-repair.yaml"], 2, "repair CronJob"),
        (operator(), ["--helm-release=no-repair.yaml"], 1, "0 HelmReleases"),
        ([workload()], [], 1, "no Certificate"),
        ([*operator(), objects.new("Certificate", "bad", spec={})], [], 1, "bad"),
    ],
)
def test_a_refusal_leaves_the_component_as_it_was(tool, tmp_path, given, flags, code, complaint):
    directory = Component(tool, tmp_path, operator()).directory
    before = {file: file.read_bytes() for file in directory.iterdir()}
    (tool.home / "no-repair.yaml").write_text("cronJob: {repair: false}")
    assert complaint in run_convert(tool, given, f"--component={directory}", *flags, expect=code).err
    assert {file: file.read_bytes() for file in directory.iterdir()} == before


def test_it_replaces_its_own_files_and_no_others(tool, tmp_path):
    directory = Component(tool, tmp_path, operator()).directory
    for file in directory.iterdir():
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    later = operator(secretName="other-tls")
    assert "--secret=other-tls" in text_of(Component(tool, tmp_path, later).build(later))

    own = (tmp_path / "kustomization.yaml").read_text()
    assert "did not write" in run_convert(tool, operator(), f"--component={tmp_path}", expect=1).err
    assert (tmp_path / "kustomization.yaml").read_text() == own
    assert not (tmp_path / "objects.yaml").exists()


class Installed:
    """A Component on the real API server. Later versions are applied server-side, as Flux does."""

    def __init__(self, sandbox, tool, directory, port):
        self.sandbox, self.tool = sandbox, tool
        self.client = sandbox.client(port, "/validate")
        self.name = sandbox.unique("hook")
        self.component = Component(tool, directory, self.project(), namespace=sandbox.namespace)
        self.built = self.component.build(self.project())
        policies.create(sandbox.api, [each for each in self.built if each["kind"] not in API_VERSIONS])
        for item in self.built:
            if item["kind"] in API_VERSIONS:
                sandbox.api.apply(item, sandbox.namespace)
        roles = [each for each in self.built if "Role" in each["kind"]]
        self.account = sandbox.account_from("serving-webhook-init", roles)
        self.run("Job")
        stranger = sandbox.webhook(sandbox.client(service="other"), "other")
        wait.until(lambda: self.refusal_of(self.project(stranger)), "the policy to act")

    def project(self, *added, more=()):
        ns = self.sandbox.namespace
        target = objects.new(VALIDATING, self.name, webhooks=[self.sandbox.webhook(self.client), *added])
        return [
            issuer(),
            certificate(namespace=ns),
            *(annotated(each, f"{ns}/serving") for each in (target, *more)),
        ]

    def refusal_of(self, project, query="&dryRun=All"):
        for item in self.component.build(project):
            if item["kind"] in TARGETS:
                where = f"{path(item['kind'], item['metadata']['name'])}?fieldManager=tests&force=true{query}"
                reply = self.sandbox.api.request(
                    "PATCH", where, item, {"Content-Type": "application/apply-patch+yaml"}
                )
                if not reply.ok:
                    return reply.json()["message"]
        return ""

    def run(self, kind, suffix=""):
        (job,) = [e for e in self.built if e["kind"] == kind and e["metadata"]["name"].endswith(suffix)]
        (container,) = job["spec"].get("jobTemplate", job)["spec"]["template"]["spec"]["containers"]
        arguments = [each for each in container["args"] if not each.startswith("--linger")]
        self.tool.run(*arguments, "--settle=300ms", account=self.account, in_pod=True)


@pytest.fixture
def installed(sandbox, tool, tmp_path, webhook, without_policies_afterwards):
    if sandbox.api.minor_version() < 30:
        need.skip("this Kubernetes has no ValidatingAdmissionPolicy")
    return Installed(sandbox, tool, tmp_path, webhook.port)


def test_the_repair_fills_every_target_that_a_later_version_adds(installed, sandbox):
    client = installed.client
    added = [
        objects.new(MUTATING, sandbox.unique("added"), webhooks=[sandbox.webhook(client)]),
        objects.crd(sandbox.group, client),
    ]
    assert installed.refusal_of(installed.project(sandbox.webhook(client, "added"), more=added), "") == ""

    installed.run("CronJob", "-repair")

    data = sandbox.secret()
    names = [(VALIDATING, installed.name), *((each["kind"], each["metadata"]["name"]) for each in added)]
    bundles = [bundle for name in names for bundle in sandbox.bundles(*name)]
    assert [accepts(each, Pair(data["tls.crt"], data["tls.key"]), sandbox.dns_name) for each in bundles] == [
        True
    ] * 4
    sandbox.delete(VALIDATING, installed.name)
    installed.run("CronJob", "serving-webhook-init")


def test_the_api_server_refuses_a_later_webhook_that_would_stay_broken(installed, sandbox):
    def for_pods(**fields):
        return sandbox.webhook(installed.client, "added", "pods") | {"namespaceSelector": {}} | fields

    def leaving_out(key, value):
        return {"matchExpressions": [{"key": key, "operator": "NotIn", "values": [value]}]}

    def with_bundle(bundle):
        return installed.client | {"caBundle": bundle}

    name, blocks = "kubernetes.io/metadata.name", "would refuse the pods that fill its caBundle"
    jobs = [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["jobs"]}]
    for added, complaint in [
        (sandbox.webhook(sandbox.client(service="other"), "added"), "no converted Certificate names"),
        (sandbox.webhook({"url": "https://other.example.com"}, "added"), "no converted Certificate names"),
        (sandbox.webhook(with_bundle("Cg=="), "added"), "placeholder"),
        (sandbox.webhook(with_bundle(""), "added"), "placeholder"),
        (for_pods(), blocks),
        (for_pods(rules=jobs), blocks),
        (for_pods(namespaceSelector=leaving_out(name, "kube-system")), blocks),
        (for_pods(objectSelector=leaving_out("app", "server")), blocks),
        (for_pods(namespaceSelector=leaving_out(name, sandbox.namespace)), ""),
        (for_pods(objectSelector={"matchLabels": {"inject": "yes"}}), ""),
        (for_pods(failurePolicy="Ignore"), ""),
    ]:
        refusal = installed.refusal_of(installed.project(added))
        assert complaint in refusal and (AGAIN in refusal) == bool(refusal) == bool(complaint), added

    for target in (
        objects.crd(sandbox.group, with_bundle("")),
        objects.apiservice(sandbox.group, with_bundle("")),
    ):
        assert "placeholder" in installed.refusal_of(installed.project(more=[target]))


def test_a_known_webhook_is_refused_once_it_matches_pods_and_no_patch_reaches_it(installed, sandbox):
    *others, target = installed.project()
    target["metadata"]["name"] = sandbox.unique("renamed")
    (webhook,) = target["webhooks"]
    webhook |= {"namespaceSelector": {}, "rules": sandbox.webhook(installed.client, resource="pods")["rules"]}
    webhook["clientConfig"] = installed.client | {"caBundle": objects.encode(sandbox.secret()["ca.crt"])}
    assert "would refuse the pods" in installed.refusal_of([*others, target])


def test_a_new_crd_that_helm_hides_from_the_patches_is_refused(installed, sandbox):
    def create(source):
        crd = annotated(objects.crd(sandbox.group, installed.client), source)
        return sandbox.api.request("POST", path(CRD) + "?dryRun=All", crd)

    assert "no patch reaches" in create(f"{sandbox.namespace}/serving").json()["message"]
    assert create("another/operator").ok


def test_the_old_policy_lets_the_next_conversion_in(installed, sandbox, tool, tmp_path):
    """Flux tries every object of a commit before it applies any."""
    later = installed.project(sandbox.webhook(sandbox.client(service="other"), "other"))
    installed.component = Component(tool, tmp_path, later, namespace=sandbox.namespace)
    assert installed.refusal_of(later) == ""
