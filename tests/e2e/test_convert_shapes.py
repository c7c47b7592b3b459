"""Each shape that real projects' manifests have, and what `convert` makes of it."""

import pytest
import yaml
from operator_manifests import (
    ACCOUNT,
    INJECT,
    annotated,
    ca_chain,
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

from harness import objects
from harness.api import APISERVICE, CRD, MUTATING, VALIDATING

SIGNED = {"issuerRef": {"name": "signer"}}


def in_namespace(namespace, *items):
    return [item | {"metadata": item["metadata"] | {"namespace": namespace}} for item in items]


def test_a_self_signed_certificate_becomes_a_job_and_a_cron_job_before_the_webhooks(tool):
    converted = convert(tool, operator(dnsNames=["hook.demo.svc", "Hook.Example.com"], ipAddresses=["::1"]))
    roles = ["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]
    guard = ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]
    kinds = ["Deployment", "ServiceAccount", *roles, *guard, "CronJob", "Job", *["CronJob"] * 4, VALIDATING]
    assert [each["kind"] for each in converted.documents] == kinds
    assert converted.one("Deployment") == workload()
    # It matches ConfigMaps, such as our list of revocations.
    [exemption] = converted.one(VALIDATING)["webhooks"][0]["matchConditions"]
    assert exemption["name"] == "not-webhook-init"
    assert converted.one(VALIDATING) == configuration(entry(matchConditions=[exemption]))
    for kind in ("Job", "CronJob"):
        assert converted.flag("--host", kind) == ["hook.demo.svc", "hook.example.com", "::1"]
        assert converted.flag("--secret", kind) == ["hook-tls"]
    assert (converted.flag("--workload"), converted.flag("--workload", "CronJob")) == (
        [],
        ["deployment/hook"],
    )
    assert converted.flag("--replace-certificate", "CronJob") == []
    assert f"Certificate demo/serving: replaced by the Job and the CronJob {ACCOUNT}" in converted.log


def test_our_objects_follow_their_namespace(tool):
    converted = convert(tool, [*operator(), objects.new("Namespace", "demo")])
    assert [each["kind"] for each in converted.documents[2:4]] == ["Namespace", "ServiceAccount"]
    listed = {"apiVersion": "v1", "kind": "List", "items": [objects.new("Namespace", "demo"), *operator()]}
    assert [each["kind"] for each in convert(tool, [listed]).documents[:2]] == ["List", "ServiceAccount"]


@pytest.mark.parametrize(
    ("key", "source"),
    [
        (INJECT, "demo/serving"),
        (INJECT, "demo/root"),
        (f"{INJECT}-secret", "demo/hook-tls"),
        ("certmanager.k8s.io/inject-ca-from", "demo/serving"),
    ],
)
def test_a_whole_ca_chain_is_replaced(tool, key, source):
    target = annotated(annotated(configuration(), source, key), "kept", "note")
    converted = convert(tool, [*ca_chain(), certificate(**SIGNED), workload(), target])
    assert converted.all("Certificate") == converted.all("Issuer") == []
    assert converted.one(VALIDATING)["metadata"]["annotations"] == {"note": "kept"}
    assert (len(converted.all("Job")), converted.flag("--validating")) == (1, ["hook"])


def test_each_certificate_below_one_ca_gets_the_targets_that_call_it(tool):
    other = certificate("other", secretName="other-tls", dnsNames=["other.demo.svc"], **SIGNED)
    both = annotated(configuration(entry(), entry("other", "other")), "demo/root")
    one = annotated(configuration(entry("other", "other"), kind=MUTATING), "demo/root")
    converted = convert(tool, [*ca_chain(), certificate(**SIGNED), other, both, one])
    assert [converted.flag("--validating", index=index) for index in (1, 2)] == [["hook"], ["hook"]]
    assert [converted.flag("--mutating", index=index) for index in (1, 2)] == [[], ["hook"]]
    assert converted.flag("--ca-secret", index=1) == converted.flag("--ca-secret", index=2) == ["root-ca"]


CLIENT = certificate("client", secretName="client-tls", **SIGNED)


@pytest.mark.parametrize(
    ("others", "lasts"),
    [
        ([certificate(**SIGNED), workload()], False),
        ([certificate(**SIGNED), workload(), CLIENT], True),
        ([certificate(**SIGNED), workload(), workload("peer")], True),
        ([certificate(**SIGNED), workload(kind="StatefulSet", replicas=3)], True),
        ([certificate(**SIGNED), workload("reader", "root-ca")], True),
        ([certificate(usages=["server auth", "client auth"], **SIGNED), workload()], True),
    ],
    ids=["alone", "shared", "two workloads", "replicas that are peers", "read", "a client too"],
)
def test_a_ca_lasts_only_if_more_than_the_api_server_depends_on_it(tool, others, lasts):
    converted = convert(tool, [*ca_chain(), *others, annotated(configuration())])
    assert ("--is-ca" in converted.args()) == lasts
    assert converted.flag("--ca-secret", index=-1) == (["root-ca"] if lasts else [])


def test_a_cluster_issuers_ca_leaves_cert_managers_namespace(tool):
    root = certificate("root", secretName="root-ca", dnsNames=[], isCA=True, commonName="root")
    signed = {"issuerRef": {"kind": "ClusterIssuer", "name": "signer"}}
    converted = convert(
        tool,
        [
            *in_namespace("cert-manager", issuer(), root),
            issuer("signer", "ClusterIssuer", ca={"secretName": "root-ca"}),
            certificate(**signed),
            *in_namespace("peer", certificate("client", "peer", **signed)),
            annotated(configuration(), "cert-manager/root-ca", f"{INJECT}-secret"),
        ],
    )
    assert [converted.flag("--ca-secret", index=index) for index in range(3)] == [
        [],
        ["root-ca"],
        ["demo/root-ca"],
    ]
    assert {each["metadata"]["namespace"] for each in converted.all("Job")} == {"demo", "peer"}


def test_certificates_of_one_name_in_two_namespaces_share_no_object(tool):
    given = [issuer(kind="ClusterIssuer")]
    for name in ("a", "b"):
        serving = certificate(namespace=name, issuerRef={"kind": "ClusterIssuer", "name": "selfsigned"})
        client = objects.client_config(name, "hook", 443)
        target = annotated(configuration(entry(clientConfig=client), name=name), f"{name}/serving")
        given += [*in_namespace(name, serving, workload(f"in-{name}")), target]
    converted = convert(tool, given, namespace="")
    assert [converted.flag("--workload", "CronJob", index) for index in (0, 1)] == [
        ["deployment/in-a"],
        ["deployment/in-b"],
    ]
    names = [
        (each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"])
        for each in converted.documents
    ]
    assert len(set(names)) == len(names)


def test_a_certificate_that_nothing_refers_to_is_issued_for_pods_that_come_later(tool):
    metrics = certificate("metrics", secretName="metrics-tls", dnsNames=["metrics.demo.svc"])
    others = [
        workload("exporter", "metrics-tls-2"),
        *in_namespace("elsewhere", workload("far", "metrics-tls")),
    ]
    converted = convert(tool, [*operator(), metrics, *others])
    assert converted.flag("--secret", index=1) == ["metrics-tls"]
    assert converted.flag("--workload", "CronJob", 1) == []


def test_what_would_undo_the_bundle_is_removed(tool):
    client = objects.client_config("demo", "hook", 443, bundle=b"\n")
    service = annotated(objects.apiservice("example.com", client, insecureSkipTLSVerify=True))
    converted = convert(tool, [*operator(), service, annotated(objects.crd("example.com", client))])
    assert "caBundle:" not in converted.text
    assert "insecureSkipTLSVerify" not in converted.one(APISERVICE)["spec"]
    assert converted.flag("--apiservice") == ["v1.example.com"]


def test_a_crd_is_a_target_if_it_converts_through_our_service(tool):
    client = entry()["clientConfig"]
    crds = [
        annotated(objects.crd("example.com", None, "plains")),
        objects.crd("example.com", client, "forgottens"),
        objects.crd("example.com", client | {"caBundle": "b3du"}, "owns"),
        objects.crd("example.com", entry(service="other")["clientConfig"], "others"),
    ]
    converted = convert(tool, operator() + crds, "--crd=aparts.example.com")
    assert converted.flag("--crd") == ["aparts.example.com", "forgottens.example.com"]
    assert converted.all(CRD) == [objects.crd("example.com", None, "plains"), *crds[1:]]


@pytest.mark.parametrize(("name", "warns"), [("*.demo.svc", False), ("hook.default.svc", True)])
def test_the_name_that_the_api_server_calls_is_added(tool, name, warns):
    converted = convert(tool, operator(dnsNames=[name]))
    assert converted.flag("--host") == [name, "hook.demo.svc"]
    assert ("[NameMissing]" in converted.log) == warns


@pytest.mark.parametrize(
    ("spec", "flag", "value"),
    [
        ({}, "--key-type", "rsa-2048"),
        ({"privateKey": {"algorithm": "RSA"}}, "--key-type", "rsa-2048"),
        ({"privateKey": {"size": 4096}}, "--key-type", "rsa-4096"),
        ({"privateKey": {"algorithm": "ECDSA", "size": 384}}, "--key-type", "ecdsa-p384"),
        ({"isCA": False, "revisionHistoryLimit": 1, "uris": []}, "--validity", "365d"),
        ({"duration": "2160h0m0s"}, "--validity", "90d"),
        ({"renewBefore": "361h"}, "--renew-before", "1299600s"),
        ({"duration": "2400h", "renewBeforePercentage": 25}, "--renew-before", "25d"),
        ({"secretTemplate": {"labels": {"a": "b"}}}, "--secret-label", "a=b"),
        ({"secretTemplate": {"annotations": {"a": "$(b),c=d"}}}, "--secret-annotation", r"a=$$(b)\,c=d"),
    ],
)
def test_a_field_becomes_a_flag(tool, spec, flag, value):
    converted = convert(tool, operator(**spec))
    assert converted.flag(flag) == converted.flag(flag, "CronJob") == [value]
    assert "warning" not in converted.log


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ({"renewBefore": "1h"}, "not kept: renewBefore"),
        ({"privateKey": {"rotationPolicy": "Never"}}, "not kept: rotationPolicy"),
        ({"signatureAlgorithm": "SHA512WithRSA"}, "not kept: signatureAlgorithm"),
    ],
)
def test_no_field_is_dropped_in_silence(tool, spec, named):
    converted = convert(tool, operator(**spec))
    assert named in converted.log
    assert named in converted.flag("--warning")[0]


