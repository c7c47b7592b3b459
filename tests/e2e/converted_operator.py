"""What `convert` prints, applied to the real API server, with each Job's arguments run under its account."""

from operator_manifests import annotated, certificate, convert, issuer
from trust import accepts

from harness import objects, policies
from harness.api import API_VERSIONS, VALIDATING
from harness.certs import Pair


class Operator:
    def __init__(self, sandbox, tool, port=443):
        self.sandbox, self.tool = sandbox, tool
        self.client = sandbox.client(port, "/validate")
        self.source = f"{sandbox.namespace}/serving"
        self.name = sandbox.unique("hook")

    def manifests(self, *entries, **spec):
        entries = entries or [self.sandbox.webhook(self.client)]
        target = objects.new(VALIDATING, self.name, webhooks=list(entries))
        return [
            issuer(),
            certificate(namespace=self.sandbox.namespace, **spec),
            annotated(target, self.source),
        ]

    def apply(self, manifests, *flags, skip=()):
        version = f"--kube-version=1.{min(self.sandbox.api.minor_version(), 35)}"
        self.converted = convert(self.tool, manifests, version, *flags, namespace=self.sandbox.namespace)
        documents = [each for each in self.converted.documents if each["kind"] not in skip]
        policies.delete(self.sandbox.api, self.sandbox.namespace)
        policies.create(self.sandbox.api, [each for each in documents if each["kind"] not in API_VERSIONS])
        names = [each["metadata"]["name"] for each in self.converted.all("ServiceAccount")]
        roles = {
            name: [each for each in documents if f":{name}:" in each["metadata"]["name"]] for name in names
        }
        for item in documents:
            if item["kind"] in API_VERSIONS:
                self.sandbox.api.apply(item, self.sandbox.namespace)
        self.accounts = {name: self.sandbox.account_from(name, roles[name]) for name in names}

    def start(self, kind, *flags, index=0, via=None):
        account = self.accounts[self.converted.pod(kind, index)["spec"]["serviceAccountName"]]
        given = [each.replace("$(WEBHOOK_INIT_JOB_UID)", "uid") for each in self.converted.args(kind, index)]
        arguments = [*(each for each in given if not each.startswith("--linger")), "--settle=300ms", *flags]
        return self.tool.start(*arguments, account=account.via(via) if via else account, in_pod=True)

    def run(self, kind, *flags, expect=0, **options):
        return self.start(kind, *flags, **options).finish(expect)

    def run_all(self, kind, *flags, **options):
        """In the order of the Certificates, so a CA must come before those that it signs."""
        for index in range(len(self.converted.all(kind))):
            self.run(kind, *flags, index=index, **options)

    def pair(self):
        data = self.sandbox.secret()
        return Pair(data["tls.crt"], data["tls.key"])

    def is_trusted(self, kind, name):
        return all(
            accepts(each, self.pair(), self.sandbox.dns_name) for each in self.sandbox.bundles(kind, name)
        )
