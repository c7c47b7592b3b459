#include "rotation/recording.hpp"

#include <algorithm>
#include <functional>

#include "base/limits.hpp"
#include "rotation/migration.hpp"
#include "rotation/ownership.hpp"
#include "rotation/reach.hpp"
#include "rotation/renewal.hpp"
#include "rotation/requests.hpp"
#include "rotation/revocation.hpp"
#include "rotation/settings.hpp"

namespace webhook_init::rotation {
namespace {

using Summary = std::vector<std::string>;

void record_names(const State& state, const Spec& spec, Record& record, Summary& summary) {
  const pki::Names served = served_names(state, spec);
  const auto is_served = [&](const std::string& name) { return pki::has_name(served, name); };
  pki::Names unwanted = lost_names(state, spec);
  std::erase_if(unwanted, is_served);
  std::erase_if(record.forgotten_names, is_served);
  pki::add_names(record.forgotten_names, unwanted);
  if (std::erase_if(record.names, std::not_fn(is_served)) > 0 || !unwanted.empty())
    summary.emplace_back("forgot the names that --forget gives");
  const std::size_t known = record.names.size();
  pki::add_names(record.names, served);
  if (record.names.size() > known)
    summary.push_back("recorded " + counted(record.names.size() - known, "name"));
}

void record_targets(const State& state, const Spec& spec, Record& record, Summary& summary) {
  for (const TargetId& id : spec.forget.targets) {
    if (record.targets.erase(id) == 0) continue;
    record.forgotten_targets.insert(id);
    summary.push_back("forgot " + describe(id));
  }
  const TargetIds ours = our_targets(state, spec);
  std::size_t added = 0;
  std::size_t unused = 0;
  for (const Target& target : state.targets) {
    if (is_forgotten(target, state, spec)) continue;
    if (ours.contains(target.id)) {
      const bool was_forgotten = record.forgotten_targets.erase(target.id) > 0;
      added += record.targets.insert(target.id).second || was_forgotten ? 1 : 0;
    } else if (target.presence != Presence::forbidden && record.targets.contains(target.id) &&
               ++unused > limits::unused_targets) {
      record.targets.erase(target.id);
      summary.push_back(fmt::format("forgot {}, as over {} recorded targets are gone or do not call us",
                                    describe(target.id), limits::unused_targets));
    }
  }
  if (added > 0) summary.push_back(fmt::format("recorded {} for later renewals", counted(added, "target")));
}

/// Only one that takes its certificate from this Secret, so that a mistyped name is not restarted for ever.
void record_workloads(const State& state, const Spec& spec, Record& record, Summary& summary) {
  for (const Workload& id : spec.forget.workloads) {
    if (record.workloads.erase(id) > 0) summary.push_back("forgot " + describe(id, spec.ns));
  }
  if (!state.pods || spec.restart_is_recorded) return;
  for (const WorkloadState& workload : state.pods->workloads) {
    if (workload.pod_template.secrets.contains(spec.secret_id()) &&
        record.workloads.insert(workload.id).second)
      summary.push_back("recorded " + describe(workload.id, spec.ns));
  }
}

std::string name_in_record(const CaIssuer& ca, const Spec& spec) {
  return spec.secret && ca.secret.ns != spec.secret->id.ns ? ca.secret.text() : ca.secret.name;
}

void record_issuer(const Spec& spec, Record& record) {
  const auto* ca = std::get_if<CaIssuer>(&spec.issuer);
  record.issuer = ca != nullptr ? CaIssuer::name : SelfSignedIssuer::name;
  record.ca_secret = ca != nullptr ? name_in_record(*ca, spec) : "";
}

/// `run` only fills in what is missing, or pods with old and new flags would write in turns.
void record_settings(const State& state, const Spec& spec, Record& record, Summary& summary) {
  const auto set = [&]<typename Value>(std::string_view flag, Value& recorded, const Value& given) {
    if (given == Value() || given == recorded || (spec.is_run() && recorded != Value())) return false;
    recorded = given;
    summary.push_back(fmt::format("recorded {}", flag));
    return true;
  };
  if (spec.forget.selector && !std::exchange(record.selector, {}).empty())
    summary.emplace_back("forgot the selector");
  set("--selector", record.selector, spec.targets.selector);
  if (set("--validity", record.validity, spec.certificate.validity)) record.renew_before.reset();
  set("--renew-before", record.renew_before, spec.certificate.renew_before);

  // The issuer is whoever signed the certificate, so a forgotten --issuer changes nothing until it renews.
  const pki::Chain* newest = our_newest(state, spec);
  const auto* ca = std::get_if<CaIssuer>(&spec.issuer);
  if (ca != nullptr && newest != nullptr && !state.issuer.path.empty() &&
      newest->leaf().names_as_issuer(state.issuer.path.front()) &&
      set("--issuer", record.ca_secret, name_in_record(*ca, spec))) {
    record_issuer(spec, record);
  }
  if (newest == nullptr && record.issuer.empty() && spec.scope == Scope::flags) record_issuer(spec, record);
}

void record_profile(const State& state, const Spec& spec, Record& record, Summary& summary) {
  const pki::Profile wanted = profile(state, spec);
  std::vector<std::string> flags;
  pki::each_setting([&](auto member, auto flag, auto /*field*/) {
    if (std::exchange(record.profile.*member, wanted.*member) != wanted.*member) flags.emplace_back(flag);
  });
  // The Job that replaces a Certificate has all of its conversion's warnings, even if there are none.
  const bool has_all = !spec.warnings.empty() || !spec.replaced_certificate.empty();
  if (has_all && std::exchange(record.warnings, spec.warnings) != spec.warnings)
    flags.emplace_back("--warning");
  if (!flags.empty()) summary.push_back("recorded " + join(flags));
}

void record_requests(const State& state, const Spec& spec, Record& record, Summary& summary) {
  record.request_ids = request_ids(state.stored, spec);
  if (record.request_ids != state.stored.record.request_ids)
    summary.push_back("recorded --request-id " + spec.request_id);
  // Only `refresh` has read every target.
  if (!spec.is_refresh()) return;
  if (!record.revocation_request.empty() && !is_revocation_pending(record.revocation_request, state, spec)) {
    record.revocation_request.clear();
    summary.emplace_back("cleared the request to revoke, as nothing that it names is left");
  }
  if (record.lost_cas.empty()) return;
  record.lost_cas.clear();
  for (const pki::Certificate& ca : lost_cas(state, spec)) record.lost_cas.insert(short_fingerprint(ca));
  if (record.lost_cas != state.stored.record.lost_cas)
    summary.emplace_back("recorded that a CA of the deleted Secret is no longer trusted");
}

void trim_certificates(SecretState& stored, Time now) {
  std::size_t left = stored.record.certificates.size();
  std::erase_if(stored.record.certificates, [&](const RecordedCertificate& each) {
    const bool is_stored = stored.current.fingerprint().starts_with(each.fingerprint) ||
                           stored.next.fingerprint().starts_with(each.fingerprint);
    return (left-- > limits::stored_cas || each.not_after < now) && !is_stored;
  });
}

/// Pods may still serve what the deleted Secret held, and the caBundles are the last place that knows its
/// CAs.
void take_in_lost_cas(const State& state, const Spec& spec, Save& save) {
  const pki::Bundle found = pki::without(unstored_cas(state, spec), save.stored.ca_bundle);
  // The newest, and few enough to leave room for renewals.
  const std::size_t count = std::min(found.size(), limits::stored_cas / 2);
  if (count == 0) return;
  for (const pki::Certificate& ca : std::span(found).last(count)) {
    save.stored.ca_bundle.push_back(ca);
    save.stored.record.lost_cas.insert(short_fingerprint(ca));
  }
  save.summary.push_back(
      fmt::format("took in {} of the deleted Secret, which pods may need", counted(count, "CA")));
}

}  // namespace

Save updated_secret(const State& state, const Spec& spec) {
  Save save{.stored = state.stored};
  const auto [ownership, evidence] = secret_ownership(state, spec);
  if (spec.storage() != Storage::secret || ownership != Ownership::ours) return save;
  SecretState& stored = save.stored;
  for (const auto record :
       {record_names, record_targets, record_workloads, record_settings, record_profile, record_requests})
    record(state, spec, stored.record, save.summary);
  trim_certificates(stored, state.now);
  if (!evidence.empty()) {
    save.summary.push_back(fmt::format("adopted it, as {} asks; {}",
                                       spec.adopt ? "--adopt" : "--replace-certificate", evidence));
  }
  // A copy may have been taken while its first certificate was only staged.
  const bool is_copy =
      is_issued_elsewhere(stored.current, state, spec) || is_issued_elsewhere(stored.next, state, spec);
  stored.provenance = {.format = std::string(current_format),
                       .issued_for = is_copy ? std::string(issued_elsewhere) : spec.secret_id()};
  if (std::exchange(stored.lacks_metadata, false))
    save.summary.emplace_back("set its labels and annotations");
  if (stored.immutable) return save;
  stored.ca_bundle = pki::unexpired(state.stored.ca_bundle, state.now);
  if (const std::size_t expired = state.stored.ca_bundle.size() - stored.ca_bundle.size())
    save.summary.push_back("dropped " + counted(expired, "expired CA"));
  if (!stored.outdated_keys.empty())
    save.summary.push_back("filled in " + join(std::exchange(stored.outdated_keys, {})));
  return save;
}

Save with_issued(const State& state, const Spec& spec, const Issue& issue, const pki::Issued& issued) {
  const pki::Chain& chain = issued.key_pair.chain;
  if (!chain.trusted_until({issued.root_ca}, state.now)) {
    throw Error(reason::issuer_invalid, "a certificate from {} for {} does not verify: {}",
                issued.root_ca.subject(), join(issue.request.names),
                chain.why_untrusted({issued.root_ca}, state.now));
  }
  if (!state.revocations.listed_in({issued.root_ca}, issue.request.names).empty())
    throw revoked_issuer(issued.root_ca, spec);
  Save save = updated_secret(state, spec);
  SecretState& stored = save.stored;
  if (spec.storage() == Storage::directory) stored.ca_bundle.clear();
  if (is_lost(state, spec)) take_in_lost_cas(state, spec, save);
  if (!pki::contains(stored.ca_bundle, issued.root_ca)) {
    if (stored.ca_bundle.size() >= limits::stored_cas && !spec.revoke && !has_revoked_ca(state, spec)) {
      throw Error(reason::limit_exceeded, "cannot renew ({}): {} already holds the limit of {} unexpired CAs",
                  issue.cause.message, spec.store_name(), limits::stored_cas)
          .with_remedy("`refresh --force --revoke --restart KIND/NAME` removes the older ones");
    }
    stored.ca_bundle.push_back(issued.root_ca);
  }
  Record& record = stored.record;
  if (issue.drops_names) record.names = issue.request.names;
  record_issuer(spec, record);
  record.renew_before = renew_before(state, spec);
  record.validity = lifetime(state, spec);
  record.certificates.push_back({short_fingerprint(chain.leaf()), chain.leaf().validity().end});
  if (issue.at_once) record.first_certificate = short_fingerprint(chain.leaf());
  (issue.at_once ? stored.current : stored.next) = pki::ParsedKeyPair::holding(issued.key_pair);
  save.reason = issue.cause.reason;
  save.summary.insert(
      save.summary.begin(),
      fmt::format("{} a new certificate for {} until {}, because {}", issue.at_once ? "issued" : "staged",
                  issue.request.names.empty() ? chain.leaf().subject() : join(issue.request.names),
                  format_time(chain.leaf().validity().end), issue.cause.message));
  return save;
}

}  // namespace webhook_init::rotation