@pytest.mark.parametrize(
    "usages", [[], ["digital signature", "key encipherment", "server auth", "client auth"]]
)
def test_server_only_keeps_a_certificate_from_serving_a_client(tool, usages):
    converted = convert(tool, operator(usages=usages), "--server-only=serving")
    assert converted.flag("--usage") == ["digital-signature,key-encipherment,server-auth"]
    assert "[SuspiciousFlag]" in convert(tool, operator(usages=usages), "--server-only=hook-tls").log


@pytest.mark.parametrize("name", ["corp", "ClusterIssuer/corp", "clusterissuers/corp"])
def test_a_flag_says_that_an_issuer_is_self_signed(tool, name):
    server, _, *others = operator(issuerRef={"kind": "ClusterIssuer", "name": "corp"})
    assert convert(tool, [server, *others], "--self-signed", name).text == convert(tool, operator()).text
    assert (
        "--self-signed ClusterIssuer/corp"
        in run_convert(tool, others, "--self-signed=Issuer/corp", expect=1).err
    )


def test_the_namespace_may_be_given_as_to_kubectl(tool):
    assert convert(tool, operator(), "-n", "demo", namespace="").text == convert(tool, operator()).text


def test_the_user_names_webhooks_that_come_later(tool):
    given = [*operator()[:3], LATER, certificate("second", secretName="second-tls")]
    assert "as in --mutating late=CERTIFICATE" in run_convert(tool, given, "--mutating=late", expect=2).err
    converted = convert(tool, given, "--mutating=late=serving", "--apiservice=v1.example.com=second")
    assert (converted.flag("--mutating"), converted.flag("--apiservice", index=1)) == (
        ["late"],
        ["v1.example.com"],
    )
    assert ["--ignore-missing" in converted.args(kind) for kind in ("Job", "CronJob")] == [False, True]


