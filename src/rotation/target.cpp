#include "rotation/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/url/parse.hpp>

namespace webhook_init::rotation {
namespace {

ClientConfig parse_client_config(const json::value& client_config) {
  const std::string encoded = string_at(client_config, "/caBundle");
  pki::ParsedBundle parsed = pki::parse_bundle(base64_decode(encoded).value_or(encoded));
  ClientConfig config{.host = host_of(client_config),
                      .address = address_of(client_config),
                      .port = static_cast<int>(integer_at(client_config, "/service/port").value_or(443)),
                      .bundle = std::move(parsed.trusted)};
  if (parsed.damaged) config.defect = "text that is not a certificate";
  if (flag_at(client_config, "/insecureSkipTLSVerify")) config.defect = skips_verification;
  return config;
}

}  // namespace

const TargetKind& target_kind(Kind kind) { return *std::ranges::find(target_kinds, kind, &TargetKind::kind); }

const TargetKind* find_target_kind(std::string_view name) {
  const auto* found = std::ranges::find(target_kinds, name, &TargetKind::name);
  return found == target_kinds.end() ? nullptr : found;
}

std::string describe(const TargetId& id) { return fmt::format("{} {}", target_kind(id.kind).name, id.name); }

std::string stored_name(const TargetId& id) {
  return fmt::format("{}/{}", target_kind(id.kind).flag, id.name);
}

std::string client_config_pointer(Kind kind, std::size_t index) {
  const TargetKind& row = target_kind(kind);
  return row.has_webhooks ? fmt::format("/webhooks/{}{}", index, row.client_config)
                          : std::string(row.client_config);
}

std::string host_of(const json::value& client_config) {
  if (find_at(client_config, "/service") != nullptr) {
    return fmt::format("{}.{}.svc", string_at(client_config, "/service/name"),
                       string_at(client_config, "/service/namespace"));
  }
  const std::string text = string_at(client_config, "/url");
  const auto url = boost::urls::parse_uri(text);
  return url ? pki::canonical_name(url->host()).value_or("") : "";
}

std::string address_of(const json::value& client_config) {
  if (find_at(client_config, "/service") != nullptr) {
    return fmt::format("Service {}/{} ({})", string_at(client_config, "/service/namespace"),
                       string_at(client_config, "/service/name"), host_of(client_config));
  }
  const std::string url = string_at(client_config, "/url");
  return url.empty() ? "no Service" : url;
}

std::vector<ClientConfig> client_configs_of(Kind kind, const json::value& object) {
  std::vector<ClientConfig> client_configs;
  if (target_kind(kind).has_webhooks) {
    for (const json::value& webhook : array_at(object, "/webhooks")) {
      client_configs.push_back(parse_client_config(object_at(webhook, target_kind(kind).client_config)));
      client_configs.back().name = string_at(webhook, "/name");
    }
  } else if (const json::value* client_config = find_at(object, client_config_pointer(kind, 0))) {
    client_configs.push_back(parse_client_config(*client_config));
  }
  return client_configs;
}

}  // namespace webhook_init::rotation
