#include "adapters/stores/secret_format.hpp"

#include <algorithm>

#include "adapters/stores/provenance.hpp"
#include "adapters/stores/record_format.hpp"
#include "base/error.hpp"
#include "kube/managed_fields.hpp"
#include "kube/request.hpp"
#include "kube/secret_data.hpp"
#include "rotation/annotations.hpp"

namespace webhook_init::adapters {
namespace {

std::string format_aliases(const StringMap& aliases) {
  std::vector<std::string> items;
  for (const auto& [alias, standard] : aliases) items.push_back(fmt::format("{}={}", alias, standard));
  return join(items, ",");
}

StringMap parse_aliases(const std::string& text) {
  StringMap aliases;
  for (const std::string& item : split(text, ',')) {
    const std::vector<std::string> parts = split(item, '=');
    if (parts.size() == 2) aliases[parts.front()] = parts.back();
  }
  return aliases;
}

/// The copies that differ from their source, where that is worth copying.
StringMap outdated_copies(const Contents& contents) {
  StringMap outdated;
  const auto add = [&](const Copies& copies) {
    const std::string source = value_at(contents.data, copies.source);
    for (const std::string& name : copies.all) {
      if (value_at(contents.data, name) != source) outdated[name] = source;
    }
  };
  if (contents.stored.current.key) {
    add(contents.placement.certificate);
    add(contents.placement.key);
  }
  if (!contents.stored.ca_bundle.empty()) add(contents.placement.ca_bundle);
  return outdated;
}

/// Keys that hold the same material stay byte for byte, as do broken ones that nothing replaces yet.
json::object data_changes(const Contents& before, const rotation::SecretState& after) {
  using Keys = std::set<std::string>;
  json::object data;
  if (after.outdated_keys.empty()) {
    for (const auto& [name, content] : outdated_copies(before)) data[name] = base64_encode(content);
  }
  const auto set = [&](const Keys& names, const json::value& content) {
    for (const std::string& name : names) data[name] = content;
  };
  const auto store = [&](const pki::ParsedKeyPair& old, const pki::ParsedKeyPair& pair, const Keys& chain,
                         const Keys& key) {
    const auto key_pair = pair.key_pair();
    if (key_pair && (pair.fingerprint() != old.fingerprint() || !old.key)) {
      set(chain, json::string(base64_encode(pki::to_pem(key_pair->chain.certificates()))));
      set(key, json::string(base64_encode(key_pair->key.pem())));
    } else if (pair.empty() && !old.empty()) {
      set(chain, nullptr);
      set(key, nullptr);
    }
  };
  const Placement& placement = before.placement;
  store(before.stored.current, after.current, placement.certificate.all, placement.key.all);
  store(before.stored.next, after.next, {std::string(rotation::next_certificate)},
        {std::string(rotation::next_key)});
  if (after.ca_bundle != before.stored.ca_bundle)
    set(placement.ca_bundle.all, json::string(base64_encode(pki::to_pem(after.ca_bundle))));
  return data;
}

/// Our own state. An empty value stands for no annotation.
StringMap state_annotations(const rotation::SecretState& stored, const Placement& placement) {
  StringMap annotations = record_annotations(stored.record);
  annotations.emplace(annotations::not_after,
                      stored.current.chain ? format_time(stored.current.chain->leaf().validity().end) : "");
  annotations.emplace(annotations::issued_for, stored.provenance.issued_for);
  annotations.emplace(annotations::key_aliases, format_aliases(aliases_of(placement)));
  return annotations;
}

void find_conflict(const json::value& secret, Contents& contents) {
  for (const Copies* copies : {&contents.placement.certificate, &contents.placement.key}) {
    const kube::FieldPath field{"f:data", "f:" + copies->source};
    const std::string previous = kube::previous_manager(secret, field, kube::after_prefix);
    const std::string declaring = kube::declaring_manager(secret, field);
    // kubectl is how people restore a backup, once. cert-manager's Secret is adopted or never written.
    const bool harmless =
        declaring.empty() || declaring.starts_with("kubectl") || declaring.starts_with("cert-manager");
    if (previous.empty() && harmless) continue;
    contents.conflicting_manager = previous.empty() ? declaring : previous;
    if (!previous.empty() || contents.stored.current.empty())
      contents.stored.warnings = {{reason::conflicting_manager, conflict_warning(contents)}};
  }
}

}  // namespace

Time changed_at(const json::value& secret) {
  const auto written = kube::written_at(secret, {"f:data"});
  return written ? std::max(*written, kube::time_at(secret, "/metadata/creationTimestamp").value_or(*written))
                 : Time::max();
}

rotation::SecretState certificates_in(const json::value& secret, const rotation::KeyNames& named) {
  const StringMap data = kube::secret_data(secret);
  const rotation::KeyNames key_names = key_names_of(data, named);
  pki::ParsedBundle cas = pki::parse_bundle(value_at(data, key_names.ca_bundle));
  return {.resource_version = kube::resource_version_of(secret),
          .current =
              pki::ParsedKeyPair::parse(value_at(data, key_names.certificate), value_at(data, key_names.key)),
          .ca_bundle = std::move(cas.certificates),
          .unreadable_ca = std::move(cas.refusal),
          .changed_at = changed_at(secret)};
}

Contents contents_of(const json::value& secret, const rotation::SecretSpec& spec) {
  Contents contents{.data = kube::secret_data(secret), .issuer_annotations = issuer_annotations(secret)};
  const StringMap& data = contents.data;
  rotation::SecretState& stored = contents.stored;
  stored.resource_version = kube::resource_version_of(secret);
  stored.provenance = provenance_of(secret);
  stored.provenance.holds_key = holds_private_key(data, spec.key_names);
  const StringMap aliases = parse_aliases(annotations::get(secret, annotations::key_aliases));
  contents.placement = placement_of(data, spec.key_names, aliases, stored.provenance.written_by_us());
  stored.current = contents.placement.current;
  stored.next = pki::ParsedKeyPair::parse(value_at(data, rotation::next_certificate),
                                          value_at(data, rotation::next_key));
  stored.ca_bundle = pki::parse_bundle(value_at(data, contents.placement.ca_bundle.source)).certificates;
  stored.uid = string_at(secret, "/metadata/uid");
  try {
    stored.record = record_in(secret);
  } catch (const Error& error) {
    // Kept as a value, since it must not stop a repair.
    stored.unreadable_record = error.about("Secret " + spec.id.text());
  }
  stored.immutable = flag_at(secret, "/immutable");
  stored.created_at = kube::time_at(secret, "/metadata/creationTimestamp").value_or(Time());
  stored.changed_at = changed_at(secret);
  stored.lacks_metadata =
      !std::ranges::includes(string_map_at(secret, "/metadata/labels"), spec.labels) ||
      !std::ranges::includes(string_map_at(secret, "/metadata/annotations"), spec.annotations);
  for (const auto& [name, content] : outdated_copies(contents)) stored.outdated_keys.push_back(name);
  find_conflict(secret, contents);
  return contents;
}

std::string conflict_warning(const Contents& contents) {
  return fmt::format(
      "its {} and {} were set by {}, whose next upgrade or sync will conflict with ours or reset them. The "
      "template must omit them, even empty ones: declare the Secret as Opaque with no data, or not at all",
      contents.placement.certificate.source, contents.placement.key.source, contents.conflicting_manager);
}

json::object secret_changes(const Contents& before, const rotation::SecretState& stored,
                            const rotation::SecretSpec& spec) {
  const bool exists = !stored.resource_version.empty();
  json::object data = data_changes(before, stored);
  json::object labels = to_json(spec.labels);
  json::object annotations = to_json(spec.annotations);
  for (const std::string& key : before.issuer_annotations) annotations.emplace(key, nullptr);
  annotations[annotations::format] = rotation::current_format;
  for (const auto& [key, value] : state_annotations(stored, before.placement)) {
    if (exists || !value.empty()) annotations[key] = value.empty() ? json::value() : json::value(value);
  }
  if (exists) {
    const json::object metadata{
        {"resourceVersion", stored.resource_version}, {"labels", labels}, {"annotations", annotations}};
    return {{"metadata", metadata}, {"data", data}};
  }
  labels.emplace("app.kubernetes.io/managed-by", kube::field_manager);
  // A TLS Secret must have both keys, even while the first certificate is only staged.
  const std::string& certificate = before.placement.certificate.source;
  const std::string& key = before.placement.key.source;
  data.emplace(certificate, "");
  data.emplace(key, "");
  const bool standard =
      certificate == rotation::standard_key_names.certificate && key == rotation::standard_key_names.key;
  return annotations::as_managed(
      {{"metadata", json::object{{"labels", labels}, {"annotations", annotations}}},
       {"type", standard ? "kubernetes.io/tls" : "Opaque"},
       {"data", data}});
}

void remember_write(Contents& contents, const rotation::SecretState& stored, const json::object& changes) {
  contents.stored = stored;
  for (const auto& [name, content] : changes.at("data").as_object())
    contents.data[std::string(name)] = base64_decode(string_at(content, "")).value_or("");
}

}  // namespace webhook_init::adapters
