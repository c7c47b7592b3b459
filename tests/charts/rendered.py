"""Ways to look into rendered manifests, and values that turn every part on."""

import re

EVERY_JOB = {"job": {"id": "once", "force": True, "revoke": True}, "uninstallJob": {"enabled": True}}


def of_kind(documents, kind):
    return [document for document in documents if document["kind"] == kind]


def only(documents, kind):
    [document] = of_kind(documents, kind)
    return document


def repair(documents):
    [cron_job] = [
        each for each in of_kind(documents, "CronJob") if each["metadata"]["name"].endswith("-repair")
    ]
    return cron_job


def scheduled(documents):
    """The CronJob that renews."""
    running = [each for each in of_kind(documents, "CronJob") if not each["spec"].get("suspend")]
    [cron_job] = [each for each in running if not each["metadata"]["name"].endswith("-repair")]
    return cron_job


def pod_of(document):
    """The metadata and spec of the pods that it makes, or None."""
    match document["kind"]:
        case "Pod":
            return document
        case "Deployment" | "Job":
            return document["spec"]["template"]
        case "CronJob":
            return document["spec"]["jobTemplate"]["spec"]["template"]
    return None


def job_pods(documents):
    return [pod_of(document) for document in documents if document["kind"] in ("Job", "CronJob", "Pod")]


def our_containers(documents):
    """Each container that runs webhook-init, with its pod's spec."""
    return [
        (container, pod["spec"])
        for pod in filter(None, map(pod_of, documents))
        for container in (pod["spec"].get("initContainers") or []) + pod["spec"]["containers"]
        if "webhook-init" in container["name"]
    ]


def arguments(document):
    [(container, _)] = our_containers([document])
    return container["args"]


def expanded(container, variables=None):
    """Its args as the kubelet passes them on: $$ is $, and $(NAME) is a variable if there is one."""
    known = (variables or {}) | {
        each["name"]: each.get("value", "a-field") for each in container.get("env", [])
    }
    return [
        re.sub(
            r"\$\$|\$\(([^)]*)\)",
            lambda found: "$" if found[0] == "$$" else known.get(found[1], found[0]),
            text,
        )
        for text in container["args"]
    ]


def job_for(documents, purpose):
    [job] = [
        job for job in of_kind(documents, "Job") if f"-webhook-init-{purpose}" in job["metadata"]["name"]
    ]
    return job


def permissions(documents, account):
    """What the account may do, as a set of (namespace or "cluster", group, resource, name, verb)."""

    def scope(document):
        return document["metadata"].get("namespace", "cluster")

    bound = {
        (scope(binding), binding["roleRef"]["kind"], binding["roleRef"]["name"])
        for binding in of_kind(documents, "RoleBinding") + of_kind(documents, "ClusterRoleBinding")
        if account in [subject["name"] for subject in binding["subjects"]]
    }
    return {
        (scope(role), group, resource, name, verb)
        for role in documents
        if (scope(role), role["kind"], role["metadata"]["name"]) in bound
        for rule in role["rules"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for name in rule.get("resourceNames") or ["*"]
        for verb in rule["verbs"]
    }
