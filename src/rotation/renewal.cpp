#include "rotation/renewal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "pki/issue.hpp"
#include "rotation/ownership.hpp"
#include "rotation/reach.hpp"
#include "rotation/requests.hpp"
#include "rotation/revocation.hpp"
#include "rotation/settings.hpp"

namespace webhook_init::rotation {
namespace {

std::chrono::seconds whole_seconds(Duration length) {
  return std::chrono::floor<std::chrono::seconds>(length);
}

Time last_third(const pki::Chain& chain, Time end) { return end - (end - chain.leaf().validity().start) / 3; }

bool is_due(const pki::Chain& chain, const State& state, const Spec& spec) {
  return state.now >= renewal_time(chain, state, spec).value_or(Time::max()) &&
         (!spec.we_issue() || replacement_end(state, spec) > end_of(chain, state));
}

std::optional<Finding> wrong_key_type(const pki::Certificate& leaf, const Spec& spec, bool as_pod) {
  if (!changes_key_type(leaf.key_type(), spec.certificate.key_type, as_pod)) return std::nullopt;
  return Finding{reason::key_type_changed, fmt::format("the key is {}, and --key-type is {}", leaf.key_type(),
                                                       spec.certificate.key_type)};
}

}  // namespace

std::optional<Finding> invalid_reason(const pki::ParsedKeyPair& pair, const pki::Names& names,
                                      const State& state) {
  if (pair.empty()) return Finding{reason::certificate_missing, "there is no certificate"};
  if (!pair.chain || !pair.key) return Finding{reason::certificate_invalid, pair.problem};
  const pki::Certificate& leaf = pair.chain->leaf();
  if (state.now > leaf.validity().end)
    return Finding{reason::certificate_expired,
                   "the certificate expired at " + format_time(leaf.validity().end)};
  if (state.now < leaf.validity().start) {
    return Finding{reason::certificate_not_yet_valid,
                   "the certificate is not valid before " + format_time(leaf.validity().start)};
  }
  if (!pair.chain->trusted_until(state.stored.ca_bundle, state.now)) {
    if (!state.stored.unreadable_ca.empty())
      return Finding{reason::certificate_untrusted, state.stored.unreadable_ca};
    if (state.stored.ca_bundle.empty())
      return Finding{reason::certificate_untrusted, "no CA is stored with the certificate"};
    return Finding{
        reason::certificate_untrusted,
        "the certificate does not verify: " + pair.chain->why_untrusted(state.stored.ca_bundle, state.now)};
  }
  pki::Names lacking = names;
  std::erase_if(lacking, [&](const std::string& name) { return leaf.covers(name); });
  if (!lacking.empty())
    return Finding{reason::name_missing, "the certificate lacks the name " + join(lacking)};
  return std::nullopt;
}

Time end_of(const pki::Chain& chain, const State& state) {
  return chain.trusted_until(state.stored.ca_bundle, state.now).value_or(chain.leaf().validity().end);
}

Duration lifetime_of(const pki::Certificate& leaf) {
  return leaf.validity().end - leaf.validity().start - pki::backdating;
}

bool is_cut_short(const pki::Chain& chain, const State& state) {
  return std::ranges::any_of(pki::merged(chain.certificates(), state.stored.ca_bundle), [&](const auto& ca) {
    return ca != chain.leaf() && !ca.is_single_use_ca() && ca.validity().end == chain.leaf().validity().end;
  });
}

Duration lifetime(const State& state, const Spec& spec) {
  if (spec.certificate.validity) return *spec.certificate.validity;
  return spec.is_run() ? default_validity : state.stored.record.validity.value_or(default_validity);
}

std::optional<Duration> renew_before(const State& state, const Spec& spec) {
  if (spec.certificate.renew_before) return spec.certificate.renew_before;
  const Record& record = state.stored.record;
  const Duration wanted = lifetime(state, spec);
  const bool fits = record.validity.value_or(default_validity) == wanted && record.renew_before < wanted;
  return fits ? record.renew_before : std::nullopt;
}

std::string key_type(const State& state, const Spec& spec) {
  const pki::Chain* chain = our_newest(state, spec);
  const std::string stored = chain == nullptr ? "" : chain->leaf().key_type();
  const std::string kept(pki::is_key_type(stored) ? stored : pki::default_key_type);
  return changes_key_type(kept, spec.certificate.key_type, spec.starts_pod()) ? spec.certificate.key_type
                                                                              : kept;
}

bool changes_key_type(std::string_view stored, std::string_view wanted, bool starts_pod) {
  return !wanted.empty() && wanted != stored && (!starts_pod || stored == pki::default_key_type);
}

pki::Names permitted_names(pki::Names names, const pki::Bundle& cas, const Spec& spec) {
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::count(spec.certificate.essential_names, name) == 0 && !pki::permits(cas, name);
  });
  return names;
}

