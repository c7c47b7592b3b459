"""The forms that values take in people's charts."""

import pytest
import yaml
from rendered import (
    EVERY_JOB,
    arguments,
    expanded,
    job_for,
    job_pods,
    of_kind,
    only,
    our_containers,
    pod_of,
    scheduled,
)

from harness import ROOT
from harness.helm import VERSIONS, Helm, HelmError, copy_example, merged

DEFAULTS = yaml.safe_load((ROOT / "charts/webhook-init/values.yaml").read_text())
EXAMPLE = yaml.safe_load((ROOT / "charts/example/values.yaml").read_text())["webhook-init"]
REMOVABLE = ("resources", "securityContext")


@pytest.fixture(params=VERSIONS)
def each_helm(request, scratch):
    return Helm(request.param, scratch)


def test_annotations_arrive_whole(each_helm, example, sandbox, tool):
    texts = ["Prune=false,Delete=false", r"a\,b=c", r"a\\,b", "ends\\", ",a,,b=c,", "", " a ", "[a,b]"]
    texts += ["$(A)", "$$(A)", "$$", "$", '{"a": "b", "c=d": 1}', "one\n---\ntwo\n", "é\u00a0😀", "{{ no }}"]
    given = {f"example.com/n{index}": text for index, text in enumerate(texts)}
    values = {
        "secret": {"annotations": given | {"number": 20240101}, "labels": {"on": True}},
        "extraEnv": [{"name": "A", "value": "expanded"}],
        "validating": [sandbox.validating()],
        "mutating": [],
        "crds": [],
    }
    documents = each_helm.template(example, {"webhook-init": values}, namespace=sandbox.namespace)
    [(container, _)] = our_containers([job_for(documents, "upgrade")])

    tool.run(*expanded(container), account=sandbox.admin)

    metadata = sandbox.get("Secret", "hook-tls")["metadata"]
    stored = {key: text for key, text in metadata["annotations"].items() if "webhook-init/" not in key}
    assert stored == given | {"number": "20240101"}
    assert metadata["labels"]["on"] == "true"


def test_a_proxy_keeps_its_dollars_and_can_name_a_variable(render):
    values = {"proxyUrl": "http://$(A):pa$$word@proxy", "extraEnv": [{"name": "A", "value": "me"}]}

    for container, _ in our_containers(render(values)):
        assert "--proxy-url=http://me:pa$$word@proxy" in expanded(container)


@pytest.mark.parametrize(
    ("image", "registry", "name"),
    [
        (
            {"repository": "team/init", "tag": 20240101},
            "mirror.example/",
            "mirror.example/team/init:20240101",
        ),
        ({"repository": "init", "tag": 0, "registry": "own.example"}, "mirror:5000", "mirror:5000/init:0"),
        ({"repository": "init", "tag": "1.10", "registry": "own.example"}, None, "own.example/init:1.10"),
        ({"repository": "own.example/init", "tag": "a"}, "mirror.example", "own.example/init:a"),
        ({"repository": "own:5000/init", "tag": "a"}, "mirror.example", "own:5000/init:a"),
        ({"repository": "localhost/init", "tag": "a"}, "mirror.example", "localhost/init:a"),
    ],
)
def test_the_image_name(helm, example, image, registry, name):
    documents = helm.template(
        example, {"global": {"imageRegistry": registry}, "webhook-init": {"image": image}}
    )

    assert {container["image"] for container, _ in our_containers(documents)} == {name}


def test_global_values_reach_every_pod(each_helm, example):
    values = {
        "global": {"imagePullSecrets": ["a", {"name": "b"}], "imageRegistry": "mirror.example"},
        "image": {"repository": "server"},
        "webhook-init": {"imagePullSecrets": [{"name": "c"}, "a"], "image": {"pullSecrets": ["d"]}},
    }

    documents = each_helm.template(
        example, values, flags=["--set=image.tag=7,webhook-init.image.tag=20240101"]
    )

    for container, pod in our_containers(documents):
        assert pod["imagePullSecrets"] == [{"name": name} for name in "abcd"]
        assert container["image"].endswith(":20240101")
    assert (
        pod_of(only(documents, "Deployment"))["spec"]["containers"][0]["image"] == "mirror.example/server:7"
    )


def nulls(values, depth):
    return {
        key: nulls(value, depth - 1) if depth and value and isinstance(value, dict) else None
        for key, value in values.items()
        if key not in (*REMOVABLE, "enabled")
    }


def test_null_and_absent_values_mean_the_defaults(each_helm, example, tmp_path):
    usual = each_helm.template(example)

    for depth in (0, 1):
        assert each_helm.template(example, {"webhook-init": merged(nulls(DEFAULTS, depth), EXAMPLE)}) == usual

    bare = copy_example(tmp_path)
    (bare / "charts/webhook-init/values.yaml").write_text(
        yaml.dump({key: DEFAULTS[key] for key in REMOVABLE})
    )
    assert each_helm.template(bare) == usual


def test_null_removes(each_helm, example):
    values = {
        "resources": {"limits": {"cpu": None}, "requests": None},
        "securityContext": {"seccompProfile": None},
        "cronJob": {"enabled": None},
        "labels": {"gone": None},
    }

    documents = each_helm.template(example, {"webhook-init": values})

    assert not of_kind(documents, "CronJob")
    assert "gone" not in job_for(documents, "upgrade")["metadata"]["labels"]
    for container, _ in our_containers(documents):
        assert container["resources"] == {"limits": {"memory": "16Mi"}}
        assert "seccompProfile" not in container["securityContext"]


