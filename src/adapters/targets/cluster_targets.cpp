#include "adapters/targets/cluster_targets.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "manifests/object_refs.hpp"

namespace webhook_init::adapters {
namespace {

// Each request holds a whole bundle, so they are not all built at once.
constexpr std::size_t writes_at_once = 128;

}  // namespace

std::vector<rotation::Target> Targets::wanted(const rotation::TargetIds& known_targets) {
  std::map<rotation::TargetId, rotation::Target> all;
  for (const rotation::TargetId& id : spec_.targets.named)
    all.emplace(id, rotation::Target{id, rotation::Origin::named});
  for (const rotation::TargetKind& row : rotation::target_kinds) {
    if (spec_.targets.selector.empty()) break;
    client_.list(manifests::object_of({row.kind, {}}), {{"labelSelector", spec_.targets.selector}},
                 [&](const json::value& item) {
                   const rotation::TargetId id{row.kind, string_at(item, "/metadata/name")};
                   all.emplace(id, rotation::Target{id, rotation::Origin::selected}).first->second.labelled =
                       true;
                 });
  }
  for (const rotation::TargetId& id : known_targets)
    all.emplace(id, rotation::Target{id, rotation::Origin::known});
  std::vector<rotation::Target> targets;
  targets.reserve(all.size());
  for (auto& [id, target] : all) targets.push_back(std::move(target));
  return targets;
}

void Targets::fill(rotation::Target& target, kube::Response response) {
  const bool has_file = spec_.targets.applied.contains(target.id);
  if (response.result == kube::Result::absent && has_file && !existed_.contains(target.id))
    response = {.body = json::object()};
  if (response.result == kube::Result::absent) {
    target.presence = rotation::Presence::absent;
    if (!has_file) return;
    target.error = Error(reason::target_missing,
                         "{} was deleted during this run, perhaps by `uninstall`, so it is not created again",
                         describe(target.id))
                       .with_remedy("Run this again if it should exist");
  } else if (response.result != kube::Result::ok) {
    target.presence = rotation::Presence::forbidden;
    if (response.result != kube::Result::forbidden || target.origin != rotation::Origin::known)
      target.error = kube::as_error(response);
  } else {
    try {
      pending_patches_[target.id] =
          pending_patch(target, std::move(response.body), spec_, labels_, applied_.contains(target.id));
    } catch (const Error& error) {
      target.client_configs.clear();
      target.error = error.about(describe(target.id));
    }
    if (!has_file || target.resource_version.empty() || target.error) return;
    existed_.insert(target.id);
    if (target.pending.empty()) applied_.insert(target.id);
  }
}

std::vector<rotation::Target> Targets::read(const rotation::TargetIds& known_targets) {
  std::vector<rotation::Target> targets = wanted(known_targets);
  std::vector<rotation::Target*> all;
  all.reserve(targets.size());
  for (rotation::Target& target : targets) all.push_back(&target);
  read_again(all);
  return targets;
}

void Targets::read_again(std::span<rotation::Target* const> targets) {
  std::vector<kube::Request> requests;
  requests.reserve(targets.size());
  for (const rotation::Target* target : targets)
    requests.push_back(kube::get(manifests::object_of(target->id)));
  client_.read(std::move(requests), [&](std::size_t index, kube::Response response) {
    rotation::Target& target = *targets[index];
    target = {.id = target.id, .origin = target.origin, .labelled = target.labelled};
    fill(target, std::move(response));
  });
  for (rotation::Target* target : targets) {
    if (target->presence == rotation::Presence::forbidden && !target->error) read_by_list(*target);
  }
}

// RBAC refuses a name whether or not the object exists, and `refresh` may list what it may not get.
void Targets::read_by_list(rotation::Target& target) {
  if (unlistable_.contains(target.id.kind)) return;
  kube::Response response{.result = kube::Result::absent};
  try {
    client_.list(
        manifests::object_of({target.id.kind, {}}), {{"fieldSelector", "metadata.name=" + target.id.name}},
        [&](const json::value& item) { response = {.body = item}; }, kube::Detail::whole);
  } catch (const kube::Forbidden&) {
    unlistable_.insert(target.id.kind);
    return;
  }
  target.presence = rotation::Presence::present;
  fill(target, std::move(response));
}

std::vector<rotation::Target> Targets::list(const std::string& selector) {
  std::vector<rotation::Target> found;
  for (const rotation::TargetKind& row : rotation::target_kinds) {
    // A CRD or a configuration can take megabytes.
    const StringMap query{{"labelSelector", selector},
                          {"limit", row.kind == rotation::Kind::apiservice ? "100" : "5"}};
    const auto on_item = [&](const json::value& item) {
      rotation::Target target{.id = {row.kind, string_at(item, "/metadata/name")},
                              .origin = rotation::Origin::known};
      try {
        target.client_configs = rotation::client_configs_of(row.kind, item);
      } catch (const Error& error) {
        log::warning(error.about(describe(target.id) + " is passed over").finding());
      }
      if (!target.client_configs.empty()) found.push_back(std::move(target));
    };
    client_.list(manifests::object_of({row.kind, {}}), query, on_item, kube::Detail::whole);
  }
  return found;
}

std::optional<WriteError> Targets::write(const std::vector<rotation::Target>& targets,
                                         std::span<const rotation::Change> changes,
                                         const OnWritten& written) {
  std::optional<WriteError> worst;
  const bool creates = std::ranges::any_of(changes, [&](const rotation::Change& change) {
    return targets[change.target].resource_version.empty();
  });
  while (!changes.empty()) {
    const auto batch = changes.first(std::min(changes.size(), writes_at_once));
    changes = changes.subspan(batch.size());
    std::vector<kube::Request> requests;
    for (const rotation::Change& change : batch) {
      const rotation::Target& target = targets[change.target];
      requests.push_back(write_request(target, change, pending_patches_.at(target.id)));
    }
    auto write_error = client_.write(requests, [&](std::size_t index, const json::value& metadata) {
      const rotation::TargetId& id = targets[batch[index].target].id;
      if (spec_.targets.applied.contains(id) && !client_.dry_run()) {
        existed_.insert(id);
        applied_.insert(id);
      }
      written(batch[index], kube::resource_version_of(metadata));
    });
    if (write_error) keep_worst(worst, std::move(*write_error));
  }
  if (creates && on_created && !client_.dry_run()) on_created();
  return worst;
}

void Targets::await_webhooks() {
  for (const auto& [id, wanted] : spec_.targets.awaited_webhooks) {
    for (Wait wait(client_.deadline());;) {
      const auto live = client_.find(manifests::object_of(id));
      // An absent one is awaited later, once the pods have their Secret.
      if (!live) break;
      std::set<std::string> missing = wanted;
      for (const json::value& webhook : array_at(*live, "/webhooks"))
        missing.erase(string_at(webhook, "/name"));
      if (missing.empty()) break;
      const std::string awaited = fmt::format("the webhook {} in {}", *missing.begin(), describe(id));
      if (client_.dry_run()) {
        log::warning(reason::would_wait, "a real run would wait for {}", awaited);
        break;
      }
      wait.pause(awaited);
    }
  }
}

std::optional<WriteError> Targets::server_dry_run(const std::vector<rotation::Target>& targets) {
  std::vector<kube::Request> requests;
  for (const rotation::Target& target : targets) {
    if (spec_.targets.applied.contains(target.id) && !target.pending.empty())
      requests.push_back(kube::as_server_dry_run(write_request(target, {}, pending_patches_.at(target.id))));
  }
  return client_.write(requests, [](std::size_t /*index*/, const json::value& /*metadata*/) {});
}

}  // namespace webhook_init::adapters
