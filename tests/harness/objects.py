"""Builders for Kubernetes objects, and readers for the fields that tests look at."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

import yaml

from harness.api import API_VERSIONS, APISERVICE, CRD, Object


def from_yaml(text: str) -> list[Object]:
    """The documents that are not empty. libyaml reads them much faster than PyYAML's own parser."""
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def encode(content: bytes) -> str:
    return b64encode(content).decode()


def new(kind: str, name: str, labels: dict[str, str] | None = None, **fields: Any) -> Object:
    metadata = {"name": name, "labels": labels} if labels else {"name": name}
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": metadata, **fields}


def rule(group: str, resource: str, verbs: str, names: Iterable[str] = ()) -> Object:
    """For example rule("", "secrets", "get create patch", ["hook-tls"])."""
    named = {"resourceNames": listed} if (listed := list(names)) else {}
    return {"apiGroups": [group], "resources": [resource], "verbs": verbs.split()} | named


def secret(name: str, data: dict[str, bytes], secret_type: str = "Opaque") -> Object:
    return new("Secret", name, type=secret_type, data={key: encode(value) for key, value in data.items()})


def loopback_service(name: str) -> Object:
    """Makes the API server dial loopback and still verify the name SERVICE.NAMESPACE.svc."""
    return new("Service", name, spec={"type": "ExternalName", "externalName": "localhost"})


def client_config(namespace: str, service: str, port: int, path: str = "/", bundle: bytes = b"") -> Object:
    config: Object = {"service": {"namespace": namespace, "name": service, "port": port, "path": path}}
    return config | ({"caBundle": encode(bundle)} if bundle else {})


def webhook_entry(name: str, client: Object, namespace: str, resource: str = "configmaps") -> Object:
    """Fails closed, for one core resource in one namespace."""
    # Most tests start no server, and so could not write the ConfigMap of revocations.
    not_ours = {"key": "app.kubernetes.io/managed-by", "operator": "NotIn", "values": ["webhook-init"]}
    return ({"objectSelector": {"matchExpressions": [not_ours]}} if resource == "configmaps" else {}) | {
        "name": name,
        "clientConfig": client,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [
            {
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "operations": ["CREATE", "UPDATE"],
                "resources": [resource],
            }
        ],
    }


def crd(
    group: str, client: Object | None, plural: str = "widgets", labels: dict[str, str] | None = None
) -> Object:
    """Stored as v1 and also served as v2. With no client its conversion strategy is None."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec: Object = {
        "group": group,
        "scope": "Namespaced",
        "names": {"plural": plural, "kind": plural.capitalize().removesuffix("s")},
        "versions": [
            {"name": name, "served": True, "storage": name == "v1", "schema": schema} for name in ("v1", "v2")
        ],
    }
    if client:
        webhook = {"clientConfig": client, "conversionReviewVersions": ["v1"]}
        spec["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    return new(CRD, f"{plural}.{group}", labels, spec=spec)


def apiservice(group: str, client: Object, labels: dict[str, str] | None = None, **fields: Any) -> Object:
    service = {key: value for key, value in client["service"].items() if key != "path"}
    spec = {"group": group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100}
    return new(APISERVICE, f"v1.{group}", labels, spec=spec | client | {"service": service} | fields)


def secret_data(item: Object) -> dict[str, bytes]:
    return {key: b64decode(value or "") for key, value in item.get("data", {}).items()}


def bundles(target: Object) -> list[bytes]:
    """Each caBundle of a configuration, a CRD or an APIService; empty where none is set."""
    if target["kind"] == APISERVICE:
        holders = [target["spec"]]
    elif target["kind"] == CRD:
        holders = [target["spec"]["conversion"]["webhook"]["clientConfig"]]
    else:
        holders = [entry["clientConfig"] for entry in target.get("webhooks", [])]
    return [b64decode(holder.get("caBundle", "")) for holder in holders]
