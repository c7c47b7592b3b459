"""A release of the example chart on the node, and the ways to look at it."""

import json
import secrets
import socket
import ssl
import subprocess
import time

from single_node import add_to_dns, ctr

from harness import helm, objects, policies, traffic, wait
from harness.api import CRD, MUTATING, VALIDATING, path

NAME = "hook"
TIMEOUT = 240
# Hourly, as `convert` looks at the schedule, and next due when the tests are over.
NEVER = f"{(time.localtime().tm_min - 2) % 60} * * * *"
IMAGES = {
    "image": {"repository": "localhost/example-webhook", "tag": "test", "pullPolicy": "Never"},
    "webhook-init": {"image": {"repository": "localhost/webhook-init", "tag": "test", "pullPolicy": "Never"}},
}


class Release:
    """Its namespace enforces the restricted Pod Security profile. The webhooks watch `clients`."""

    cron_job = f"{NAME}-webhook-init"
    replicas = 2

    def __init__(self, admin, program, directory, quiet=False):
        self.quiet = quiet
        self.api = admin.api
        self.helm = program
        self.namespace = f"t{secrets.token_hex(4)}"
        self.clients = f"{self.namespace}-clients"
        self.group = f"{self.namespace}.example.com"
        self.chart = helm.copy_example(directory)
        # A test starts the CronJobs itself, or gives them a schedule.
        seldom = {"webhook-init": {"cronJob": {"schedule": NEVER, "repairSchedule": NEVER}}}
        self.values = helm.merged(IMAGES, seldom) | {"group": self.group}
        configuration = f"{NAME}.{self.namespace}"
        self.targets = [
            (VALIDATING, configuration),
            (MUTATING, configuration),
            (CRD, f"widgets.{self.group}"),
        ]

    def __enter__(self):
        restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.api.create(objects.new("Namespace", self.namespace, restricted))
        self.api.create(objects.new("Namespace", self.clients, {f"{self.group}/webhooks": "enabled"}))
        return self

    def __exit__(self, *_):
        if not self.quiet:
            self._print_state()
        policies.delete(self.api, self.namespace)
        for kind, name in self.targets:
            self.api.delete(kind, name)
        self.api.delete("Namespace", self.namespace)
        self.api.delete("Namespace", self.clients)

    # Changes.

    def configure(self, options):
        """Values of the library, for the next deploy."""
        self.values = helm.merged(self.values, {"webhook-init": options})

    def set_validity(self, validity):
        self.configure({"validity": validity})

    def set_reloading(self, reloads):
        """The example's server reloads wherever it mounts the Secret."""
        template = self.chart / "templates/deployment.yaml"
        template.write_text(template.read_text().replace("- --reload", "- --reload" if reloads else ""))

    def deploy_flags(self):
        return []

    def run_helm(self, command, *arguments, values=None):
        where = ("--namespace", self.namespace, f"--timeout={TIMEOUT}s")
        return self.helm.run(command, NAME, *where, *arguments, values=values)

    def deploy(self, command, change=None, flags=(), waits=("--wait", "--wait-for-jobs")):
        """`helm install` or `helm upgrade`, with this change to the values so far."""
        self.values = helm.merged(self.values, change or {})
        self.run_helm(command, self.chart, *waits, *self.deploy_flags(), *flags, values=self.values)

    def install(self):
        """Returns the pods' names, once the webhooks work."""
        self.deploy("install")
        self.await_jobs()
        pods = self.await_pods(self.replicas)
        self.await_admitted("/validate/labels")
        return pods

    @property
    def force(self):
        """The flags that make this Helm replace every object."""
        return (
            ["--force"] if self.helm.program.endswith("helm3") else ["--force-replace", "--server-side=false"]
        )

    def sync_pods(self):
        """Stands in for the kubelet's periodic update of mounted Secrets, which is off on this node."""
        for pod in self.pods():
            change = {"metadata": {"annotations": {"synced": secrets.token_hex(4)}}}
            self.api.patch("Pod", pod["metadata"]["name"], change, self.namespace)

    def helm_test(self):
        add_to_dns(self.api.get("Service", NAME, self.namespace))
        self.run_helm("test")

    def run_cron_job(self, *more_flags, name=""):
        template = self.api.get("CronJob", name or self.cron_job, self.namespace)["spec"]["jobTemplate"]
        template["spec"]["template"]["spec"]["containers"][0]["args"] += more_flags
        job = self.api.create(
            objects.new("Job", f"now-{secrets.token_hex(4)}", spec=template["spec"]), self.namespace
        )
        self.await_job(job["metadata"]["name"])

    def delete_a_pod(self):
        self.api.delete("Pod", self.pods()[0]["metadata"]["name"], self.namespace)

    # Waiting.

    def await_job(self, name):
        """It must pass at its first try."""

        def ended():
            status = self.api.get("Job", name, self.namespace)["status"]
            return status if status.get("succeeded") or status.get("failed") else None

        assert not wait.until(ended, f"the Job {name}", TIMEOUT).get("failed")

    def await_jobs(self):
        """Other than those that a CronJob starts and removes."""
        for job in self.api.items("Job", self.namespace):
            if not job["metadata"].get("ownerReferences"):
                self.await_job(job["metadata"]["name"])

    def await_pods(self, count, may_crash=False):
        """Returns the names of that many ready pods, once no other is left."""

        def settled():
            pods = self.pods()
            return pods if len(pods) == count and all(map(_is_ready, pods)) else None

        pods = wait.until(settled, f"{count} ready pods", TIMEOUT)
        for pod in pods:
            containers = pod["status"].get("initContainerStatuses", []) + pod["status"]["containerStatuses"]
            assert may_crash or not any(container["restartCount"] for container in containers)
        return {pod["metadata"]["name"] for pod in pods}

    def await_admitted(self, *paths):
        traffic.await_admitted(self.api, self.clients, *paths)

    def await_stored_certificate_served(self):
        stored = {self.secret()["tls.crt"].decode()}
        wait.until(lambda: self.served() == stored, "every pod to serve the stored certificate", 60)

    # Looking.

    def traffic(self):
        # A call made before kube-proxy knew the Service is remembered as unroutable for two minutes,
        # which fails any later call that draws the same source port.
        address = self.api.get("Service", NAME, self.namespace)["spec"]["clusterIP"]
        # It fails if there is no such entry.
        subprocess.run(["conntrack", "--delete", "--orig-dst", address], capture_output=True)
        return traffic.Traffic(self.clients, self.api, pause=0.1)

    def pods(self):
        return self.api.items("Pod", self.namespace, "app.kubernetes.io/name=example")

    def secret(self):
        return objects.secret_data(self.api.get("Secret", f"{NAME}-tls", self.namespace))

    def bundles(self):
        return [bundle for kind, name in self.targets for bundle in objects.bundles(self.api.get(kind, name))]

    def served(self):
        return {_certificate_at(pod["status"]["podIP"]) for pod in self.pods()}

    def create_config_map(self, labels=None):
        target = path("ConfigMap", "", self.clients) + "?dryRun=All"
        return self.api.request("POST", target, objects.new("ConfigMap", "probe", labels))

    def convert(self):
        """Stores a Widget as v1 and reads it as v2."""
        name = f"w{secrets.token_hex(4)}"
        widget = {"apiVersion": f"{self.group}/v1", "kind": "Widget", "metadata": {"name": name}, "size": 3}
        self.api.request("POST", f"/apis/{self.group}/v1/namespaces/{self.clients}/widgets", widget).checked()
        return self.api.request(
            "GET", f"/apis/{self.group}/v2/namespaces/{self.clients}/widgets/{name}"
        ).checked()

    def runtime_specs(self):
        """What containerd gave the containers of one pod, by name."""
        status = self.pods()[0]["status"]
        return {
            each["name"]: json.loads(ctr("containers", "info", "--spec", each["containerID"].split("//")[1]))
            for each in status.get("initContainerStatuses", []) + status["containerStatuses"]
        }

    def _print_state(self):
        """pytest shows this when the test fails."""
        for event in self.api.items("Event", self.namespace):
            if event["type"] != "Normal":
                print(event["involvedObject"]["name"], event["message"])
        for pod in self.api.items("Pod", self.namespace):
            name = pod["metadata"]["name"]
            for container in pod["spec"].get("initContainers", []) + pod["spec"]["containers"]:
                log = self.api.request(
                    "GET", f"{path('Pod', name, self.namespace)}/log?container={container['name']}"
                )
                print(f"--- {name} ({pod['status']['phase']}), {container['name']}\n{log.body.decode()}")


def _is_ready(pod):
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]


def _certificate_at(address):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with socket.create_connection((address, 9443), 10) as plain, context.wrap_socket(plain) as tls:
        tls.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        return ssl.DER_cert_to_PEM_cert(tls.getpeercert(binary_form=True))
