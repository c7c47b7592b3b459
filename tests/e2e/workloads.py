"""A workload whose controller the test plays, as none runs beside the API server."""

from __future__ import annotations

import itertools
from datetime import datetime
from typing import Any

from hook_release import Release

from harness import objects, wait
from harness.api import Object
from harness.proxy import Hook
from harness.sandbox import Sandbox

_CONTAINERS = {"containers": [{"name": "server", "image": "none"}]}


def with_init_container(*args: str) -> Object:
    """A pod's spec."""
    return _CONTAINERS | {"initContainers": [{"name": "webhook-init", "image": "none", "args": list(args)}]}


def with_volume(**source: object) -> Object:
    """A pod's spec."""
    server = _CONTAINERS["containers"][0] | {"volumeMounts": [{"name": "certs", "mountPath": "/certs"}]}
    return {"containers": [server], "volumes": [{"name": "certs", **source}]}


def report_running(sandbox: Sandbox, pod: str, since: datetime) -> None:
    state = {"running": {"startedAt": f"{since:%FT%TZ}"}}
    server = {"name": "server", "image": "none", "imageID": "", "ready": True, "restartCount": 0}
    status = {"phase": "Running", "containerStatuses": [server | {"state": state}]}
    sandbox.patch("Pod", pod, {"status": status}, "status")


def create_pod(
    sandbox: Sandbox, name: str, labels: dict[str, str], spec: Object = _CONTAINERS, **metadata: object
) -> str:
    sandbox.api.apply(objects.new("ServiceAccount", "default"), sandbox.namespace)
    pod = objects.new("Pod", name, labels, spec=spec)
    pod["metadata"] |= metadata
    sandbox.create(pod)
    return name


class Workload:
    """It starts rolled out, with one pod. Unless `pod_spec` differs, an initContainer reads hook-tls."""

    def __init__(
        self,
        sandbox: Sandbox,
        kind: str = "Deployment",
        name: str = "hook",
        pod_spec: Object | None = None,
        **spec: object,
    ):
        self.sandbox = sandbox
        self.kind = kind
        self.name = name
        self.flag = f"--restart={kind.lower()}/{name}"
        self.rules = [
            objects.rule("apps", f"{kind.lower()}s", "get patch", [name]),
            objects.rule("", "pods", "list"),
        ]
        self.labels = {"app": name}
        self._serial = itertools.count()
        pod_spec = pod_spec or with_init_container("run", "--service", sandbox.service, "--cert-dir=/certs")
        template = {"metadata": {"labels": self.labels}, "spec": pod_spec}
        spec |= {"selector": {"matchLabels": self.labels}, "template": template}
        sandbox.create(objects.new(kind, name, spec=spec))
        self.pod = self.start_pod()
        self.report()

    def get(self) -> Object:
        return self.sandbox.get(self.kind, self.name)

    @property
    def generation(self) -> int:
        return self.get()["metadata"]["generation"]

    def await_restart(self) -> None:
        wait.until(lambda: self.get()["status"]["observedGeneration"] < self.generation, "a new template")

    def start_pod(self) -> str:
        workload = self.get()
        owner = {"apiVersion": "apps/v1", "kind": self.kind, "name": self.name, "controller": True}
        if self.kind == "Deployment":
            owner |= {"kind": "ReplicaSet", "name": f"{self.name}-5d4f8c7b9"}
        return create_pod(
            self.sandbox,
            f"{self.name}-{next(self._serial)}",
            self.labels,
            workload["spec"]["template"]["spec"],
            annotations=workload["spec"]["template"]["metadata"].get("annotations", {}),
            ownerReferences=[owner | {"uid": workload["metadata"]["uid"]}],
            # Stands in for the grace period.
            finalizers=["example.com/running"],
        )

    def report(self, updated: int = 1, available: int = 1, existing: int = 1, **more: object) -> None:
        if self.kind == "DaemonSet":
            status = {
                "desiredNumberScheduled": 1,
                "updatedNumberScheduled": updated,
                "numberAvailable": available,
            }
        else:
            status = {"replicas": existing, "updatedReplicas": updated}
            status |= {"readyReplicas": available, "availableReplicas": available}
        status |= {"observedGeneration": self.generation, **more}
        self.sandbox.patch(self.kind, self.name, {"status": status}, "status")

    def roll(self) -> str:
        """Returns the old pod, which is terminating and no longer counted in the status."""
        old, self.pod = self.pod, self.start_pod()
        self.sandbox.delete("Pod", old)
        self.report()
        return old

    def end(self, pod: str) -> None:
        self.sandbox.patch("Pod", pod, {"metadata": {"finalizers": None}})

    def roll_at_once(self, _: object = None) -> None:
        """Fits a proxy hook."""
        if self.get()["status"]["observedGeneration"] < self.generation:
            self.end(self.roll())


def rolling(release: Release, **options: Any) -> Workload:
    """A Deployment that rolls as soon as its template changes, and that the release may restart."""
    workload = Workload(release.sandbox, **options)
    release.allow(*workload.rules)
    release.proxy.add(Hook("PATCH", f"/deployments/{workload.name}", times=None, after=workload.roll_at_once))
    return workload


def select_pods(
    sandbox: Sandbox, service: str, labels: dict[str, str], target_port: int | str = 9443
) -> None:
    """Makes this a Service with a selector. The API server can then no longer call the test's webhook."""
    sandbox.delete("Service", service)
    ports = [{"name": "metrics", "port": 1}, {"name": "https", "port": 443, "targetPort": target_port}]
    sandbox.create(objects.new("Service", service, spec={"selector": labels, "ports": ports}))


def report_loopback_address(sandbox: Sandbox, pod: str) -> None:
    sandbox.patch("Pod", pod, {"status": {"phase": "Running", "podIP": "127.0.0.1"}}, "status")
