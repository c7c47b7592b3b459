#include "rotation/audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/duration.hpp"
#include "rotation/spec.hpp"

namespace webhook_init::rotation {
namespace {

/// Issuers renew with a third of the lifetime left, so a quarter means that one has not.
bool is_expiring(const pki::Certificate& ca, Time now) {
  return ca.validity().end - now <
         std::min<Duration>(30 * day, (ca.validity().end - ca.validity().start) / 4);
}

/// The CA with which trust ends, counting from now with no gap. Nothing if none is valid now.
std::optional<pki::Certificate> last_without_gap(pki::Bundle bundle, Time now) {
  std::ranges::sort(bundle, {}, [](const pki::Certificate& ca) { return ca.validity().start; });
  std::optional<pki::Certificate> last;
  for (const pki::Certificate& ca : bundle) {
    if (ca.validity().contains(last ? last->validity().end : now)) last = ca;
  }
  return last;
}

/// A namespace speaks for its own Services and its own CAs, so that one team cannot fail another's report. A
/// URL has no namespace, so there an entry must name the host.
bool revokes(const std::string& ns, const RevocationList& list, const pki::Certificate& ca,
             const AuditedBundle& row, const std::string& host) {
  if (row.service.starts_with(ns + '/') || ca.secret().starts_with(ns + '/')) return list.lists(ca, host);
  return !row.url.empty() && std::ranges::any_of(list.entries, [&](const RevokedCa& entry) {
    return entry.key_id == ca.key_id() && std::ranges::count(entry.hosts, host) > 0;
  });
}

Finding about(const AuditedBundle& row, const Finding& finding) {
  return finding.about(describe(row.id) + (row.webhook.empty() ? "" : ", webhook " + row.webhook));
}

void add_problem(AuditedBundle& row, std::string_view state, const Finding& finding) {
  if (row.problems.empty()) row.state = state;
  row.problems.push_back(about(row, finding));
}

void judge_dates(AuditedBundle& row, const pki::Bundle& bundle, Time now) {
  const auto last = last_without_gap(bundle, now);
  const pki::Bundle unexpired = pki::unexpired(bundle, now);
  if (unexpired.empty()) {
    add_problem(row, "expired",
                {reason::bundle_expired,
                 "every CA in its caBundle has expired, the last at " + format_time(row.not_after.value())});
  } else if (!last) {
    const auto first =
        std::ranges::min(unexpired, {}, [](const pki::Certificate& ca) { return ca.validity().start; });
    add_problem(row, "not-yet-valid",
                {reason::certificate_not_yet_valid,
                 "no CA in its caBundle is valid before " + format_time(first.validity().start)});
  } else if (is_expiring(*last, now)) {
    if (row.problems.empty()) row.state = "expiring";
    row.warnings.push_back(
        about(row, {reason::bundle_expiring,
                    "the last usable CA in its caBundle expires at " + format_time(last->validity().end)}));
  }
}

void judge_certificates(AuditedBundle& row, const ClientConfig& config, Time now,
                        const RevocationLists& lists) {
  row.state = "ok";
  for (const auto& [ns, list] : lists) {
    for (const pki::Certificate& ca : config.bundle) {
      if (!revokes(ns, list, ca, row, config.host)) continue;
      add_problem(
          row, "revoked",
          {reason::revoked_ca_trusted,
           fmt::format("its caBundle holds the CA {}, which ConfigMap {}/{} lists as revoked. Run `refresh` "
                       "for its Secret, or remove that CA",
                       ca.subject(), ns, revocations_name)});
    }
  }
  judge_dates(row, config.bundle, now);
  if (config.defect.empty()) return;
  row.warnings.push_back(
      about(row, {reason::bundle_invalid,
                  "the API server skips a part of its caBundle, which it cannot read as a certificate"}));
}

}  // namespace

Severity AuditedBundle::severity() const {
  return !problems.empty() ? Severity::problem : !warnings.empty() ? Severity::warning : Severity::none;
}

AuditedBundle audit(AuditedBundle row, const ClientConfig& config, Time now, const RevocationLists& lists) {
  row.ca_count = config.bundle.size();
  for (const pki::Certificate& ca : config.bundle)
    row.not_after = std::max(ca.validity().end, row.not_after.value_or(Time::min()));

  if (row.service.empty() && row.url.empty()) {
    row.state = "local";
  } else if (config.defect == skips_verification) {
    row.state = "unverified";
  } else if (!config.bundle.empty()) {
    judge_certificates(row, config, now, lists);
  } else if (!config.defect.empty()) {
    add_problem(row, "unreadable",
                {reason::bundle_invalid, "its caBundle holds no certificate that the API server can read"});
  } else if (row.service.empty()) {
    row.state = "system-roots";
  } else {
    add_problem(row, "empty",
                {reason::bundle_empty,
                 "its caBundle is empty, so the API server cannot verify Service " + row.service});
  }
  for (const Finding& warning : config.warnings) row.warnings.push_back(about(row, warning));
  return row;
}

void add_missing_service(AuditedBundle& row) {
  add_problem(
      row, "service-missing",
      {reason::service_missing, fmt::format("it calls Service {}, which does not exist", row.service)});
}

void sort_by_urgency(std::vector<AuditedBundle>& rows) {
  std::ranges::stable_sort(rows, {}, [](const AuditedBundle& row) {
    return std::tuple(row.severity(),
                      row.not_after.value_or(row.problems.empty() ? Time::max() : Time::min()));
  });
}

}  // namespace webhook_init::rotation