def test_it_asks_for_each_kind_of_later_target_and_each_webhooks_certificate(tool):
    crds = [objects.crd("example.com", client) for client in (None, entry()["clientConfig"])]
    plain, converting = (
        objects.new("ConfigMap", "crds", data={"a": text_of([annotated(each)])}) for each in crds
    )
    assert convert(tool, [*operator(), plain]).flag("--crd") == []
    assert (
        "Name each with --crd" in run_convert(tool, [*operator(), converting], "--mutating=a", expect=1).err
    )
    two = [issuer(), *(certificate(name, secretName=name) for name in ("webhook", "injector"))]
    assert "demo/injector: it is a webhook's" in run_convert(tool, two, "--mutating=a=webhook", expect=1).err


def policy(**spec):
    return objects.new("NetworkPolicy", "own", spec={"podSelector": {}} | spec)


@pytest.mark.parametrize(
    ("given", "opened"),
    [
        (policy(policyTypes=["Ingress", "Egress"]), True),
        (policy(egress=[{"ports": [{"port": 53}]}]), True),
        (policy(egress=[]) | {"apiVersion": "cilium.io/v2", "kind": "CiliumNetworkPolicy"}, True),
        (policy(policyTypes=["Ingress"]), False),
        (policy(policyTypes=["Egress"], podSelector={"matchLabels": {"app": "hook"}}), False),
        (*in_namespace("elsewhere", policy(policyTypes=["Egress"])), False),
    ],
)
def test_our_pods_get_through_the_projects_network_policies(tool, given, opened):
    converted = convert(tool, [*operator(), given])
    ours = [each["spec"] for each in converted.all("NetworkPolicy") if each["metadata"]["name"] == ACCOUNT]
    pods = {"matchLabels": converted.pod("CronJob")["metadata"]["labels"]}
    assert ours == [{"podSelector": pods, "policyTypes": ["Egress"], "egress": [{}]}] * opened


