#include "adapters/stores/secret_stores.hpp"

#include "adapters/stores/provenance.hpp"
#include "base/log.hpp"
#include "kube/managed_fields.hpp"
#include "kube/secret_data.hpp"

namespace webhook_init::adapters {
namespace {

/// The API server keeps one time for each manager, and that of the data is what pods are judged by.
constexpr std::string_view record_manager = "webhook-init-record";

}  // namespace

rotation::SecretState SecretStore::read() {
  const json::value secret = client_.find(object_).value_or(json::object());
  last_ = with_context(describe(object_), [&] { return contents_of(secret, spec_); });
  outputs_.read(last_);
  return last_.stored;
}

std::optional<WriteError> SecretStore::write(rotation::SecretState& stored) {
  json::object changes = secret_changes(last_, stored, spec_);
  try {
    outputs_.write(last_, stored, changes.at("data").as_object());
  } catch (const TimedOut&) {
    throw;
  } catch (const Error& error) {
    // The password's Secret may come later in the same apply.
    const bool may_come = error.reason() == reason::keystore_outdated;
    return WriteError{.kind = may_come ? WriteError::Kind::transient : WriteError::Kind::refused,
                      .message = error.what(),
                      .reason = error.reason()};
  }
  const bool changes_certificate =
      changes.at("data").as_object().contains(last_.placement.certificate.source);
  const std::string manager =
      kube::successor_manager(kube::after_prefix, changes_certificate ? last_.conflicting_manager : "");
  const bool changes_data = !changes.at("data").as_object().empty();
  kube::Request request = stored.resource_version.empty()
                              ? kube::create(object_, changes)
                              : kube::merge(object_, changes, changes_data ? manager : record_manager);
  // The keys are empty while a first certificate is only staged.
  if (stored.current.empty())
    request.expected_warning = "tls: failed to find any PEM data in certificate input";
  return client_.write({request}, [&](std::size_t /*index*/, const json::value& metadata) {
    if (!client_.dry_run()) stored.resource_version = kube::resource_version_of(metadata);
    stored.uid = string_at(metadata, "/metadata/uid");
    if (changes_data) stored.changed_at = client_.dry_run() ? client_.now() : changed_at(metadata);
    if (manager != kube::field_manager && stored.warnings.empty()) {
      stored.warnings = {{reason::conflicting_manager, conflict_warning(last_)}};
      log::warning(stored.warnings.front().about(describe(object_)));
    }
    remember_write(last_, stored, changes);
  });
}

rotation::SecretState OutsideStore::read() {
  const json::value secret = client_.find(object_).value_or(json::object());
  rotation::SecretState stored = with_context(describe(object_), [&] {
    if (for_cert_manager_ && provenance_of(secret).written_by_us()) {
      throw Error(reason::not_owned,
                  "webhook-init issues into it, and cert-manager would be a second writer. Drop --secret, or "
                  "name another");
    }
    rotation::SecretState found = certificates_in(secret, spec_.key_names);
    found.provenance = provenance_of(secret);
    const StringMap data = kube::secret_data(secret);
    found.provenance.holds_key = holds_private_key(data, spec_.key_names);
    for (const auto& [key, content] : data) found.data_keys.push_back(key);
    return found;
  });
  stored.ca_bundle = pki::merged(std::move(stored.ca_bundle), ca_bundle_);
  return stored;
}

std::optional<WriteError> OutsideStore::write(rotation::SecretState& /*stored*/) {
  return WriteError{WriteError::Kind::refused, describe(object_) + " is its issuer's to write"};
}

}  // namespace webhook_init::adapters
