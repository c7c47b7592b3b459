#include "rotation/stored_spec.hpp"

#include <algorithm>

#include "rotation/migration.hpp"

namespace webhook_init::rotation {
namespace {

Error cannot_stand_in(const Spec& spec, std::string_view what) {
  return Error(reason::record_insufficient, "{} {}, so it cannot stand in for the other flags",
               spec.store_name(), what)
      .with_remedy("Check --secret and --namespace, or give --service and the targets");
}

IssuerSpec recorded_issuer(const Record& record, const Spec& spec) {
  if (record.issuer == SelfSignedIssuer::name) return SelfSignedIssuer{};
  const std::vector<std::string> parts = split(record.ca_secret, '/');
  if (record.issuer == CaIssuer::name)
    return CaIssuer{{parts.size() == 2 ? parts.front() : spec.secret->id.ns, parts.back()}};
  return UnknownIssuer{};
}

}  // namespace

void require_record(const SecretState& stored, const Spec& spec) {
  if (spec.scope != Scope::secret) return;
  if (stored.resource_version.empty()) throw cannot_stand_in(spec, "does not exist");
  // A CA or a client may have no name.
  if (!stored.record.names.empty() || stored.record.profile != pki::Profile()) return;
  const auto& chain = stored.next.chain ? stored.next.chain : stored.current.chain;
  throw cannot_stand_in(spec, chain && !chain->leaf().names().empty()
                                  ? "is a copy: its certificate was issued for another Secret or namespace"
                                  : "holds no certificate with a name");
}

Spec completed_from_secret(Spec spec, const SecretState& stored) {
  if (stored.unreadable_record) throw *stored.unreadable_record;
  const bool is_ours = stored.provenance.written_by_us();
  if (!is_ours && !spec.issuer_is_given) spec.issuer = ExternalIssuer{};
  if (!is_ours && spec.we_issue() && !stored.resource_version.empty())
    throw cannot_stand_in(spec, "was not written by webhook-init");
  SecretState completed = stored;
  const Record& record = completed.record = record_of({.stored = stored}, spec);
  require_record(completed, spec);

  const auto service =
      std::ranges::find_if(record.names, [](const auto& name) { return name.ends_with(".svc"); });
  spec.certificate.essential_names.clear();
  if (!record.names.empty())
    spec.certificate.essential_names = {service == record.names.end() ? record.names.front() : *service};
  // Our own certificate follows the record as it is when we issue.
  spec.certificate.names = spec.we_issue() ? pki::Names() : record.names;
  if (is_ours && !spec.issuer_is_given) spec.issuer = recorded_issuer(record, spec);
  if (spec.is_refresh() && !spec.restarts() && spec.touch_pods.empty()) {
    std::ranges::set_difference(record.workloads, spec.forget.workloads, std::back_inserter(spec.restart));
    spec.restart_is_recorded = true;
    spec.restart_if_needed = !spec.force && !spec.revoke;
  }
  if (spec.force && !spec.we_issue()) {
    throw Error(reason::not_owned, "{} is not webhook-init's to renew", spec.store_name())
        .with_remedy("Renew it at its issuer, or give --issuer, --service and the targets");
  }
  return spec;
}

}  // namespace webhook_init::rotation