def with_issuer(**spec):
    return [issuer(**spec), certificate(), workload()]


LATER = objects.new("ConfigMap", "later", data={"hook.yaml": f"{INJECT}: demo/serving"})
REFUSED = {
    "Certificate demo/serving: its issuer, ClusterIssuer corp, is not": operator(
        issuerRef={"kind": "ClusterIssuer", "name": "corp"}
    ),
    "Certificate demo/serving: its issuer, Issuer selfsigned, is not": operator(
        issuerRef={"name": "selfsigned", "group": "awspca.cert-manager.io"}
    ),
    "Issuer demo/selfsigned: it is of the type acme": with_issuer(acme={}),
    "Issuer demo/selfsigned: it is of the type vault": with_issuer(vault={}),
    "Issuer demo/selfsigned: no Certificate in the input makes its CA": with_issuer(
        ca={"secretName": "corp"}
    ),
    "its issuers form a loop": with_issuer(ca={"secretName": "hook-tls"}),
    "its field crlDistributionPoints": with_issuer(selfSigned={"crlDistributionPoints": ["http://crl"]}),
    "its usages leave out server auth": operator(usages=["client auth"]),
    "--usage 'flying' is not one of": operator(usages=["flying"]),
    "the certificate needs a --subject": operator(dnsNames=[])[:3],
    "its CA is for clients alone": [
        issuer(),
        certificate("root", secretName="root-ca", isCA=True, usages=["client auth"]),
        *ca_chain()[2:],
        CLIENT,
    ],
    "its Secret must stay in the namespace cert-manager, as its name is taken in demo": [
        *in_namespace("cert-manager", *ca_chain()[:2]),
        issuer("signer", "ClusterIssuer", ca={"secretName": "root-ca"}),
        certificate("root", issuerRef={"kind": "ClusterIssuer", "name": "signer"}),
    ],
    "a JKS keystore": operator(keystores={"jks": {"create": True}}),
    "needs a passwordSecretRef": operator(keystores={"pkcs12": {"create": True}}),
    "its field otherNames": operator(otherNames=[{"oid": "1.2.3"}]),
    "no webhook in the input trusts it": operator(secretName="webhook-server-cert")[:3],
    '"a.example.com,b.example.com" cannot hold a comma': [
        *operator(),
        annotated(objects.crd("example.com", entry()["clientConfig"]))
        | {"metadata": {"name": "a.example.com,b.example.com"}},
    ],
    '"a,deployment/b" cannot hold a comma': [*operator(), workload("a,deployment/b")],
    '"b,c=d" cannot hold a comma': operator(secretTemplate={"labels": {"a": "b,c=d"}}),
    "give `helm template` --api-versions cert-manager.io/v1": [workload(), annotated(configuration())],
    "Turn that subchart off": [
        *operator(),
        annotated(
            configuration(entry() | {"name": "webhook.cert-manager.io"}, name="cm"),
            "demo/cm-ca",
            f"{INJECT}-secret",
        ),
    ],
    "its field privateKey.newer": operator(privateKey={"newer": "a"}),
    "its key is rsa-1024": operator(privateKey={"size": 1024}),
    "too short for a daily CronJob": operator(duration="24h"),
    "is no DNS name": operator(dnsNames=["$(SERVICE).svc"]),
    "its Job would fail": operator(secretName="No_Name"),
    "writes the Secret hook-tls too": [*operator(), certificate("second")],
    "it is in the input twice": [*operator(), certificate()],
    "Secret demo/hook-tls: it sets tls.crt": [*operator(), objects.secret("hook-tls", {"tls.crt": b""})],
    "it sets tls.key": [*operator(), objects.secret("hook-tls", {"tls.key": b""})],
    "Pod demo/a: it asks Issuer": [
        *operator(),
        objects.new("Pod", "a", spec={"args": ["--issuer=selfsigned"]}),
    ],
    "convert needs that name": [*operator(), objects.new("ServiceAccount", ACCOUNT)],
    f"{VALIDATING} hook: its {INJECT} names": [annotated(configuration())],
    "the input has demo/serving, so check --namespace": [
        *operator()[:3],
        annotated(configuration(), "a/serving"),
    ],
    "only cainjector can act": [annotated(configuration(), "true", "cert-manager.io/inject-apiserver-ca")],
    "CertificateRequest demo/serving: only cert-manager": [certificate() | {"kind": "CertificateRequest"}],
    "it asks Issuer demo/selfsigned": [
        *operator(),
        annotated(objects.new("Service", "a"), "selfsigned", "cert-manager.io/issuer"),
    ],
    "ConfigMap demo/later: it holds an inject-ca-from": [*operator(), LATER],
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_it_cannot_convert_faithfully_it_refuses(tool, message):
    result = run_convert(tool, REFUSED[message], expect=1)
    assert result.out == ""
    assert message in result.err


def test_what_still_expects_cert_manager_is_left_with_a_warning(tool):
    role = objects.new(
        "ClusterRole", "manager", rules=[objects.rule("cert-manager.io", "certificates", "get")]
    )
    test = objects.new("Pod", "test", spec={"containers": [{"args": ["wget cert-manager-webhook"]}]})
    converted = convert(tool, [*operator(), role, annotated(test, "test", "helm.sh/hook")])
    assert converted.documents[-2:] == [role, test]
    assert converted.log.count("[CertManagerMentioned]") == 2


@pytest.mark.parametrize(
    ("server", "restarted", "reason"),
    [
        (workload(kind="DaemonSet"), ["daemonset/hook"], ""),
        (workload(kind="StatefulSet", replicas=2), ["statefulset/hook"], ""),
        (workload(strategy={"type": "Recreate"}), ["deployment/hook"], ""),
        (workload(kind="DaemonSet", updateStrategy={"type": "OnDelete"}), [], "PodsOutdated"),
    ],
)
def test_a_renewal_restarts_what_can_roll(tool, server, restarted, reason):
    converted = convert(tool, [server, *operator()[1:]])
    assert converted.flag("--workload", "CronJob") == restarted
    assert f"[{reason}]" in converted.log if reason else "warning" not in converted.log
    assert convert(tool, [server, *operator()[1:]], "--no-restart").flag("--workload", "CronJob") == []


@pytest.mark.parametrize(
    ("fields", "exempted"),
    [
        ({"namespaceSelector": {}}, True),
        ({"namespaceSelector": {"matchLabels": {"inject": "yes"}}}, True),
        ({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "other"}}}, True),
        ({"objectSelector": {"matchLabels": {"inject": "yes"}}}, False),
        ({"failurePolicy": "Ignore"}, False),
    ],
)
def test_a_webhook_gets_a_match_condition_only_if_it_may_refuse_a_pod_of_ours(tool, fields, exempted):
    pods = entry(resource="pods", **fields)
    converted = convert(
        tool, [*operator()[:3], annotated(configuration(pods, entry("other", resource="services")))]
    )
    first, second = converted.one(VALIDATING)["webhooks"]
    assert len(first.pop("matchConditions", [])) == exempted
    assert [first, second] == [pods, entry("other", resource="services")]


