#include "adapters/issuers/cert_manager_objects.hpp"
#include "rotation/annotations.hpp"
#include "support/from_yaml.hpp"
#include "support/helpers.hpp"

namespace webhook_init::adapters {
namespace {

using namespace test;

rotation::Spec cert_manager_spec(rotation::Mode mode, int days, const std::string& key_type = "") {
  rotation::Spec spec{
      .mode = mode, .issuer = rotation::CertManagerIssuer(), .secret = rotation::SecretSpec{{"ns", "tls"}}};
  spec.certificate.names = {"hook.ns.svc", "10.0.0.1"};
  spec.certificate.validity = std::chrono::days(days);
  spec.certificate.key_type = key_type;
  return spec;
}

json::object certificate_for(const rotation::Spec& spec) {
  return {{"spec", object_spec(spec, {kube::certificates, "ns", "tls"})}};
}

TEST_CASE("a Certificate asks for the names, the lifetime and the key of the flags") {
  for (const auto& row : std::initializer_list<std::pair<std::string, std::string>>{
           {"", "algorithm: ECDSA, size: 256"},
           {"ecdsa-p384", "algorithm: ECDSA, size: 384"},
           {"rsa-3072", "algorithm: RSA, size: 3072"},
           {"ed25519", "algorithm: Ed25519"},
       }) {
    INFO(row.first);
    const json::value made = certificate_for(cert_manager_spec(rotation::Mode::run, 2, row.first));
    CHECK(made.at_pointer("/spec/privateKey") ==
          from_yaml("{encoding: PKCS8, rotationPolicy: Always, " + row.second + "}"));
    CHECK(join(strings_at(made, "/spec/dnsNames")) == "hook.ns.svc");
    CHECK(join(strings_at(made, "/spec/ipAddresses")) == "10.0.0.1");
    CHECK(string_at(made, "/spec/duration") == "48h0m0s");
  }
}

TEST_CASE(
    "`run` only lengthens a Certificate's life and keeps a chosen key, and `refresh` follows its flags") {
  using enum rotation::Mode;
  const json::value live = annotations::as_managed(certificate_for(cert_manager_spec(run, 30, "rsa-2048")));
  const auto changed = [&](const rotation::Spec& spec) {
    std::vector<std::string> paths;
    for (const json::value& operation : amendments(spec, live, Amending::everything))
      paths.push_back(string_at(operation, "/path"));
    return join(paths);
  };
  CHECK(changed(cert_manager_spec(run, 30)).empty());
  CHECK(changed(cert_manager_spec(run, 60)) == "/spec/duration");
  CHECK(changed(cert_manager_spec(run, 10, "ecdsa-p256")).empty());
  CHECK(left_to_refresh(cert_manager_spec(run, 10, "ecdsa-p256"), live).size() == 2);
  CHECK(changed(cert_manager_spec(refresh, 10, "ecdsa-p256")) ==
        "/spec/privateKey, /spec/usages, /spec/duration");
}

TEST_CASE("someone else's Certificate is never amended") {
  const rotation::Spec spec = cert_manager_spec(rotation::Mode::refresh, 30);
  const auto amend = [&](const std::string& fields) {
    return amendments(spec, from_yaml("spec: {" + fields + "}"), Amending::everything);
  };
  CHECK(amend("secretName: tls, dnsNames: [hook.ns.svc], ipAddresses: [10.0.0.1]").empty());
  CHECK(error_of([&] { amend("secretName: tls, dnsNames: [hook.ns.svc]"); }) ==
        has("lacks the name 10.0.0.1"));
  CHECK(error_of([&] { amend("secretName: other"); }) == has("it fills Secret other"));
}

}  // namespace
}  // namespace webhook_init::adapters
