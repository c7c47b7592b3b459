#include "rotation/stored_spec.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "rotation/ownership.hpp"

namespace webhook_init::rotation {
namespace {

/// Only a sole Service counts as requested. Any of several may have moved to another Secret since, so all of
/// them count as stored names do.
void take_names(const pki::Names& all, Spec& spec) {
  const auto is_service = [](const std::string& name) { return name.ends_with(".svc"); };
  const auto service = std::ranges::find_if(all, is_service);
  const std::string first = service == all.end() ? all.front() : *service;
  CertificateSpec& certificate = spec.certificate;
  certificate.essential_names = {first};
  if (spec.we_issue() && std::ranges::count_if(all, is_service) > 1) return;
  certificate.names = service == all.end() ? pki::Names{first} : all;
  if (!spec.we_issue()) return;
  std::erase_if(certificate.names, [&](const std::string& name) {
    return !(first + '.').starts_with(name + '.') && !name.starts_with(first + '.');
  });
}

}  // namespace

Spec completed_from_secret(Spec spec, const SecretState& stored, bool has_issuer_flag) {
  const pki::ParsedKeyPair& pair = stored.next.chain ? stored.next : stored.current;
  const auto refusal = [&](std::string_view what) {
    return Error(
        reason::input_invalid,
        "{} {}, so it cannot stand in for the other flags. Check --secret and --namespace, or give --service "
        "and the targets",
        spec.store_name(), what);
  };
  if (stored.resource_version.empty()) throw refusal("does not exist");
  if (!pair.chain || pair.chain->leaf().names().empty()) throw refusal("holds no certificate with a name");
  if (!stored.provenance.written_by_us() && has_issuer_flag && spec.we_issue())
    throw refusal("was not written by webhook-init");
  if (!stored.provenance.written_by_us() && !has_issuer_flag) spec.issuer = ExternalIssuer{};

  // Its own names would make any Secret look like this installation's, so this comes before they are taken.
  spec.certificate.names = spec.certificate.essential_names = {};
  if (is_inherited(pair, {.stored = stored}, spec))
    throw refusal("is a copy: its certificate was issued for another Secret or namespace");
  take_names(pair.chain->leaf().names(), spec);

  const bool self_signed = pair.chain->certificates().size() == 1 &&
                           std::ranges::any_of(stored.ca_bundle, [&](const pki::Certificate& ca) {
                             return ca.is_from_webhook_init() && pair.chain->leaf().is_signed_by(ca);
                           });
  if (!has_issuer_flag && spec.we_issue() && !self_signed) spec.issuer = UnknownIssuer{};
  if (spec.force && !spec.we_issue())
    throw Error(
        reason::input_invalid,
        "{} is not webhook-init's to renew. Renew it at its issuer, or give --issuer, --service and the "
        "targets",
        spec.store_name());
  return spec;
}

}  // namespace webhook_init::rotation
