#include "adapters/pods/rollout.hpp"
#include "adapters/pods/services.hpp"
#include "adapters/stores/record_format.hpp"
#include "adapters/stores/secret_format.hpp"
#include "adapters/targets/last_applied.hpp"
#include "adapters/targets/lint.hpp"
#include "base/yaml.hpp"
#include "support/helpers.hpp"

namespace webhook_init::adapters {
namespace {

using namespace test;

json::value yaml(const std::string& text) { return parse_yaml(text, "test", Scalars::typed).at(0); }

TEST_CASE("a layout is recognised role by role, and by content") {
  const std::string pem = "-----BEGIN CERTIFICATE-----";
  const auto names = [](const StringMap& entries, const rotation::KeyNames& named = {}) {
    const rotation::KeyNames key_names = key_names_of(entries, named);
    return join({key_names.certificate, key_names.key, key_names.ca_bundle}, " ");
  };
  CHECK(names({}) == "tls.crt tls.key ca.crt");
  CHECK(names({{"cert", pem}, {"key", ""}, {"ca", pem}}) == "cert key ca");
  CHECK(names({{"tls.crt", pem}, {"tls.key", ""}, {"ca", pem}}) == "tls.crt tls.key ca");
  CHECK(names({{"server-cert.pem", pem}, {"server-key.pem", ""}, {"ca-cert.pem", pem}}) ==
        "server-cert.pem server-key.pem ca-cert.pem");
  CHECK(names({{"cert", "a licence"}, {"key", "an API key"}, {"ca", pem}}) == "tls.crt tls.key ca.crt");
  CHECK(names({{"cert", pem}, {"key", ""}}, {"a", "b", "c"}) == "a b c");
}

TEST_CASE("a list of targets skips what it cannot read") {
  const json::value secret =
      yaml("metadata: {annotations: {webhook-init/targets: 'crd/a,new/b,crd/..,crd/,x'}}");
  CHECK(record_in(secret).targets == rotation::TargetIds{{rotation::Kind::crd, "a"}});
}

TEST_CASE("a record reads back as it was written") {
  const rotation::Record record{
      .secret = "ns/tls",
      .names = {"hook.ns.svc"},
      .targets = {{rotation::Kind::crd, "a"}},
      .forgotten_targets = {{rotation::Kind::mutating, "b"}},
      .selector = "app in (a, b)",
      .workloads = {{"DaemonSet", "c"}},
      .issuer = "ca",
      .ca_secret = "shared/company",
      .validity = std::chrono::hours(48),
      .renew_before = std::chrono::milliseconds(1500),
      .profile = {.is_ca = true, .subject = "CN=a", .uris = pki::Items(), .outputs = pki::Items{"der"}},
      .warnings = {"a, b"},
      .certificates = {{"0123", ManualClock::start}},
      .first_certificate = "4567",
      .lost_cas = {"89ab"},
      .request_ids = {"2", "1"},
      .revocation_request = {"ca:cdef"},
      .revoking = {{"cdef"}},
      .unknown_fields = {{"later", true}}};
  const json::object metadata{{"annotations", to_json(record_annotations(record))}};
  CHECK(record_in(json::object{{"metadata", metadata}}) == record);
}

TEST_CASE("a Service leads to each port of the pods that it selects") {
  const json::value service = yaml(
      "spec: {selector: {app: a}, ports: [{port: 1, protocol: TCP, targetPort: 11}, {port: 2, protocol: TCP, "
      "targetPort: tls}, {port: 3, protocol: UDP, targetPort: 33}, {port: 4, protocol: TCP, targetPort: "
      "absent}]}");
  const json::value pod = yaml(
      "{metadata: {labels: {app: a, more: b}}, status: {podIP: 'fd00::1'}, "
      "spec: {containers: [{}, {ports: [{name: tls, containerPort: 22}]}]}}");
  CHECK(selects(service, pod));
  CHECK(!selects(service, yaml("metadata: {labels: {app: b}}")));
  CHECK(!selects(yaml("spec: {}"), pod));
  CHECK(addresses_of(pod, service) == std::map<int, std::string>{{1, "[fd00::1]:11"}, {2, "[fd00::1]:22"}});
  CHECK(addresses_of(yaml("spec: {}"), service).empty());
}

TEST_CASE("a selector term of ours leaves with the file, and one from the cloud stays") {
  const auto file = [](const std::string& terms) {
    return yaml("webhooks: [{name: a, namespaceSelector: {matchExpressions: [" + terms + "]}}]");
  };
  json::value live = merged_configuration(json::object(), file("{key: ours, operator: Exists}"), {});
  const std::string terms = "/webhooks/0/namespaceSelector/matchExpressions";
  live.at_pointer(terms).as_array().push_back(yaml("{key: cloud, operator: Exists}"));
  CHECK(!differs(live, merged_configuration(live, file("{key: ours, operator: Exists}"), {})));
  const json::value merged = merged_configuration(live, file(""), {});
  CHECK(differs(live, merged));
  CHECK(merged.at_pointer(terms) == yaml("[{key: cloud, operator: Exists}]"));
}

TEST_CASE("a webhook is said to block its own pods only when that is sure") {
  const auto warns = [](const std::string& more, const std::optional<StringMap>& labels = {}) {
    const json::value object = yaml(
        "webhooks: [{clientConfig: {service: {}}, rules: [{apiGroups: ['*'], apiVersions: "
        "[v1], operations: [CREATE], resources: [pods]}], " +
        more + "}]");
    return !lint(rotation::Kind::validating, object, 0, {.ns = "ns"},
                 labels ? NamespaceLabels{{"ns", *labels}} : NamespaceLabels())
                .empty();
  };
  const std::string opt_out = "namespaceSelector: {matchExpressions: [{key: skip, operator: DoesNotExist}]}";
  CHECK(warns("failurePolicy: Fail"));
  CHECK(!warns("failurePolicy: Ignore"));
  CHECK(
      !warns("namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, "
             "values: [ns]}]}"));
  CHECK(!warns(opt_out));
  CHECK(warns(opt_out, StringMap{}));
  CHECK(!warns(opt_out, StringMap{{"skip", ""}}));
}

TEST_CASE("a rollout is over when every pod is new and available") {
  const auto lack = [](const std::string& status) {
    const json::value workload =
        yaml("{metadata: {generation: 2}, spec: {replicas: 2}, status: {" + status + "}}");
    const rotation::WorkloadState state = rollout_of({kube::deployments, "ns", "web"}, workload);
    return state.stalled ? state.stalled->what() : state.unfinished.empty() ? "nothing" : state.unfinished;
  };
  CHECK(lack("observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2") ==
        has("not seen"));
  CHECK(lack("observedGeneration: 2, replicas: 3, updatedReplicas: 1, availableReplicas: 2") ==
        has("1 of 2 pods are updated"));
  CHECK(lack("observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2") ==
        has("old pods"));
  CHECK(lack("observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 1") ==
        has("available"));
  CHECK(lack("observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2") == "nothing");
}

TEST_CASE("a Deployment's pods are told from those of other controllers") {
  const auto belongs = [](const std::string& owner) {
    return controls_pod({kube::deployments, "ns", "web"},
                        yaml("metadata: {ownerReferences: [{controller: true, " + owner + "}]}"));
  };
  CHECK(belongs("kind: ReplicaSet, name: web-5d8f"));
  CHECK(!belongs("kind: ReplicaSet, name: web-canary-5d8f"));
  CHECK(!belongs("kind: Job, name: web-refresh"));
}

}  // namespace
}  // namespace webhook_init::adapters
