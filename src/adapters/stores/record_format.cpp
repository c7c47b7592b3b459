#include "adapters/stores/record_format.hpp"

#include <algorithm>

#include "base/duration.hpp"
#include "base/error.hpp"
#include "kube/managed_fields.hpp"
#include "kube/resource.hpp"
#include "rotation/annotations.hpp"
#include "rotation/state.hpp"

namespace webhook_init::adapters {
namespace {

using Items = std::vector<std::string>;

Error invalid(std::string_view field, std::string_view value) {
  return {reason::record_invalid, "\"{}\" is not valid in {}", value, field};
}

/// It goes into the path of a request.
bool is_object_name(const std::string& name) {
  return name.find_first_not_of('.') != std::string::npos && !contains(name, "/");
}

Items target_items(const rotation::TargetIds& ids) {
  Items items;
  for (const rotation::TargetId& id : ids) items.push_back(stored_name(id));
  return items;
}

/// An item that names no target cannot call us, so it is passed over.
rotation::TargetIds parse_targets(const Items& items) {
  rotation::TargetIds ids;
  for (const std::string& item : items) {
    const Items parts = split(item, '/');
    const auto* kind = std::ranges::find(rotation::target_kinds, parts.front(), &rotation::TargetKind::flag);
    if (kind != rotation::target_kinds.end() && parts.size() == 2 && is_object_name(parts.back()))
      ids.insert({kind->kind, parts.back()});
  }
  return ids;
}

rotation::Workload parse_workload(const std::string& item) {
  const Items parts = split(item, '/');
  if (parts.size() != 2 || !is_object_name(parts.back()) ||
      std::ranges::count(kube::workloads, parts.front(), &kube::Resource::kind) == 0)
    throw invalid("workloads", item);
  return {parts.front(), parts.back()};
}

std::int64_t seconds_in(std::optional<Duration> length) {
  return std::chrono::floor<std::chrono::seconds>(length.value_or(Duration::zero())).count();
}

json::value to_field(bool flag) { return flag; }
json::value to_field(const std::string& text) { return json::value(text); }
json::value to_field(const pki::Items& items) { return to_json(Items(items.begin(), items.end())); }

void read_field(const json::value& field, std::optional<bool>& flag) {
  if (flag_at(field, "")) flag = true;
}
void read_field(const json::value& field, std::optional<std::string>& text) { text = string_at(field, ""); }
void read_field(const json::value& field, std::optional<pki::Items>& items) {
  const Items all = strings_at(field, "");
  items.emplace(all.begin(), all.end());
}

json::object profile_fields(const pki::Profile& profile) {
  json::object fields;
  pki::each_setting([&](auto member, auto /*flag*/, auto name) {
    if (profile.*member) fields[name] = to_field(*(profile.*member));
  });
  return fields;
}

pki::Profile parse_profile(const json::value& fields) {
  pki::Profile profile;
  pki::each_setting([&](auto member, auto /*flag*/, auto name) {
    if (const json::value* field = find_at(fields, fmt::format("/profile/{}", name)))
      read_field(*field, profile.*member);
  });
  with_context("profile", [&] { pki::check_profile(profile); });
  return profile;
}

json::object fields_of(const rotation::Record& record) {
  json::array workloads;
  for (const auto& [kind, name] : record.workloads) workloads.emplace_back(fmt::format("{}/{}", kind, name));
  json::array certificates;
  for (const auto& [fingerprint, not_after] : record.certificates)
    certificates.push_back({{"fingerprint", fingerprint}, {"notAfter", format_time(not_after)}});
  return {{"secret", record.secret},
          {"names", to_json(record.names)},
          {"targets", to_json(target_items(record.targets))},
          {"forgottenTargets", to_json(target_items(record.forgotten_targets))},
          {"forgottenNames", to_json(record.forgotten_names)},
          {"selector", record.selector},
          {"workloads", workloads},
          {"issuer", record.issuer},
          {"caSecret", record.ca_secret},
          {"renewBefore", record.renew_before ? fmt::format("{}ms", record.renew_before->count()) : ""},
          {"profile", profile_fields(record.profile)},
          {"warnings", to_json(record.warnings)},
          {"certificates", certificates},
          {"lostCas", to_json(Items(record.lost_cas.begin(), record.lost_cas.end()))}};
}

rotation::Record parse_fields(const json::value& fields) {
  rotation::Record record{.secret = string_at(fields, "/secret"),
                          .names = strings_at(fields, "/names"),
                          .targets = parse_targets(strings_at(fields, "/targets")),
                          .forgotten_targets = parse_targets(strings_at(fields, "/forgottenTargets")),
                          .forgotten_names = strings_at(fields, "/forgottenNames"),
                          .selector = string_at(fields, "/selector"),
                          .issuer = string_at(fields, "/issuer"),
                          .ca_secret = string_at(fields, "/caSecret"),
                          .profile = parse_profile(fields),
                          .warnings = strings_at(fields, "/warnings"),
                          .unknown_fields = object_at(fields, "")};
  if (record.secret.empty()) throw invalid("secret", "");
  for (const std::string& name : record.names) {
    if (pki::canonical_name(name) != name) throw invalid("names", name);
  }
  const Items ca_secret = split(record.ca_secret, '/');
  if (record.issuer == rotation::CaIssuer::name &&
      (ca_secret.size() > 2 || !std::ranges::all_of(ca_secret, is_object_name)))
    throw invalid("caSecret", record.ca_secret);
  for (const std::string& item : strings_at(fields, "/workloads"))
    record.workloads.insert(parse_workload(item));
  if (const std::string text = string_at(fields, "/renewBefore"); !text.empty()) {
    record.renew_before = parse_duration(text);
    if (!record.renew_before) throw invalid("renewBefore", text);
  }
  for (const json::value& certificate : array_at(fields, "/certificates")) {
    const auto not_after = kube::time_at(certificate, "/notAfter");
    if (!not_after) throw invalid("notAfter", string_at(certificate, "/notAfter"));
    record.certificates.push_back({string_at(certificate, "/fingerprint"), *not_after});
  }
  for (const std::string& fingerprint : strings_at(fields, "/lostCas")) record.lost_cas.insert(fingerprint);
  for (const auto& known : fields_of({})) record.unknown_fields.erase(known.key());
  return record;
}

rotation::Record parse_record(const std::string& text) {
  try {
    return parse_fields(parse_json(text, "it"));
  } catch (const Error& error) {
    throw Error(reason::record_invalid, "its annotation {} cannot be read: {}", annotations::record,
                error.what())
        .with_remedy("Correct it, or remove it and run `refresh` with all the flags of the installation");
  }
}

}  // namespace

rotation::Record record_in(const json::value& secret) {
  const auto items = [&](std::string_view key) {
    Items found = split(annotations::get(secret, key), ',');
    std::erase(found, "");
    return found;
  };
  const auto set_of = [](const Items& all) { return std::set(all.begin(), all.end()); };
  const std::string text = annotations::get(secret, annotations::record);
  rotation::Record record = text.empty() ? rotation::Record() : parse_record(text);
  const std::string issued_for = annotations::get(secret, annotations::issued_for);
  if (text.empty() && issued_for != rotation::issued_elsewhere) record.secret = issued_for;
  // A pod of an earlier release adds targets only to these, and what it drops from them stays in the record.
  record.targets.merge(parse_targets(items(annotations::targets)));
  record.targets.merge(parse_targets(items(annotations::leaving)));
  record.validity = parse_duration(annotations::get(secret, annotations::validity) + 's');
  if (record.validity == Duration::zero()) record.validity.reset();
  record.first_certificate = annotations::get(secret, annotations::first_certificate);
  record.request_ids = items(annotations::request_ids);
  record.revocation_request = set_of(items(annotations::revocation_requested));
  if (annotations::get(secret, annotations::revoking) == "true")
    record.revoking = set_of(items(annotations::revoked));
  return record;
}

StringMap record_annotations(const rotation::Record& record) {
  json::object fields = record.unknown_fields;
  for (const auto& field : fields_of(record)) {
    if (field.value() != "" && field.value() != json::array() && field.value() != json::object())
      fields[field.key()] = field.value();
  }
  const auto joined = [](const std::set<std::string>& items) {
    return join({items.begin(), items.end()}, ",");
  };
  const std::int64_t validity = seconds_in(record.validity);
  StringMap all;
  all.emplace(annotations::record, json::serialize(fields));
  all.emplace(annotations::targets, join(target_items(record.targets), ","));
  all.emplace(annotations::leaving, "");
  all.emplace(annotations::validity, validity == 0 ? "" : std::to_string(validity));
  all.emplace(annotations::first_certificate, record.first_certificate);
  all.emplace(annotations::request_ids, join(record.request_ids, ","));
  all.emplace(annotations::revocation_requested, joined(record.revocation_request));
  all.emplace(annotations::revoking, record.revoking ? "true" : "");
  all.emplace(annotations::revoked, record.revoking ? joined(*record.revoking) : "");
  return all;
}

}  // namespace webhook_init::adapters
