#include "adapters/stores/revocation_store.hpp"

#include "base/log.hpp"

namespace webhook_init::adapters {

rotation::RevocationList RevocationStore::read() {
  rotation::RevocationList list = read(object_);
  if (const auto* ca = std::get_if<rotation::CaIssuer>(&spec_.issuer);
      ca != nullptr && ca->secret.ns != object_.ns) {
    for (rotation::RevokedCa& entry : read(manifests::revocations_ref(ca->secret.ns)).entries)
      list.entries.push_back(std::move(entry));
  }
  return list;
}

rotation::RevocationList RevocationStore::read(const kube::ObjectRef& object) {
  const kube::Response response = client_.read(kube::get(object));
  if (response.result == kube::Result::absent) return {};
  if (response.result == kube::Result::ok) return rotation::revocations_in(response.body);
  if (response.result != kube::Result::forbidden) throw kube::as_error(response);
  log::debug("going on without the revoked CAs: {}", response.message);
  return {.readable = false};
}

std::optional<WriteError> RevocationStore::add(const rotation::RevocationList& list,
                                               const std::vector<rotation::RevokedCa>& entries) {
  json::object body{{"data", rotation::revocation_data(entries)}};
  if (!list.resource_version.empty()) return client_.write(kube::merge(object_, body));
  object_in(object_in(body, "metadata"), "labels")["app.kubernetes.io/managed-by"] = kube::field_manager;
  return client_.write(kube::create(object_, body));
}

}  // namespace webhook_init::adapters
