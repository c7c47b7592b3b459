#include "rotation/object_ownership.hpp"

#include <algorithm>

#include "rotation/annotations.hpp"
#include "rotation/ownership.hpp"
#include "rotation/reach.hpp"

namespace webhook_init::rotation {

bool is_managed(const json::value& object) {
  return annotations::get(object, annotations::managed) == "true";
}

bool holds_an_installation(const json::value& secret) {
  // cert-manager copies our annotation to the Secret of the CA too, whose certificate has no names.
  const bool has_names = !annotations::get(secret, "cert-manager.io/alt-names").empty() ||
                         !annotations::get(secret, "cert-manager.io/ip-sans").empty();
  return !annotations::get(secret, annotations::format).empty() || (is_managed(secret) && has_names);
}

std::string why_not_uninstall_secret(const json::value& live, const Provenance& provenance,
                                     const Spec& spec) {
  const State state{.stored = {.provenance = provenance}};
  const SecretOwnership found = secret_ownership(state, spec);
  return found.ownership == Ownership::ours ? why_not_uninstall(live, json::object(), spec) : found.evidence;
}

bool any_is_requested(const Target& target, const Spec& spec) {
  return std::ranges::any_of(target.client_configs,
                             [&](const ClientConfig& config) { return is_requested(config.host, spec); });
}

bool all_are_requested(const Target& target, const Spec& spec) {
  return std::ranges::all_of(target.client_configs,
                             [&](const ClientConfig& config) { return is_requested(config.host, spec); });
}

bool may_be_our_earlier_url(const json::value& live, const json::value& client_config) {
  return is_managed(live) && find_at(client_config, "/url") != nullptr;
}

const ClientConfig* first_foreign_overwritten(const Target& target, const pki::Names& earlier_names) {
  const auto found = std::ranges::find_if(target.overwritten, [&](const ClientConfig& config) {
    return !pki::has_name(earlier_names, config.host);
  });
  return found == target.overwritten.end() ? nullptr : &*found;
}

std::vector<json::value> foreign_client_configs(const json::value& live, const json::value& wanted,
                                                const Spec& spec) {
  const auto host = [](const json::value& webhook) { return host_of(object_at(webhook, "/clientConfig")); };
  const auto calls_us = [&](const json::value& webhook) { return is_requested(host(webhook), spec); };
  if (is_managed(live) && std::ranges::any_of(array_at(live, "/webhooks"), calls_us)) return {};
  pki::Names hosts = spec.certificate.names;
  for (const json::value& webhook : array_at(wanted, "/webhooks")) hosts.push_back(host(webhook));
  std::vector<json::value> foreign;
  for (const json::value& webhook : array_at(live, "/webhooks")) {
    if (!pki::has_name(hosts, host(webhook))) foreign.emplace_back(object_at(webhook, "/clientConfig"));
  }
  return foreign;
}

std::string addresses_of(const std::vector<json::value>& client_configs) {
  std::vector<std::string> addresses;
  for (const json::value& client_config : client_configs)
    pki::add_names(addresses, {address_of(client_config)});
  return join(addresses);
}

std::string why_not_uninstall(const json::value& live, const json::value& wanted, const Spec& spec) {
  if (const auto others = foreign_client_configs(live, wanted, spec); !others.empty())
    return "it belongs to " + addresses_of(others);
  return is_managed(live) ? "" : "webhook-init did not create it";
}

// Generic names get reused, so a configuration that calls only other namespaces is no older release of ours.
std::string why_not_remove(const json::value& live, const Spec& spec) {
  const json::array& webhooks = array_at(live, "/webhooks");
  const bool elsewhere = !webhooks.empty() && std::ranges::all_of(webhooks, [&](const json::value& webhook) {
    const std::string other = string_at(webhook, "/clientConfig/service/namespace");
    return !other.empty() && other != spec.ns;
  });
  return elsewhere ? "it belongs to " + address_of(object_at(webhooks.front(), "/clientConfig")) : "";
}

}  // namespace webhook_init::rotation