def test_the_install_job_gets_a_new_name_when_anything_in_the_deploy_changes(tool):
    def name(*entries, flags=(), server=None):
        given = [server or workload(), *operator()[1:3], annotated(configuration(*entries))]
        return convert(tool, given, *flags).one("Job")["metadata"]["name"]

    changed = [
        name(entry(), entry("more")),
        name(entry(timeoutSeconds=3)),
        name(flags=["--image-pull-secret=a"]),
        name(server=workload(replicas=3)),
    ]
    assert len({name(), name(), *changed}) == 5


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"jobs": {"nodeselector": {}}}, "no value jobs.nodeselector; it takes jobs.restartTimeout"),
        ({"resources": {"memory": "1Gi"}}, "no value resources.memory"),
        ({"jobs": {"nodeSelector": {"spot": True}}}, "jobs.nodeSelector.spot must be text"),
        ({"layout": "secret"}, "no value layout"),
        ({"jobs": {"tolerations": {"key": "a"}}}, "jobs.tolerations has the wrong type"),
        ({"jobs": {"restartTimeout": "soon"}}, "correct the manifests or --values"),
    ],
)
def test_a_wrong_value_is_refused(tool, tmp_path, values, message):
    (tmp_path / "values.yaml").write_text(yaml.safe_dump(values))
    assert message in run_convert(tool, operator(), "--values", tmp_path / "values.yaml", expect=1).err


