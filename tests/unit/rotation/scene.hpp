#pragma once

#include "rotation/migration.hpp"
#include "rotation/step.hpp"
#include "support/certificates.hpp"

namespace webhook_init::rotation {

using namespace test;

/// Issued today for 90 days, by the installation with this Secret.
inline pki::Issued issued_for(const std::string& secret, const pki::Names& names,
                              const std::string& key_type = "ecdsa-p256") {
  return pki::issue_self_signed({names, key_type, today, in_days(90), secret});
}

/// One configuration that trusts a healthy stored certificate.
struct Scene {
  Spec spec{.ns = "ns",
            .certificate = {.names = {"hook"},
                            .essential_names = {"hook"},
                            .validity = 90 * day,
                            .renew_before = 30 * day},
            .secret = SecretSpec{.id = {"ns", "tls"}}};
  State state{.targets = {{.id = {Kind::validating, "v"}, .client_configs = {{.name = "e", .host = "hook"}}}},
              .now = today};
  Progress progress{
      .searched = SearchScope::callers, .has_permissions = true, .checked = true, .prepared = true};

  Scene() {
    state.stored.provenance = {.format = "1", .holds_key = true};
    store(issued({"hook"}));
  }

  /// Stored and published.
  void store(const pki::Issued& material) {
    store_only(material);
    bundle() = {material.root_ca};
  }

  void store_only(const pki::Issued& material) {
    state.stored.current = pki::ParsedKeyPair::holding(material.key_pair);
    state.stored.ca_bundle = {material.root_ca};
    state.stored.record = {.targets = {{Kind::validating, "v"}},
                           .renew_before = spec.certificate.renew_before};
    state.stored.record = record_of(state, spec);
    progress.first_fingerprints = {material.key_pair.chain.leaf().fingerprint()};
  }

  void stage(const pki::Issued& material) {
    state.stored.next = pki::ParsedKeyPair::holding(material.key_pair);
    state.stored.ca_bundle.push_back(material.root_ca);
  }

  pki::Bundle& bundle() { return state.targets[0].client_configs[0].bundle; }

  template <typename Expected>
  Expected next() const {
    const Step step = next_step(state, spec, progress);
    REQUIRE_MESSAGE(std::holds_alternative<Expected>(step), "the step has index ", step.index());
    return std::get<Expected>(step);
  }

  /// Takes the first step of --revoke.
  void record_request() {
    state.stored = next<Save>().stored;
    REQUIRE(!state.stored.record.revocation_request.empty());
  }

  std::string refusal() const {
    return error_of([&] { next_step(state, spec, progress); });
  }
};

}  // namespace webhook_init::rotation