@pytest.mark.parametrize(
    ("values", "limit"),
    [
        ({"keyType": "rsa-4096"}, "1"),
        ({"extraArgs": ["--key-type", "rsa-2048"]}, "1"),
        ({"keyType": "rsa-4096", "issuer": "cert-manager"}, "200m"),
        ({"keyType": "rsa-4096", "resources": {"limits": {"cpu": "50m"}}}, "50m"),
        ({"resources": {"requests": {"cpu": "250m"}}}, "250m"),
        ({"resources": {"requests": {"cpu": 0.5}}}, 0.5),
        ({"resources": {"limits": {"cpu": ""}}}, None),
    ],
)
def test_the_cpu_limit_follows_the_key_and_the_request(render, values, limit):
    assert {each["resources"]["limits"].get("cpu") for each, _ in our_containers(render(values))} == {limit}


@pytest.mark.parametrize(("pod_user", "our_user"), [(0, 65532), (1000, None)])
def test_our_container_inherits_any_user_but_root(helm, example, pod_user, our_user):
    pod = {"podSecurityContext": {"runAsUser": pod_user, "runAsGroup": 0}}
    values = pod | {"securityContext": {"runAsNonRoot": False}, "webhook-init": {"jobs": pod}}

    for container, _ in our_containers(helm.template(example, values)):
        assert container["securityContext"]["runAsNonRoot"]
        assert container["securityContext"].get("runAsUser") == our_user


def test_the_example_refuses_a_server_that_could_not_start(helm, example):
    with pytest.raises(HelmError, match=r"set securityContext\.runAsUser"):
        helm.template(example, {"podSecurityContext": {"runAsUser": 0}})


def test_every_pod_asks_for_linux(render):
    documents = render(EVERY_JOB | {"layout": "secret"})

    pods = [*job_pods(documents), pod_of(only(documents, "Deployment"))]
    assert [pod["spec"]["nodeSelector"] for pod in pods] == [{"kubernetes.io/os": "linux"}] * 10


def test_jobs_take_annotations_and_a_time_to_live(render):
    annotations = {"team": "a", "helm.sh/hook": "post-install", "argocd.argoproj.io/hook": "Sync"}
    jobs = {"annotations": annotations, "ttlSecondsAfterFinished": 0}

    documents = render(EVERY_JOB | {"layout": "secret", "jobs": jobs})

    daily = scheduled(documents)["spec"]["jobTemplate"]
    install, uninstall, forcing = (job_for(documents, purpose) for purpose in ("install", "uninstall", "job"))
    for job in (daily, install, uninstall):
        assert (job["metadata"]["annotations"]["team"], job["spec"]["ttlSecondsAfterFinished"]) == ("a", 0)
    assert "ttlSecondsAfterFinished" not in forcing["spec"]
    assert uninstall["metadata"]["annotations"]["helm.sh/hook"] == "pre-delete"
    assert "argocd.argoproj.io/hook" not in uninstall["metadata"]["annotations"]


@pytest.fixture
def any_values(tmp_path):
    """The example, without the schema that refuses values of other charts."""
    chart = copy_example(tmp_path)
    (chart / "values.schema.json").unlink()
    return chart


def test_the_jobs_inherit_what_lets_the_charts_own_pods_start(helm, any_values):
    host = {"tolerations": [{"key": "system", "operator": "Exists"}], "imagePullSecrets": [{"name": "host"}]}

    for pod in job_pods(helm.template(any_values, host | {"webhook-init": {"imagePullSecrets": ["ours"]}})):
        assert pod["spec"]["tolerations"] == host["tolerations"]
        assert pod["spec"]["imagePullSecrets"] == [{"name": "ours"}, {"name": "host"}]
    own = {"jobs": {"tolerations": [{"key": "own", "operator": "Exists"}]}}
    for pod in job_pods(helm.template(any_values, host | {"webhook-init": own})):
        assert pod["spec"]["tolerations"] == own["jobs"]["tolerations"]


@pytest.mark.parametrize(
    "values",
    [
        {"namespaceOverride": "other"},
        {
            "namespaceOverride": "unused",
            "where": "other",
            "webhook-init": {"namespace": "{{ .Values.where }}"},
        },
    ],
)
def test_everything_of_ours_follows_the_namespace(helm, any_values, values):
    everything = EVERY_JOB | {"policies": {"force": True}, "prometheusRule": {"enabled": True}}
    documents = helm.template(any_values, merged(values, {"webhook-init": everything}), namespace="release")

    ours = [each for each in documents if "webhook-init" in each["metadata"]["name"]]
    assert {each["metadata"].get("namespace") for each in ours} == {"other", None}
    # The example names its configurations after the release's namespace.
    assert "release" not in str(ours).replace("hook.release", "").replace("{{ $labels", "")


@pytest.mark.parametrize(("mode", "flag"), [("", "0644"), ("0600", "0600")])
def test_any_user_can_read_the_key_unless_its_mode_is_set(render, mode, flag):
    assert f"--key-mode={flag}" in arguments(only(render({"keyMode": mode}), "Deployment"))