def test_a_missing_flag_is_named(tool):
    assert "--image" in tool.run("convert", expect=2).err
    assert "give --namespace" in run_convert(tool, operator(), namespace="", expect=2).err
    assert "five fields" in run_convert(tool, operator(), "--schedule=daily", expect=2).err
    assert "whole name" in run_convert(tool, operator(), "--crd=widgets", expect=2).err


def test_a_workload_that_only_shares_the_secrets_name_is_not_restarted(tool):
    client, reader = workload("client", "other"), workload("reader", "other")
    client["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "SERVICE", "value": "hook-tls"}]
    reader["spec"]["template"]["spec"]["containers"][0]["args"] = ["--webhook-secret-name=hook-tls"]
    assert convert(tool, [*operator(), client, reader]).flag("--workload", "CronJob") == [
        "deployment/hook,deployment/reader"
    ]


def annotation_by_kind(converted, key):
    ours = [each for each in converted.documents if ACCOUNT in each["metadata"]["name"]]
    return [(each["kind"], each["metadata"].get("annotations", {}).get(key)) for each in ours]


def test_our_objects_join_the_sync_wave_of_their_targets(tool):
    wave = "argocd.argoproj.io/sync-wave"
    *others, target = operator()
    converted = convert(tool, [*others, annotated(target, "-1", wave)])
    assert {value for _, value in annotation_by_kind(converted, wave)} == {"-1"}


def test_pods_of_an_earlier_wave_get_the_secret_before_the_targets_exist(tool):
    wave = "argocd.argoproj.io/sync-wave"
    server, *others = operator()
    converted = convert(tool, [annotated(server, "-2", wave), *others])
    *early, last = annotation_by_kind(converted, wave)
    assert ({value for _, value in early}, last) == ({"-2"}, ("Job", None))
    assert ["--ignore-missing" in converted.args(index=index) for index in (0, 1)] == [True, False]


def test_hooks_of_helm_get_the_secret_in_time_and_a_bundle_each_time(tool):
    early = annotated(workload("migrate", kind="Job"), "pre-install", "helm.sh/hook")
    late = annotated(annotated(operator()[3], "post-install", "helm.sh/hook"), "5", "helm.sh/hook-weight")
    converted = convert(tool, [*operator()[:3], early, late])
    weights = annotation_by_kind(converted, "helm.sh/hook-weight")
    assert weights[0] == ("ServiceAccount", "-2")
    assert weights[-6:] == [("Job", "-1"), *[("CronJob", None)] * 4, ("Job", "6")]


def test_an_operator_that_may_create_targets_draws_a_warning_until_the_user_answers(tool):
    rule = objects.rule("admissionregistration.k8s.io", "mutatingwebhookconfigurations", "create")
    given = [*operator(), objects.new("ClusterRole", "manager", rules=[rule])]
    assert "[NoTargets]" in convert(tool, given).log
    for answer in ("--mutating=late", "--no-other-targets"):
        assert convert(tool, given, answer).flag("--warning") == []


def test_a_chart_with_its_cert_manager_option_off_passes_through(tool):
    given = [annotated(configuration(), "none")]
    converted = convert(tool, given)
    assert converted.documents == given
    assert "cert-manager option turned on" in converted.log


@pytest.mark.parametrize(
    ("schedule", "code"), [("0 4 * * *", 1), ("@weekly", 1), ("0 */2 * * *", 0), ("@hourly", 0)]
)
def test_a_short_duration_needs_a_frequent_schedule(tool, schedule, code):
    result = run_convert(tool, operator(duration="24h"), "--schedule", schedule, expect=code)
    assert ("--validity=1d" in result.out) == (code == 0)


def test_a_namespace_that_parts_a_workload_from_its_certificate_is_refused(tool):
    given = [workload(), *in_namespace("demo", *operator()[1:])]
    assert "whose Certificate is in demo" in run_convert(tool, given, namespace="dmeo", expect=2).err
    assert convert(tool, given).flag("--workload", "CronJob") == ["deployment/hook"]


@pytest.mark.parametrize("image", ["IMAGE", "https://registry.example.com/webhook-init:1"])
def test_an_image_that_no_node_could_pull_is_refused(tool, image):
    assert "--image takes" in run_convert(tool, operator(), f"--image={image}", expect=2).err
