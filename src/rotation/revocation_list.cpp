#include "rotation/revocation_list.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace webhook_init::rotation {
namespace {

RevokedCa parse_entry(std::string_view key, std::string_view text) {
  const std::string key_id = lower(key.substr(0, key.find('.')));
  try {
    const json::value entry = parse_json(text, "the entry");
    RevokedCa ca{key_id, strings_at(entry, "/hosts"), string_at(entry, "/subject"),
                 string_at(entry, "/secret"),
                 parse_time(string_at(entry, "/revokedAt"), "%Y-%m-%dT%H:%M:%SZ")};
    if (const json::value* targets = find_at(entry, "/targets"); targets != nullptr && targets->is_array())
      ca.targets = strings_at(*targets, "");
    return ca;
  } catch (const Error&) {
    return {.key_id = key_id};
  }
}

}  // namespace

bool RevocationList::lists(const pki::Certificate& ca, const std::string& host) const {
  return std::ranges::any_of(entries, [&](const RevokedCa& entry) {
    return entry.key_id == ca.key_id() && (entry.hosts.empty() || std::ranges::count(entry.hosts, host) > 0);
  });
}

pki::Bundle RevocationList::listed_in(pki::Bundle bundle, const pki::Names& hosts) const {
  std::erase_if(bundle, [&](const pki::Certificate& ca) {
    return !lists(ca, "") &&
           std::ranges::none_of(hosts, [&](const std::string& host) { return lists(ca, host); });
  });
  return bundle;
}

RevocationList revocations_in(const json::value& config_map) {
  RevocationList list{.resource_version = string_at(config_map, "/metadata/resourceVersion")};
  for (const auto& [key, text] : string_map_at(config_map, "/data"))
    list.entries.push_back(parse_entry(key, text));
  return list;
}

json::object revocation_data(const std::vector<RevokedCa>& entries) {
  json::object data;
  for (const RevokedCa& entry : entries) {
    json::object value{{"subject", entry.subject}, {"secret", entry.secret}};
    if (entry.revoked_at) value["revokedAt"] = format_time(*entry.revoked_at);
    if (!entry.hosts.empty()) value["hosts"] = to_json(entry.hosts);
    if (entry.targets) value["targets"] = to_json(*entry.targets);
    const std::string text = json::serialize(value);
    data[entry.key_id + '.' + sha256(text).substr(0, 8)] = text;
  }
  return data;
}

}  // namespace webhook_init::rotation
