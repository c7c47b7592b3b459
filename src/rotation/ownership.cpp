#include "rotation/ownership.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "rotation/reach.hpp"

namespace webhook_init::rotation {
namespace {

constexpr std::string_view other_ways =
    "Name another Secret with --secret, use this one as it is with --issuer external, or take it over with "
    "--adopt, after which its key is replaced and lost";

/// A wildcard does not count: an Ingress's may well cover one of our hosts.
bool is_for_our_names(const pki::Certificate& leaf, const Spec& spec) {
  const auto ours = [&](const std::string& name) { return is_requested(name, spec); };
  return std::ranges::any_of(leaf.names(), ours) || (leaf.names().empty() && ours(leaf.common_name()));
}

bool is_trusted_by_our_target(const pki::Chain& chain, const State& state, const Spec& spec) {
  // An expired certificate is as much this webhook's as a valid one.
  const Time when = std::min(state.now, chain.leaf().validity().end);
  return std::ranges::any_of(state.targets, [&](const Target& target) {
    return std::ranges::any_of(target.client_configs, [&](const ClientConfig& config) {
      return is_requested(config.host, spec) && chain.trusted_until(config.bundle, when);
    });
  });
}

std::string contents(const SecretState& stored) {
  if (!stored.current.chain) return "it holds a private key that webhook-init did not make";
  const pki::Certificate& leaf = stored.current.chain->leaf();
  if (leaf.names().empty() && leaf.may_sign()) return fmt::format("it holds the CA \"{}\"", leaf.subject());
  return "it holds a certificate for " + (leaf.names().empty() ? leaf.subject() : join(leaf.names()));
}

/// The first rule that matches decides.
SecretOwnership without_adoption(const State& state, const Spec& spec) {
  const Provenance& provenance = state.stored.provenance;
  const std::string owner = provenance.controller.empty() ? "" : provenance.controller + " owns it, and ";
  if (provenance.is_replica)
    return {Ownership::controlled, fmt::format("{}it is filled by {}", owner, provenance.other_issuer)};
  if (!provenance.other_issuer.empty())
    return {Ownership::off_limits, fmt::format("{}it is issued by {}", owner, provenance.other_issuer)};
  if (!provenance.holds_key || provenance.format == current_format) return {};
  const auto& chain = state.stored.current.chain;
  if (chain && owner.empty() &&
      (is_for_our_names(chain->leaf(), spec) ||
       (!chain->leaf().may_sign() && is_trusted_by_our_target(*chain, state, spec)))) {
    return {};
  }
  return {owner.empty() ? Ownership::foreign : Ownership::controlled, owner + contents(state.stored)};
}

bool is_from_replaced_certificate(const Provenance& provenance, const Spec& spec) {
  const std::string& name = spec.replaced_certificate;
  return !name.empty() && provenance.certificate == name &&
         (provenance.controller.empty() || provenance.controller == "Certificate " + name);
}

}  // namespace

SecretOwnership secret_ownership(const State& state, const Spec& spec) {
  if (spec.storage() != Storage::secret) return {};
  if (const std::string& format = state.stored.provenance.format;
      !format.empty() && format != current_format) {
    return {Ownership::newer_format,
            fmt::format("it has format {}, and this release knows only {}", format, current_format)};
  }
  SecretOwnership result = without_adoption(state, spec);
  if (spec.adopt || is_from_replaced_certificate(state.stored.provenance, spec))
    result.ownership = Ownership::ours;
  return result;
}

bool is_ours_unasked(const State& state, const Spec& spec) {
  return without_adoption(state, spec).ownership == Ownership::ours;
}

std::optional<Error> why_unwritable(const State& state, const Spec& spec) {
  if (const auto [ownership, evidence] = secret_ownership(state, spec); ownership != Ownership::ours) {
    return Error(reason::not_owned, "the Secret is not ours, so its key is never replaced: {}", evidence)
        .with_remedy("{}", other_ways);
  }
  if (!state.stored.immutable) return std::nullopt;
  return Error(reason::secret_immutable, "the Secret is immutable, so nothing can change it")
      .with_remedy("Delete it and run `refresh`, which makes a new one; running pods stay trusted");
}

void reject_off_limits(const State& state, const Spec& spec) {
  const SecretOwnership found = secret_ownership(state, spec);
  if (!found.forbids_any_use()) return;
  throw Error(reason::not_owned, "{}: {}, so it is never written", spec.store_name(), found.evidence)
      .with_remedy("{}",
                   found.ownership == Ownership::newer_format ? "Use the release that wrote it" : other_ways);
}

void reject_foreign_secret(const State& state, const Spec& spec) {
  const Provenance& provenance = state.stored.provenance;
  if (!provenance.holds_key || (spec.secret && provenance.certificate == spec.secret->id.name)) return;
  const std::string evidence = without_adoption(state, spec).evidence;
  if (evidence.empty()) return;
  throw Error(reason::not_owned, "{}: {}, and cert-manager would replace its key", spec.store_name(),
              evidence)
      .with_remedy("Name another Secret with --secret, or use this one as it is with --issuer external");
}

std::string why_not_overwrite_files(std::string_view certificate, std::string_view key, const Spec& spec) {
  if (spec.adopt || key.find("PRIVATE KEY-----") == std::string_view::npos) return {};
  const SecretState files{.current = pki::ParsedKeyPair::parse(certificate, key)};
  const auto& chain = files.current.chain;
  if (chain && (chain->leaf().is_from_webhook_init() || is_for_our_names(chain->leaf(), spec))) return {};
  return contents(files);
}

const pki::Chain* our_newest(const State& state, const Spec& spec) {
  if (spec.storage() != Storage::directory && !state.stored.provenance.written_by_us()) return nullptr;
  for (const pki::ParsedKeyPair* pair : {&state.stored.next, &state.stored.current}) {
    if (pair->chain && pair->chain->leaf().is_from_webhook_init()) return &*pair->chain;
  }
  return nullptr;
}

}  // namespace webhook_init::rotation
