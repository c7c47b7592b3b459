#include "adapters/targets/all_bundles.hpp"

#include <set>

#include "adapters/targets/bundle_field.hpp"
#include "adapters/targets/lint.hpp"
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

void audit_object(const rotation::TargetId& id, const json::value& object, Time now,
                  std::vector<rotation::AuditedBundle>& rows) {
  std::vector<rotation::ClientConfig> configs = rotation::client_configs_of(id.kind, object);
  for (std::size_t index = 0; index < configs.size(); ++index) {
    const json::value& client_config = object.at_pointer(rotation::client_config_pointer(id.kind, index));
    const std::string ns = string_at(client_config, "/service/namespace");
    configs[index].warnings = lint(id.kind, object, index, {.ns = ns}, {});
    std::erase_if(configs[index].warnings,
                  [](const Finding& finding) { return finding.reason != reason::webhook_blocks_itself; });
    rows.push_back(rotation::audit(
        {.id = id,
         .webhook = configs[index].name,
         .service = ns.empty() ? "" : ns + '/' + string_at(client_config, "/service/name"),
         .url = string_at(client_config, "/url"),
         .failure_policy = string_at(object, fmt::format("/webhooks/{}/failurePolicy", index)),
         .writer = writer_of(id.kind, object, index)},
        configs[index], now));
  }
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
  const std::vector<rotation::TargetId> ids(listed.begin(), listed.end());
  std::vector<kube::Request> requests;
  requests.reserve(ids.size());
  for (const rotation::TargetId& id : ids) requests.push_back(kube::get(manifests::object_of(id)));
  std::vector<std::vector<rotation::AuditedBundle>> by_object(ids.size());
  client.read(std::move(requests), [&](std::size_t index, const kube::Response& response) {
    if (response.result == kube::Result::absent) return;
    if (response.result != kube::Result::ok) throw kube::as_error(response);
    audit_object(ids[index], response.body, client.now(), by_object[index]);
  });
  std::vector<rotation::AuditedBundle> rows;
  for (auto& some : by_object) std::ranges::move(some, std::back_inserter(rows));
  rotation::sort_by_urgency(rows);
  return rows;
}

}  // namespace webhook_init::adapters
