"""Two converted workloads under one CA. Each reads its Secret only once, and keeps calling the other."""

import json
import subprocess
import threading
from collections import Counter

import pytest
import yaml
from release import IMAGES, NEVER, TIMEOUT

from harness import helm, objects, wait
from harness.api import path
from harness.tool import binary

PEERS = {"left": "right", "right": "left"}


def certificate(name, issuer, **spec):
    return objects.new("Certificate", name, spec={"secretName": name, "issuerRef": {"name": issuer}} | spec)


def peer(name, other):
    labels = {"app.kubernetes.io/name": "example", "peer": name}
    server = {
        "name": "server",
        "image": "{repository}:{tag}".format(**IMAGES["image"]),
        "imagePullPolicy": "Never",
        "args": ["/certs", f"--peer=$({other.upper()}_SERVICE_HOST)"],
        "volumeMounts": [{"name": "certs", "mountPath": "/certs"}],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    pod = {
        "containers": [server],
        "volumes": [{"name": "certs", "secret": {"secretName": name}}],
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": 1,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }
    template = {"metadata": {"labels": labels}, "spec": pod}
    return [
        objects.new("Service", name, spec={"selector": labels, "ports": [{"port": 9443}]}),
        certificate(name, "shared", dnsNames=[name]),
        objects.new("Deployment", name, spec={"selector": {"matchLabels": labels}, "template": template}),
    ]


class Handshakes:
    """A pod stops calling some seconds before it goes, so its last log that we read is whole."""

    def __init__(self, release):
        self._release, self._logs = release, {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._read)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()

    def _read(self):
        while not self._stopping.wait(0.5):
            for name in (pod["metadata"]["name"] for pod in self._release.pods()):
                reply = self._release.api.request("GET", f"{path('Pod', name, self._release.namespace)}/log")
                self._logs[name] = self._logs.get(name, Counter()) | Counter(reply.body.decode().splitlines())

    def await_more(self):
        """From each of the newest pods."""
        pods = sorted(self._release.pods(), key=lambda pod: pod["metadata"]["creationTimestamp"])
        for name in {pod["metadata"]["labels"]["peer"]: pod["metadata"]["name"] for pod in pods}.values():
            goal = self._accepted(name) + 5
            wait.until(lambda: self._accepted(name) >= goal, f"handshakes from {name}", TIMEOUT)  # noqa: B023

    def _accepted(self, name):
        return self._logs.get(name, Counter())["peer accepted"]

    @property
    def total(self):
        return sum(self._logs.values(), Counter())


@pytest.mark.parametrize("release", helm.VERSIONS[:1], indirect=True)
def test_no_handshake_fails_through_the_renewal_of_each_certificate_and_of_their_ca(release, tmp_path):
    manifests = [
        objects.new("Issuer", "selfsigned", spec={"selfSigned": {}}),
        certificate("ca", "selfsigned", isCA=True, commonName="peers"),
        objects.new("Issuer", "shared", spec={"ca": {"secretName": "ca"}}),
        *(each for pair in PEERS.items() for each in peer(*pair)),
    ]
    (tmp_path / "jobs.yaml").write_text("image: {pullPolicy: Never}")
    flags = [
        "--image=localhost/webhook-init:test",
        f"--schedule={NEVER}",
        "--policies=false",
        f"--values={tmp_path}/jobs.yaml",
    ]
    text = yaml.safe_dump_all(yaml.safe_load(json.dumps(manifests)))
    converted = subprocess.check_output(
        [binary(), "convert", "-n", release.namespace, *flags], input=text.encode()
    )
    # A pod that starts before its Secret exists would wait out the kubelet's back-off.
    documents = list(filter(None, yaml.safe_load_all(converted)))
    for are_workloads in (False, True):
        for item in documents:
            if (item["kind"] == "Deployment") == are_workloads:
                release.api.apply(item, release.namespace)
        release.await_jobs()
    release.await_pods(2)

    def secret(name):
        return objects.secret_data(release.api.get("Secret", name, release.namespace))

    first_ca = secret("ca")["tls.crt"]
    with Handshakes(release) as handshakes:
        handshakes.await_more()
        # So older and newer certificates meet, under the old and the renewed CA.
        for name in ("left", "ca", "right", "left"):
            # They would otherwise keep their certificates for months.
            restart = [f"--restart=deployment/{name}"] if name in PEERS else []
            release.run_cron_job("--force", *restart, name=f"{name}-webhook-init")
            handshakes.await_more()
    print(handshakes.total)
    assert handshakes.total["peer refused"] == 0
    assert secret("ca")["tls.crt"] != first_ca
    assert all(secret(name)["ca.crt"].startswith(secret("ca")["tls.crt"]) for name in PEERS)
