"""Manifests as operators that expect cert-manager ship them, and what `convert` makes of them."""

import yaml

from harness import VERSION, objects
from harness.api import VALIDATING

INJECT = "cert-manager.io/inject-ca-from"
IMAGE = f"registry.example.com/webhook-init:{VERSION}"
ACCOUNT = "serving-webhook-init"


class _WithoutAnchors(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def text_of(documents):
    return yaml.dump_all(documents, Dumper=_WithoutAnchors, explicit_start=True, sort_keys=False)


def issuer(name="selfsigned", kind="Issuer", **spec):
    return objects.new(kind, name, spec=spec or {"selfSigned": {}})


def certificate(name="serving", namespace="demo", **spec):
    usual = {
        "secretName": "hook-tls",
        "dnsNames": [f"hook.{namespace}.svc"],
        "issuerRef": {"name": "selfsigned"},
    }
    return objects.new("Certificate", name, spec=usual | spec)


def ca_chain():
    root = certificate("root", secretName="root-ca", dnsNames=[], isCA=True, commonName="root")
    return [issuer(), root, issuer("signer", ca={"secretName": "root-ca"})]


def annotated(item, source="demo/serving", key=INJECT):
    item["metadata"].setdefault("annotations", {})[key] = source
    return item


def entry(name="hook", service="hook", resource="configmaps", **fields):
    client = objects.client_config("demo", service, 443)
    return objects.webhook_entry(f"{name}.example.com", client, "demo", resource) | fields


def configuration(*entries, name="hook", kind=VALIDATING):
    return objects.new(kind, name, webhooks=list(entries) or [entry()])


def workload(name="hook", secret="hook-tls", kind="Deployment", **spec):
    labels = {"app": name}
    pod = {
        "containers": [{"name": "server", "image": "server"}],
        "volumes": [{"name": "certs", "secret": {"secretName": secret}}],
    }
    template = {"metadata": {"labels": labels}, "spec": pod}
    return objects.new(kind, name, spec={"selector": {"matchLabels": labels}, "template": template} | spec)


def operator(**certificate_spec):
    return [workload(), issuer(), certificate(**certificate_spec), annotated(configuration())]


class Converted:
    def __init__(self, result):
        self.text, self.log = result.out, result.err
        self.documents = objects.from_yaml(result.out)

    def all(self, kind):
        """A repair CronJob has the kind "Repair" here, and a suspended one "OnCall"."""

        def kind_of(item):
            if item["kind"] != "CronJob":
                return item["kind"]
            if item["spec"].get("suspend"):
                return "OnCall"
            return "Repair" if item["metadata"]["name"].endswith("-repair") else "CronJob"

        return [each for each in self.documents if kind_of(each) == kind]

    def one(self, kind):
        (found,) = self.all(kind)
        return found

    def pod(self, kind="Job", index=0):
        spec = self.all(kind)[index]["spec"]
        return spec.get("jobTemplate", {"spec": spec})["spec"]["template"]

    def args(self, kind="Job", index=0):
        return self.pod(kind, index)["spec"]["containers"][0]["args"]

    def flag(self, name, kind="Job", index=0):
        return [each.split("=", 1)[1] for each in self.args(kind, index) if each.startswith(f"{name}=")]


def run_convert(tool, given, *flags, namespace="demo", expect=0):
    stdin = given if isinstance(given, (str, bytes)) else text_of(given)
    where = [f"--namespace={namespace}"] if namespace else []
    return tool.run("convert", f"--image={IMAGE}", *where, *flags, stdin=stdin, expect=expect)


def convert(tool, given, *flags, namespace="demo"):
    return Converted(run_convert(tool, given, *flags, namespace=namespace))
