"""An incident, handled with nothing but kubectl and the commands that the chart's notes print."""

import os
import re
import subprocess

import pytest
from release import NAME, TIMEOUT

from harness import certs, helm, need, objects, wait
from harness.api import VALIDATING


class Notes:
    def __init__(self, release, kubeconfig):
        need.program("kubectl")
        self.release = release
        self.environment = {"PATH": os.environ["PATH"], "KUBECONFIG": str(kubeconfig)}
        # kubectl keeps its cache there, or else in the working directory.
        self.environment["HOME"] = str(kubeconfig.parent)
        text = release.helm.run("get", "notes", NAME, "--namespace", release.namespace)
        found = re.findall(r"^(\w+) .*:\n  (job=.*)\n  (for .*)$", text, re.MULTILINE)
        self.commands = {task: pair for task, *pair in found}

    def shell(self, script):
        return subprocess.run(["sh", "-c", script], env=self.environment, capture_output=True, text=True)

    def start(self, task):
        done = self.shell(self.commands[task][0] + '; echo "$job"')
        assert done.stderr == ""
        return done.stdout.strip()

    def log(self, task, job):
        return self.shell(f"job={job}; {self.commands[task][1]}").stdout

    def do(self, task):
        return self.log(task, self.start(task))


# The notes are the same under both versions of Helm.
@pytest.mark.parametrize("release", helm.VERSIONS[:1], indirect=True)
def test_a_wiped_bundle_and_a_leaked_key(release, admin):
    api, namespace = release.api, release.namespace
    release.deploy("install", {"webhook-init": {"policies": {"keep": False}, "settle": "5s"}})
    release.await_pods(2)
    release.await_admitted("/mutate", "/validate/labels")
    notes = Notes(release, admin.kubeconfig)

    wipe = [{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]
    api.patch(VALIDATING, release.targets[0][1], wipe)
    assert "[BundleEmpty]" in notes.do("Check")
    assert "added 1 CA" in notes.do("Repair")
    release.await_admitted("/mutate", "/validate/labels")
    leaked = set(certs.fingerprints(release.secret()["ca.crt"]))

    with release.traffic() as traffic:
        job = notes.start("Revoke").split("/")[1]
        renewed = wait.until(lambda: release.secret().get("next.crt"), "the renewal to begin", TIMEOUT)
        [first] = api.items("Pod", namespace, f"job-name={job}")
        api.delete("Pod", first["metadata"]["name"], namespace)
        wait.until(lambda: api.get("Job", job, namespace)["status"].get("succeeded"), "a retry", TIMEOUT)
        traffic.await_more(20)

    assert traffic.failures == []
    print(traffic.successes, "admissions passed")
    assert "already happened" in notes.log("Revoke", f"job/{job}")
    assert release.served() == {renewed.decode()}
    assert all(leaked.isdisjoint(certs.fingerprints(bundle)) for bundle in release.bundles())
    assert notes.do("Check").endswith("OK\n")
    reasons = {
        each["reason"] for each in api.items("Event", namespace) if each["involvedObject"]["kind"] == "Secret"
    }
    assert reasons >= {"BundleEmpty", "CaRevoked"}

    pod = api.get("CronJob", f"{NAME}-webhook-init", namespace)["spec"]["jobTemplate"]["spec"]["template"][
        "spec"
    ]
    pod["containers"][0] |= {"args": ["refresh", "--secret=absent"], "terminationMessagePolicy": "File"}
    api.create(objects.new("Pod", "failing", spec=pod), namespace)

    def terminated():
        statuses = api.get("Pod", "failing", namespace)["status"].get("containerStatuses", [])
        return statuses and statuses[0]["state"].get("terminated")

    assert "secrets" in wait.until(terminated, "the pod to fail", TIMEOUT)["message"]
