#include "sim/secret.hpp"

#include "kube/secret_data.hpp"
#include "rotation/object_ownership.hpp"
#include "sim/certificate_pool.hpp"

namespace webhook_init::sim {
namespace {

void merge(json::object& object, const json::object& patch) {
  for (const auto& [key, value] : patch) {
    if (value.is_null()) {
      object.erase(key);
    } else if (value.is_object()) {
      merge(object_in(object, key), value.get_object());
    } else {
      object[key] = value;
    }
  }
}

/// Empty for a key that holds nothing.
std::string_view purpose_of(const std::string& content) {
  if (contains(content, "PRIVATE KEY")) return "the private key";
  const pki::Bundle certificates = pki::parse_chain(content);
  return certificates.empty() ? "" : certificates.front().may_sign() ? "the CAs" : "the certificate";
}

}  // namespace

adapters::Contents decode(const Secret& secret, const rotation::KeyNames& key_names) {
  adapters::Contents contents =
      adapters::contents_of(secret.object ? *secret.object : json::object(), {.key_names = key_names});
  contents.stored.resource_version = secret.stored.resource_version;
  contents.stored.changed_at = secret.stored.changed_at;
  CertificatePool::share(contents.stored.current);
  CertificatePool::share(contents.stored.next);
  return contents;
}

Secret patched(Secret secret, const json::object& patch) {
  json::object object = secret.object ? secret.object->as_object() : json::object();
  merge(object, patch);
  secret.object = std::make_shared<const json::value>(std::move(object));
  secret.managed = rotation::is_managed(*secret.object);
  secret.stored = decode(secret, {}).stored;
  return secret;
}

Secret overwritten(Secret secret, const rotation::SecretState& stored) {
  const std::string controller = secret.stored.provenance.controller;
  secret.managed = secret.managed || secret.stored.resource_version.empty();
  secret.stored = stored;
  secret.stored.provenance.controller = controller;
  secret.stored.provenance.holds_key = stored.current.key || stored.next.key;
  return secret;
}

std::string fault_in_keys(const Secret& before, const Secret& after) {
  if (!after.object) return {};
  const StringMap earlier = before.object ? kube::secret_data(*before.object) : StringMap();
  std::map<std::string_view, std::string> contents;
  for (const auto& [key, content] : kube::secret_data(*after.object)) {
    const std::string_view purpose = purpose_of(content);
    const std::string_view was = purpose_of(value_at(earlier, key));
    if (key.starts_with("next.") || purpose.empty()) continue;
    if (!was.empty() && was != purpose) return fmt::format("{} held {}, and now holds {}", key, was, purpose);
    if (contents.emplace(purpose, content).first->second != content)
      return "the Secret's keys differ: " + key;
  }
  return before.stored.current.key && !after.stored.current.key ? "the Secret lost its private key" : "";
}

}  // namespace webhook_init::sim
