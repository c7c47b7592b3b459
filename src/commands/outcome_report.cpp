#include "commands/outcome_report.hpp"

#include "base/log.hpp"
#include "manifests/policy_refs.hpp"
#include "rotation/preflight.hpp"
#include "rotation/renewal.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::commands {

void report_targets(const rotation::State& state, const rotation::Spec& spec) {
  for (const rotation::Target& target : state.targets) {
    if (target.presence == rotation::Presence::no_webhook && target.origin == rotation::Origin::named &&
        target.id.kind == rotation::Kind::crd) {
      log::info("{}: skipped, as its conversion strategy is None and so takes no caBundle",
                describe(target.id));
    }
  }
  for (const std::string& absent : rotation::missing(state, spec)) {
    if (spec.targets.ignore_missing)
      log::info("{}: skipped, as it does not exist (--ignore-missing)", absent);
  }
}

void report_certificate(const pki::Chain& chain, const rotation::Outcome& outcome,
                        const rotation::Spec& spec) {
  const rotation::State& state = outcome.state;
  const std::string end = format_time(rotation::end_of(chain, state));
  const auto due = rotation::renewal_time(chain, state, spec);
  log::info("{}: the certificate is valid until {}{}; it is trusted by {}", spec.store_name(), end,
            due ? " and is due for renewal at " + format_time(*due) : "",
            counted(rotation::our_client_configs(state, spec).size(), "caBundle"));
  for (const std::string& name : spec.certificate.names) {
    if (chain.leaf().covers(name)) continue;
    log::info("the certificate lacks the name {}, which {}no target uses", name,
              spec.we_issue() ? "the CA's name constraints do not permit and " : "");
  }
  if (const auto left = rotation::left_to_refresh(chain, state, spec); left && spec.is_run())
    log::warning(reason::left_to_refresh,
                 "`run` keeps the stored certificate, and `refresh` with these flags will renew it, as {}",
                 left->message);
  if (state.issuer.end <= rotation::end_of(chain, state) && rotation::is_near_end(chain, state, spec)) {
    log::warning(reason::ca_expiring,
                 "the CA in --ca-secret ends at {}, and no certificate can outlive it; replace the CA", end);
  }
  if (!spec.we_issue() && !spec.is_refresh() && !spec.directory.path.empty()) {
    log::warning(reason::copy_not_renewed,
                 "the copy in {} does not follow the issuer's renewals, and expires at {}. Run `refresh "
                 "--restart` on a schedule, or mount the Secret",
                 spec.directory.path, end);
  }
  if (spec.is_refresh() && outcome.replaced && !spec.revoke && spec.restart.empty() &&
      spec.touch_pods.empty() && outcome.revoked.empty() && !state.targets.empty() &&
      outcome.replaced->trusted_until(state.stored.ca_bundle, state.now)) {
    log::warning(
        reason::pods_outdated,
        "running pods keep the old certificate until they reload it or restart; it stays trusted until it "
        "expires at {}. With --workload, a later run restarts those that still need it",
        format_time(outcome.replaced->leaf().validity().end));
  }
}

void report_revocation(const rotation::Outcome& outcome) {
  const rotation::Spec& spec = outcome.spec;
  if (const auto warning = rotation::earlier_key_warning(outcome.state, spec)) log::warning(*warning);
  if (!spec.revoke) return;
  if (outcome.revoked.empty() && !outcome.replaced && spec.we_issue() && spec.request_id.empty()) {
    log::warning(
        reason::key_kept,
        "--revoke found no older CA, and the current key stays trusted. If that key has leaked, add --force");
  }
  if (outcome.state.stored.record.profile.is_ca && !outcome.revoked.empty()) {
    log::warning(reason::revocation_unfinished,
                 "each certificate under this CA keeps trusting the old one until its own `refresh` has run. "
                 "Start those "
                 "now; `webhook-init status --namespace {}` shows which are left",
                 spec.secret->id.ns);
  }
  if (spec.cut_off_pods && !outcome.revoked.empty()) {
    log::warning(reason::pods_cut_off,
                 "--cut-off-pods: a pod that still serves an older certificate is no longer trusted");
  }
  for (const Finding& warning : rotation::unrecorded_warnings(outcome.state, spec)) log::warning(warning);
  std::set<std::string> others;
  for (const pki::Certificate& ca : outcome.revoked) {
    const std::vector<std::string> id = split(ca.secret(), '/');
    if (id.size() != 2 || rotation::is_our_ca(ca, spec) || !others.insert(ca.secret()).second) continue;
    const rotation::Spec other{.secret = rotation::SecretSpec{{id.front(), id.back()}}};
    log::warning(
        reason::revoked_ca_stored,
        "a revoked CA came from Secret {}. If that still exists, the MutatingAdmissionPolicy {} can copy "
        "the CA into a target that is created again. Delete both, unless a pod still uses that Secret",
        ca.secret(), manifests::policy_ref(other, manifests::keep_from_secret_policy).policy.name);
  }
}

}  // namespace webhook_init::commands