pki::Names required_names(const State& state, const Spec& spec) {
  if (spec.storage() == Storage::external) return spec.certificate.essential_names;
  const auto& chain = state.stored.current.chain;
  const bool issuer_known = !state.issuer.error && state.issuer.awaited.empty();
  if (issuer_known || !chain || !spec.we_issue())
    return permitted_names(spec.certificate.names, state.issuer.path, spec);
  return permitted_names(
      spec.certificate.names,
      pki::merged(chain->certificates(), chain->root_cas_in(state.stored.ca_bundle, state.now)), spec);
}

std::optional<Time> renewal_time(const pki::Chain& chain, const State& state, const Spec& spec) {
  const Time end = end_of(chain, state);
  if (state.issuer.end <= end) return std::nullopt;
  // Without --ca-secret we cannot see that its CA allows no longer life, and it would be due from its first
  // day.
  const auto asked = renew_before(state, spec);
  if (!asked && state.issuer.path.empty() && chain.leaf().is_from_webhook_init() &&
      is_cut_short(chain, state))
    return last_third(chain, end);
  const auto before = asked ? asked : spec.we_issue() ? lifetime(state, spec) / 3 : state.issuer.renew_before;
  return before ? std::max(end - whole_seconds(*before), chain.leaf().validity().start)
                : last_third(chain, end);
}

void reject_endless_renewal(const State& state, const Spec& spec) {
  if (!spec.we_issue() || spec.certificate.renew_before < lifetime(state, spec)) return;
  throw Error(
      reason::input_invalid,
      "--renew-before must be shorter than the stored certificate's lifetime of {}, or every run would "
      "renew. Shorten it, or give a longer --validity",
      format_duration(lifetime(state, spec)));
}

bool is_near_end(const pki::Chain& chain, const State& state, const Spec& spec) {
  const Time end = end_of(chain, state);
  return is_due(chain, state, spec) || (state.issuer.end <= end && state.now >= last_third(chain, end));
}

Time replacement_end(const State& state, const Spec& spec) {
  return std::min(state.now + whole_seconds(lifetime(state, spec)), state.issuer.end);
}

std::optional<Finding> renewal_reason(const pki::Chain& chain, const State& state, const Spec& spec) {
  if (spec.force)
    return Finding{reason::renewal_forced,
                   profile(state, spec).is_ca ? "--force asks for it" : "--force asks for a new key"};
  if (is_due(chain, state, spec)) {
    const Time end = end_of(chain, state);
    const bool by_default = spec.is_run() && spec.we_issue() && !spec.certificate.validity &&
                            !renew_before(state, spec) && state.now < last_third(chain, end);
    return Finding{reason::renewal_due,
                   fmt::format("the certificate is due for renewal: it ends at {}{}", format_time(end),
                               by_default ? ", and `run` without --validity asks for 10y" : "")};
  }
  if (!state.issuer.path.empty() && !chain.trusted_until({state.issuer.path.front()}, state.now)) {
    return Finding{reason::issuer_changed, "the certificate is not from the CA in --ca-secret"};
  }
  if (!spec.we_issue()) return std::nullopt;
  if (const Duration wanted = lifetime(state, spec); spec.is_refresh() && lifetime_of(chain.leaf()) > wanted)
    return Finding{reason::lifetime_too_long,
                   fmt::format("the certificate lives longer than --validity {}", format_duration(wanted))};
  return wrong_key_type(chain.leaf(), spec, spec.starts_pod());
}

