#include "rotation/reach.hpp"

#include <algorithm>

#include "rotation/ownership.hpp"

namespace webhook_init::rotation {
namespace {

bool holds_our_ca(const ClientConfig& config, const Spec& spec) {
  return std::ranges::any_of(config.bundle, [&](const pki::Certificate& ca) { return is_our_ca(ca, spec); });
}

bool is_writable(const Target& target, const ClientConfig& config, const Spec& spec) {
  if (is_requested(config.host, spec)) return true;
  if (service_of(config.host)) return is_local_service(config.host, spec);
  return (spec.scope == Scope::secret && target.origin == Origin::named) || holds_our_ca(config, spec);
}

/// Somebody else's CA does not name our Secret, but the list says for which hosts we have revoked it.
bool holds_ca_that_we_revoked(const ClientConfig& config, const State& state, const Spec& spec) {
  return spec.secret && std::ranges::any_of(state.revocations.entries, [&](const RevokedCa& entry) {
           return entry.secret == spec.secret_id() && pki::has_name(entry.hosts, config.host) &&
                  std::ranges::count(config.bundle, entry.key_id, &pki::Certificate::key_id) > 0;
         });
}

bool trusts_our_secret(const Target& target, const ClientConfig& config, const State& state,
                       const Spec& spec) {
  return (holds_our_ca(config, spec) || holds_ca_that_we_revoked(config, state, spec)) &&
         is_writable(target, config, spec);
}

/// It trusts a CA of ours that the Secret knows nothing of, so the Secret was lost or restored since we wrote
/// it.
bool outlived_the_record(const Target& target, const ClientConfig& config, const State& state,
                         const Spec& spec) {
  const auto is_unknown = [&](const pki::Certificate& ca) {
    return is_our_ca(ca, spec) && !pki::contains(state.stored.ca_bundle, ca) &&
           ca.validity().end >= state.now && !state.revocations.lists(ca, config.host) &&
           !state.stored.record.lost_cas.contains(short_fingerprint(ca));
  };
  return spec.storage() == Storage::secret && std::ranges::any_of(config.bundle, is_unknown) &&
         is_writable(target, config, spec) && !is_forgotten(target, state, spec) &&
         !pki::has_name(state.stored.record.forgotten_names, config.host);
}

bool is_forgotten_name(const std::string& name, const Spec& spec) {
  return pki::has_name(spec.forget.hosts, name) ||
         std::ranges::any_of(spec.forget.services, [&](const std::string& service) {
           return name == service || name == service + '.' + spec.ns ||
                  service_of(name) == NamespacedName{spec.ns, service};
         });
}

}  // namespace

std::string describe(const ClientConfigRef& ref) {
  const std::string object = describe(ref.target->id);
  return ref.config->name.empty() ? object : fmt::format("{}, webhook {}", object, ref.config->name);
}

std::optional<NamespacedName> service_of(const std::string& host) {
  const std::vector<std::string> labels = split(host, '.');
  if (labels.size() < 3 || labels[2] != "svc") return std::nullopt;
  return NamespacedName{labels[1], labels[0]};
}

bool is_local_service(const std::string& host, const Spec& spec) {
  const auto service = service_of(host);
  return service && (service->ns == spec.ns || (spec.secret && service->ns == spec.secret->id.ns));
}

bool is_requested(const std::string& host, const Spec& spec) {
  return spec.scope == Scope::flags && pki::has_name(spec.certificate.names, host);
}

bool is_lost(const State& state, const Spec& spec) {
  return spec.storage() == Storage::secret && !state.stored.current.chain && !state.stored.next.chain;
}

bool is_forgotten(const Target& target, const State& state, const Spec& spec) {
  return spec.forget.targets.contains(target.id) ||
         (target.origin == Origin::known && state.stored.record.forgotten_targets.contains(target.id));
}

pki::Names lost_names(const State& state, const Spec& spec) {
  pki::Names names;
  for (const Target& target : state.targets) {
    for (const ClientConfig& config : target.client_configs) {
      if (outlived_the_record(target, config, state, spec)) pki::add_names(names, {config.host});
    }
  }
  return names;
}

pki::Names served_names(const State& state, const Spec& spec) {
  pki::Names names = spec.scope == Scope::flags ? spec.certificate.names : pki::Names();
  pki::Names more;
  if (spec.scope == Scope::secret ||
      (spec.storage() == Storage::secret && secret_ownership(state, spec).ownership == Ownership::ours))
    more = state.stored.record.names;
  pki::add_names(more, lost_names(state, spec));
  std::erase_if(more, [&](const std::string& name) { return name.empty() || is_forgotten_name(name, spec); });
  pki::add_names(names, more);
  return names;
}

ClientConfigRefs our_client_configs(const State& state, const Spec& spec) {
  const pki::Names names = served_names(state, spec);
  ClientConfigRefs refs;
  for (const Target& target : state.targets) {
    if (!spec.revoke && is_forgotten(target, state, spec)) continue;
    for (const ClientConfig& config : target.client_configs) {
      if (pki::has_name(names, config.host))
        refs.push_back(
            {&target, &config, is_requested(config.host, spec), is_writable(target, config, spec)});
    }
  }
  return refs;
}

TargetIds our_targets(const State& state, const Spec& spec) {
  TargetIds ids;
  for (const ClientConfigRef& ref : our_client_configs(state, spec)) ids.insert(ref.target->id);
  return ids;
}

pki::Names hosts_of(const ClientConfigRefs& refs) {
  pki::Names hosts;
  for (const ClientConfigRef& ref : refs) pki::add_names(hosts, {ref.config->host});
  return hosts;
}

ClientConfigRefs trusting_client_configs(const State& state, const Spec& spec) {
  ClientConfigRefs refs = our_client_configs(state, spec);
  std::set<const ClientConfig*> ours;
  for (const ClientConfigRef& ref : refs) ours.insert(ref.config);
  for (const Target& target : state.targets) {
    for (const ClientConfig& config : target.client_configs) {
      if (!ours.contains(&config) && trusts_our_secret(target, config, state, spec))
        refs.push_back({&target, &config, false});
    }
  }
  return refs;
}

TargetIds unread(const State& state) {
  TargetIds ids = state.stored.record.targets;
  for (const Target& target : state.targets) ids.erase(target.id);
  return ids;
}

bool may_miss_revoked_ca(const State& state, const Spec& spec) {
  const auto was_read = [&](const std::string& name) {
    return std::ranges::any_of(state.targets,
                               [&](const Target& target) { return stored_name(target.id) == name; });
  };
  return std::ranges::any_of(state.revocations.entries, [&](const RevokedCa& entry) {
    return entry.secret == spec.secret_id() &&
           (!entry.targets || !std::ranges::all_of(*entry.targets, was_read));
  });
}

TargetIds discovered(const std::vector<Target>& listed, const State& state, const Spec& spec,
                     SearchScope scope) {
  const pki::Names names = served_names(state, spec);
  const ClientConfigRefs ours = our_client_configs(state, spec);
  pki::Bundle in_use = state.stored.ca_bundle;
  for (const ClientConfigRef& ref : ours) in_use = pki::merged(std::move(in_use), ref.config->bundle);
  const auto may_depend = [&](const ClientConfig& config) {
    if (pki::without(config.bundle, in_use).size() < config.bundle.size()) return true;
    // A lost Secret's CAs are unknown. Another port of the Service may lead to another server.
    const auto at = [&](bool same_port) {
      return std::ranges::any_of(ours, [&](const ClientConfigRef& ref) {
        return ref.config->host == config.host && (ref.config->port == config.port) == same_port;
      });
    };
    const bool has_none = spec.storage() == Storage::secret && !state.stored.current.chain;
    return has_none && !config.bundle.empty() && (at(true) || !at(false));
  };
  const auto scope_needed = [&](const Target& target, const ClientConfig& config) {
    const bool calls_us = pki::has_name(names, config.host);
    const bool trusts_us = trusts_our_secret(target, config, state, spec);
    if (trusts_us &&
        !pki::unexpired(state.revocations.listed_in(config.bundle, {config.host}), state.now).empty())
      return SearchScope::revoked;
    if ((calls_us && may_depend(config)) || outlived_the_record(target, config, state, spec))
      return SearchScope::dependents;
    return calls_us || trusts_us ? SearchScope::callers : SearchScope::none;
  };
  TargetIds ids;
  for (const Target& target : listed) {
    for (const ClientConfig& config : target.client_configs) {
      if (const SearchScope needed = scope_needed(target, config);
          needed != SearchScope::none && needed <= scope)
        ids.insert(target.id);
    }
  }
  for (const Target& target : state.targets) ids.erase(target.id);
  return ids;
}

Error out_of_reach(const ClientConfigRef& ref, const Spec& spec) {
  return Error(reason::target_out_of_reach,
               "{} needs a change, but it calls {}, which only the record in {} names, and that is no "
               "authority "
               "outside its namespace",
               describe(ref), ref.config->address, spec.store_name())
      .with_remedy(
          "If this Secret is that server's, give --host {0}. If it is not, run `refresh --forget host/{0}`",
          ref.config->host);
}

}  // namespace webhook_init::rotation
