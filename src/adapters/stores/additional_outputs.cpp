#include "adapters/stores/additional_outputs.hpp"

#include "kube/secret_data.hpp"
#include "manifests/object_refs.hpp"
#include "pki/outputs.hpp"

namespace webhook_init::adapters {

std::string AdditionalOutputs::password(const std::string& source, const Contents& before) {
  const std::vector<std::string> parts = split(source, '/');
  const kube::ObjectRef secret = manifests::secret_ref({spec_.secret->id.ns, parts.front()});
  std::string text = value_at(kube::secret_data(client_.find(secret).value_or(json::object())), parts.back());
  if (text.empty())
    throw Error(reason::keystore_outdated, "{} (--keystore-password) to hold the key {}", describe(secret),
                parts.back());
  // Whoever can edit the record must not get a keystore from which to guess another Secret.
  if (spec_.certificate.profile.keystore_password == source ||
      pki::opens_keystore(value_at(before.data, pki::keystore_name), text))
    return text;
  throw Error(reason::record_insufficient, "only the record names the password {}, and that does not open {}",
              source, pki::keystore_name)
      .with_remedy("Give --keystore-password to `refresh`");
}

StringMap AdditionalOutputs::wanted(const Contents& before, const rotation::SecretState& after) {
  const pki::Profile& profile = after.record.profile;
  const auto key_pair = after.current.key_pair();
  if (!key_pair || after.ca_bundle.empty()) return {};
  const bool same_formats = profile.outputs == before.stored.record.profile.outputs;
  return pki::outputs_of(*key_pair, after.ca_bundle, profile,
                         pki::has_keystore(profile) && profile.keystore_password
                             ? password(*profile.keystore_password, before)
                             : "",
                         same_formats ? before.data : StringMap());
}

void AdditionalOutputs::read(Contents& contents) {
  rotation::SecretState& stored = contents.stored;
  const pki::Items names = pki::output_names(stored.record.profile);
  for (const std::string& name : names) {
    if (contents.data.contains(name)) stored.outputs[name] = contents.data.at(name);
  }
  try {
    for (const auto& [name, content] : wanted(contents, stored)) {
      if (content != value_at(stored.outputs, name)) stored.outdated_keys.push_back(name);
    }
  } catch (const TimedOut&) {
    throw;
  } catch (const Error& error) {
    // It must not stop a repair.
    stored.warnings.push_back(
        {reason::keystore_outdated,
         fmt::format("its keystore cannot be checked, and no renewal can finish: {}{}",
                     error.reason() == reason::keystore_outdated ? "it needs " : "", error.what())});
    if (stored.outputs.size() < names.size()) stored.outdated_keys.push_back(pki::keystore_name);
  }
}

void AdditionalOutputs::write(const Contents& before, rotation::SecretState& after, json::object& data) {
  const rotation::SecretState& old = before.stored;
  if (after.record.profile == old.record.profile &&
      after.current.fingerprint() == old.current.fingerprint() && after.ca_bundle == old.ca_bundle &&
      after.outdated_keys == old.outdated_keys)
    return;
  after.outputs = wanted(before, after);
  // They hold the private key, so none may be left behind.
  for (const auto& [name, content] : old.outputs) {
    if (!after.outputs.contains(name)) data[name] = nullptr;
  }
  for (const auto& [name, content] : after.outputs) {
    if (content != value_at(before.data, name)) data[name] = base64_encode(content);
  }
}

}  // namespace webhook_init::adapters