std::optional<Finding> left_to_refresh(const pki::Chain& chain, const State& state, Spec spec) {
  if (!spec.we_issue()) return std::nullopt;
  const bool is_run = std::exchange(spec.mode, Mode::refresh) == Mode::run;
  if (auto found = profile_changed(state.stored.current, profile(state, spec))) return found;
  if (is_run && !spec.certificate.validity && spec.certificate.key_type.empty()) return std::nullopt;
  return renewal_reason(chain, state, spec);
}

std::optional<Finding> reason_to_issue(const State& state, const Spec& spec,
                                       const std::vector<std::string>& first_fingerprints) {
  pki::Names names = required_names(state, spec);
  pki::add_names(names, hosts_of(our_client_configs(state, spec)));
  const auto why_unusable = [&](const pki::ParsedKeyPair& pair) {
    auto found = invalid_reason(pair, names, state);
    return found ? found : revoked_reason(pair, state, spec);
  };
  const auto is_first = [&](const pki::ParsedKeyPair& pair) {
    return std::ranges::count(first_fingerprints, pair.fingerprint()) > 0;
  };
  const auto why_replaced = [&](const pki::ParsedKeyPair& pair) -> std::optional<Finding> {
    if (auto found = why_unusable(pair); found || !pair.chain || spec.repair_only) return found;
    if (spec.revoke && !spec.force && is_compromised(pair, state.stored.record.revocation_request))
      return Finding{reason::revocation_unfinished, "an unfinished revocation asks for a new key"};
    if (auto found = profile_changed(pair, profile(state, spec));
        found && (is_first(pair) || spec.starts_pod()))
      return found;
    if (is_first(pair)) return renewal_reason(*pair.chain, state, spec);
    // A pod's server may be unable to use the key, and `run` changes the type in one direction only.
    return spec.is_run() ? wrong_key_type(pair.chain->leaf(), spec, true) : std::nullopt;
  };
  const pki::ParsedKeyPair& next = state.stored.next;
  auto cause = why_replaced(state.stored.current);
  if (next.empty()) return cause;
  // Someone had a reason to start this renewal, perhaps a leaked key, so it is finished even if we have none.
  const auto unusable = cause ? why_replaced(next) : why_unusable(next);
  if (!unusable) return std::nullopt;
  return unusable->about("the staged certificate cannot be used");
}

pki::Names names_to_issue(const State& state, const Spec& spec, bool drops_names) {
  const pki::Names called = hosts_of(our_client_configs(state, spec));
  pki::Names names = permitted_names(drops_names ? spec.certificate.names : served_names(state, spec),
                                     state.issuer.path, spec);
  pki::add_names(names, called);
  // Whoever can edit the record must not get the user's CA to sign a name of their choice, nor by storing
  // somebody else's public certificate.
  const auto is_signed = [&](const pki::ParsedKeyPair& pair, const std::string& name) {
    return pair.key && pair.chain->leaf().covers(name) &&
           pair.chain->leaf().is_signed_by(state.issuer.path.front());
  };
  std::erase_if(names, [&](const std::string& name) {
    if (state.issuer.path.empty() || is_requested(name, spec) || is_signed(state.stored.current, name) ||
        is_signed(state.stored.next, name))
      return false;
    if (!pki::has_name(called, name) && name != spec.server_name()) return true;
    throw Error(
        reason::record_insufficient,
        "only the record in {} asks for the name {}, which the CA in --ca-secret has not signed before",
        spec.store_name(), name)
        .with_remedy("Give it with --service or --host, or run `refresh --forget host/{}`", name);
  });
  if (names.size() <= limits::names) return names;
  throw Error(reason::limit_exceeded, "{} would have over {} names", spec.store_name(), limits::names)
      .with_remedy(
          "`refresh --forget` drops a name, and `refresh --force --revoke` all that no target calls");
}

}  // namespace webhook_init::rotation
