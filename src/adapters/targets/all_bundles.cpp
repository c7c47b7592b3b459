#include "adapters/targets/all_bundles.hpp"

#include <set>

#include "adapters/targets/bundle_field.hpp"
#include "adapters/targets/lint.hpp"
#include "base/log.hpp"
#include "manifests/object_refs.hpp"
#include "rotation/annotations.hpp"

namespace webhook_init::adapters {
namespace {

std::string writer_of(rotation::Kind kind, const json::value& object, std::size_t index) {
  std::string manager = kube::last_manager(object, bundle_field(kind, object, index));
  if (manager.starts_with(kube::field_manager)) return std::string(kube::field_manager);
  const bool injected = manager.empty() && !annotations::get(object, annotations::inject_ca_from).empty();
  if (injected || manager.find("cainjector") != std::string::npos) return "cainjector";
  return manager;
}

/// With no limit on the PEM blocks, since the API server has none. The size of a reply bounds them.
rotation::ClientConfig as_the_api_server_reads(const json::value& client_config) {
  const std::string pem = base64_decode(string_at(client_config, "/caBundle")).value_or("");
  pki::ParsedBundle parsed = pki::parse_bundle(pem, pem.size());
  rotation::ClientConfig config{.host = rotation::host_of(client_config),
                                .bundle = std::move(parsed.trusted)};
  if (parsed.damaged) config.defect = "text that is not a certificate";
  if (flag_at(client_config, "/insecureSkipTLSVerify")) config.defect = rotation::skips_verification;
  return config;
}

void audit_object(const rotation::TargetId& id, const json::value& object, Time now,
                  const rotation::RevocationLists& lists, std::vector<rotation::AuditedBundle>& rows) {
  const std::size_t count =
      rotation::target_kind(id.kind).has_webhooks ? array_at(object, "/webhooks").size() : 1;
  for (std::size_t index = 0; index < count; ++index) {
    const json::value* client_config = find_at(object, rotation::client_config_pointer(id.kind, index));
    if (client_config == nullptr) continue;
    const std::string ns = string_at(*client_config, "/service/namespace");
    rotation::ClientConfig config = as_the_api_server_reads(*client_config);
    config.warnings = lint(id.kind, object, index, {.ns = ns}, {});
    std::erase_if(config.warnings,
                  [](const Finding& finding) { return finding.reason != reason::webhook_blocks_itself; });
    rows.push_back(rotation::audit(
        {.id = id,
         .webhook = string_at(object, fmt::format("/webhooks/{}/name", index)),
         .service = ns.empty() ? "" : ns + '/' + string_at(*client_config, "/service/name"),
         .url = string_at(*client_config, "/url"),
         .failure_policy = string_at(object, fmt::format("/webhooks/{}/failurePolicy", index)),
         .writer = writer_of(id.kind, object, index)},
        config, now, lists));
  }
}

rotation::RevocationLists read_revocation_lists(kube::Client& client) {
  rotation::RevocationLists lists;
  try {
    client.list(
        {kube::config_maps, {}, {}},
        {{"fieldSelector", fmt::format("metadata.name={}", rotation::revocations_name)}},
        [&](const json::value& item) {
          lists[string_at(item, "/metadata/namespace")] = rotation::revocations_in(item);
        },
        kube::Detail::whole);
  } catch (const kube::Forbidden&) {
    log::warning(reason::permission_denied,
                 "revoked CAs are not looked for, as this account may not list the ConfigMaps {}. "
                 "`webhook-init rbac` prints the rule",
                 rotation::revocations_name);
  }
  return lists;
}

/// Nothing for a name that no Service can have. A clientConfig takes any text, and it must not reach a path.
std::optional<kube::ObjectRef> service_ref(const std::string& id) {
  const std::vector<std::string> parts = split(id, '/');
  if (parts.size() != 2 ||
      id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-/") != std::string::npos)
    return std::nullopt;
  return kube::ObjectRef{kube::services, parts[0], parts[1]};
}

/// One by one, so that an account which may look in only some namespaces learns of those.
std::set<std::string> missing_services(kube::Client& client,
                                       const std::vector<rotation::AuditedBundle>& rows) {
  std::set<std::string> called;
  for (const rotation::AuditedBundle& row : rows) {
    if (!row.service.empty()) called.insert(row.service);
  }
  std::set<std::string> missing;
  std::vector<std::string> asked;
  std::vector<kube::Request> requests;
  for (const std::string& id : called) {
    if (const auto service = service_ref(id)) {
      asked.push_back(id);
      requests.push_back(kube::get(*service));
    } else {
      missing.insert(id);
    }
  }
  std::size_t unseen = 0;
  client.read(std::move(requests), [&](std::size_t index, const kube::Response& response) {
    if (response.result == kube::Result::absent) {
      missing.insert(asked[index]);
    } else if (response.result == kube::Result::forbidden) {
      ++unseen;
    } else if (response.result != kube::Result::ok) {
      throw kube::as_error(response);
    }
  });
  if (unseen > 0) {
    log::warning(reason::permission_denied,
                 "this account may not get {} that the targets call, so one that is gone would not show. "
                 "`webhook-init rbac` prints the rule",
                 counted(unseen, "Service"));
  }
  return missing;
}

}  // namespace

std::vector<rotation::AuditedBundle> audit_all_bundles(kube::Client& client) {
  // A page of whole CRDs can be tens of megabytes, so the lists give only the names.
  rotation::TargetIds listed;
  for (const rotation::TargetKind& row : rotation::target_kinds) {
    client.list(manifests::object_of({row.kind, {}}), {}, [&](const json::value& item) {
      listed.insert({row.kind, string_at(item, "/metadata/name")});
    });
  }
  // Before the bundles: a CA that is listed meanwhile would otherwise be found in a bundle read before it
  // went.
  const rotation::RevocationLists lists = read_revocation_lists(client);
  const std::vector<rotation::TargetId> ids(listed.begin(), listed.end());
  std::vector<kube::Request> requests;
  requests.reserve(ids.size());
  for (const rotation::TargetId& id : ids) requests.push_back(kube::get(manifests::object_of(id)));
  std::vector<std::vector<rotation::AuditedBundle>> by_object(ids.size());
  client.read(std::move(requests), [&](std::size_t index, const kube::Response& response) {
    if (response.result == kube::Result::absent) return;
    if (response.result != kube::Result::ok) throw kube::as_error(response);
    audit_object(ids[index], response.body, client.now(), lists, by_object[index]);
  });
  std::vector<rotation::AuditedBundle> rows;
  for (auto& some : by_object) std::ranges::move(some, std::back_inserter(rows));
  const std::set<std::string> missing = missing_services(client, rows);
  for (rotation::AuditedBundle& row : rows) {
    if (missing.contains(row.service)) rotation::add_missing_service(row);
  }
  rotation::sort_by_urgency(rows);
  return rows;
}

}  // namespace webhook_init::adapters
