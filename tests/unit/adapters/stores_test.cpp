#include "adapters/stores/provenance.hpp"
#include "adapters/stores/record_format.hpp"
#include "adapters/stores/secret_format.hpp"
#include "support/from_yaml.hpp"
#include "support/helpers.hpp"

namespace webhook_init::adapters {
namespace {

using namespace test;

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
      from_yaml("metadata: {annotations: {webhook-init/targets: 'crd/a,new/b,crd/..,crd/,x'}}");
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

TEST_CASE(
    "another issuer is known by the annotation that it always sets, and adoption removes only its own") {
  struct Row {
    std::string annotations;
    std::string issuer;
    bool is_replica;
    std::string removed;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"team: a", "", false, ""},
           {"cert-manager.io/allow-direct-injection: 'true'", "", false, ""},
           {"cert-manager.io/certificate-name: a, cert-manager.io/alt-names: b, team: c",
            "cert-manager (Certificate a)", false,
            "cert-manager.io/alt-names, cert-manager.io/certificate-name"},
           {"olmcahash: abc", "the Operator Lifecycle Manager", false, "olmcahash"},
           {"reflector.v1.k8s.emberstack.com/reflects: a/b", "Reflector (Secret a/b)", true,
            "reflector.v1.k8s.emberstack.com/reflects"},
           {"kubernetes.io/service-account.name: a, kubernetes.io/description: b",
            "Kubernetes' token controller (ServiceAccount a)", false, "kubernetes.io/service-account.name"},
       }) {
    INFO(row.annotations);
    const json::value secret = from_yaml("metadata: {annotations: {" + row.annotations + "}}");
    CHECK(provenance_of(secret).other_issuer == row.issuer);
    CHECK(provenance_of(secret).is_replica == row.is_replica);
    CHECK(join(issuer_annotations(secret)) == row.removed);
  }
}

TEST_CASE("only a controlling owner counts") {
  const auto controller = [](const std::string& owners) {
    return provenance_of(from_yaml("metadata: {ownerReferences: [" + owners + "]}")).controller;
  };
  CHECK(controller("{kind: Deployment, name: a}").empty());
  CHECK(controller("{kind: ExternalSecret, name: db, controller: true}, {kind: A, name: a}") ==
        "ExternalSecret db");
}

TEST_CASE("the data changed at its last write, and no earlier than the Secret was created") {
  const auto changed = [](const std::string& writes) {
    const Time time = changed_at(
        from_yaml("metadata: {creationTimestamp: '2027-01-02T00:00:00Z', managedFields: [" + writes + "]}"));
    return time == Time::max() ? "unknown" : format_time(time);
  };
  const auto write = [](const std::string& date, const std::string& field) {
    return "{time: '" + date + "T00:00:00Z', fieldsV1: {'f:" + field + "': {}}},";
  };
  CHECK(changed(write("2027-01-04", "data") + write("2027-01-03", "data")) == "2027-01-04T00:00:00Z");
  CHECK(changed(write("2027-01-03", "data") + write("2027-01-04", "metadata")) == "2027-01-03T00:00:00Z");
  CHECK(changed(write("2027-01-01", "data")) == "2027-01-02T00:00:00Z");
  CHECK(changed("") == "unknown");
}

}  // namespace
}  // namespace webhook_init::adapters
