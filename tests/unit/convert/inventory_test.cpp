#include "convert/target_assignment.hpp"
#include "support/helpers.hpp"

namespace webhook_init::convert {
namespace {

using namespace test;

std::string manifest_of(const std::string& group, const std::string& kind, const std::string& metadata,
                        const std::string& rest) {
  return fmt::format("---\napiVersion: {}/v1\nkind: {}\nmetadata: {{{}}}\n{}\n", group, kind, metadata, rest);
}

std::string issuer_manifest(const std::string& name, const std::string& spec) {
  return manifest_of("cert-manager.io", "Issuer", "name: " + name, "spec: {" + spec + "}");
}

/// It names the Service of its own name.
std::string certificate_manifest(const std::string& name, const std::string& issuer = "self") {
  return manifest_of(
      "cert-manager.io", "Certificate", "name: " + name,
      fmt::format("spec: {{secretName: {0}-tls, dnsNames: [{0}.ns.svc], issuerRef: {{name: {1}}}}}", name,
                  issuer));
}

std::string webhook_manifest(const std::string& annotation, const std::string& service,
                             const std::string& more = "") {
  return manifest_of(
      "admissionregistration.k8s.io", "ValidatingWebhookConfiguration",
      "name: v, annotations: {" + annotation + "}",
      "webhooks: [{name: w, clientConfig: {service: {namespace: ns, name: " + service + "}, " + more + "}}]");
}

Inventory inventory_of(const std::string& text) {
  std::vector<Document> documents;
  split_documents(text, "input", documents);
  return take_inventory({documents, "ns"});
}

TEST_CASE("the inventory sorts each object by what a conversion does with it") {
  const auto sorted = [](const std::string& text) {
    const Inventory inventory = inventory_of(text);
    std::vector<std::string> found;
    const auto add = [&](const std::string& role, const std::vector<Object>& objects) {
      for (const Object& object : objects) found.push_back(role + ": " + describe(object));
    };
    add("certificate", inventory.certificates);
    add("issuer", inventory.issuers);
    add("target", inventory.targets);
    add("mention", inventory.mentions);
    add("creator", inventory.target_creators);
    return join(found);
  };
  const auto role = [](const std::string& rule) {
    return manifest_of("rbac.authorization.k8s.io", "ClusterRole", "name: r", "rules: [{" + rule + "}]");
  };
  CHECK(sorted(certificate_manifest("a") + issuer_manifest("b", "")) ==
        "certificate: Certificate ns/a, issuer: Issuer ns/b");
  CHECK(sorted(manifest_of("example.com", "Certificate", "name: a", "")).empty());
  CHECK(sorted("kind: List\nitems: [{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: "
               "a}}]") == "issuer: ClusterIssuer a");
  CHECK(sorted(webhook_manifest("", "a")) == "target: ValidatingWebhookConfiguration v");
  CHECK(
      sorted(manifest_of("apiextensions.k8s.io", "CustomResourceDefinition", "name: a", "spec: {}")).empty());
  CHECK(sorted(role("apiGroups: [cert-manager.io]")) == "mention: ClusterRole r");
  CHECK(sorted(role("verbs: [create], resources: [apiservices]")) == "creator: ClusterRole r");
  CHECK(sorted(role("verbs: [create], resources: ['*']")).empty());
}

TEST_CASE("input and trust that cannot be converted are refused") {
  for (const auto& row : std::initializer_list<std::pair<std::string, const char*>>{
           {"# nothing\n", "the input is empty"},
           {"replicas: 1\n", "it has no kind"},
           {manifest_of("acme.cert-manager.io", "Order", "name: a", ""),
            "only cert-manager can act on this kind"},
           {certificate_manifest("a"), "its issuer, Issuer self, is not in the input"},
           {certificate_manifest("a") + certificate_manifest("a"), "it is in the input twice"},
           {issuer_manifest("self", "acme: {}"), "it is of the type acme"},
           {issuer_manifest("self", "ca: {secretName: company}"), "no Certificate in the input makes its CA"},
           {issuer_manifest("self", "ca: {secretName: a-tls}") + certificate_manifest("a"),
            "its issuers form a loop"},
       }) {
    CHECK(error_of([&] { trace_issuers(inventory_of(row.first), {}); }) == has(row.second));
  }
}

/// The names of each Certificate that gets the webhook, and then what is removed from it. The Certificates
/// are `a` and `b`, which are self-signed, and `c` and `d`, which are below `root`.
std::string assignment_of(const std::string& webhook) {
  const Inventory inventory =
      inventory_of(webhook + issuer_manifest("self", "selfSigned: {}") +
                   issuer_manifest("ca", "ca: {secretName: root-tls}") + certificate_manifest("a") +
                   certificate_manifest("b") + certificate_manifest("root") +
                   certificate_manifest("c", "ca") + certificate_manifest("d", "ca"));
  std::vector<Replacement> replacements = trace_issuers(inventory, {});
  Edits edits;
  Notes notes;
  assign_targets(inventory, replacements, edits, notes);
  std::vector<std::string> found;
  for (const Replacement& replacement : replacements) {
    if (!replacement.targets.empty()) found.push_back(join(replacement.names, "+"));
  }
  for (const Edit& edit : edits[0]) found.push_back(edit.pointer);
  return join(found, " ");
}

TEST_CASE("a target goes to the Certificate that serves its webhook under the injected CA") {
  const std::string from = "cert-manager.io/inject-ca-from: ns/";
  for (const auto& row : std::initializer_list<std::pair<std::string, std::string>>{
           {webhook_manifest(from + "a", "a"), "a.ns.svc /0/metadata/annotations"},
           {webhook_manifest("cert-manager.io/inject-ca-from-secret: ns/b-tls", "b"),
            "b.ns.svc /0/metadata/annotations"},
           {webhook_manifest(from + "root", "d"), "d.ns.svc /0/metadata/annotations"},
           {webhook_manifest(from + "c", "d"), "d.ns.svc /0/metadata/annotations"},
           {webhook_manifest(from + "a", "b"), "a.ns.svc+b.ns.svc /0/metadata/annotations"},
           {webhook_manifest(from + "a, team: x", "a", "caBundle: Cg=="),
            "a.ns.svc /0/metadata/annotations/cert-manager.io~1inject-ca-from "
            "/0/webhooks/0/clientConfig/caBundle"},
           {webhook_manifest("", "b"), "b.ns.svc"},
           {webhook_manifest("", "b", "caBundle: Cg=="), ""},
           {webhook_manifest("cert-manager.io/inject-ca-from: none", "elsewhere"), ""},
       }) {
    INFO(row.first);
    CHECK(assignment_of(row.first) == row.second);
  }
  CHECK(error_of([&] { assignment_of(webhook_manifest(from + "root", "elsewhere")); }) ==
        has("which no Certificate below Certificate ns/root names"));
  CHECK(error_of([&] { assignment_of(webhook_manifest("cert-manager.io/inject-ca-from: other/a", "a")); }) ==
        has("the input has ns/a, so check --namespace"));
}

}  // namespace
}  // namespace webhook_init::convert
