#include "adapters/pods/pods.hpp"

#include <algorithm>
#include <set>

#include "adapters/pods/rollout.hpp"
#include "adapters/pods/services.hpp"
#include "base/log.hpp"
#include "kube/managed_fields.hpp"
#include "manifests/object_refs.hpp"
#include "rotation/annotations.hpp"

namespace webhook_init::adapters {
namespace {

json::object with_annotations(json::object annotations) {
  return {{"metadata", json::object{{"annotations", std::move(annotations)}}}};
}

/// A pod's files are as old as the first start of its server, which may have crashed since.
std::optional<Time> first_start(const json::value& pod) {
  const json::array& init = array_at(pod, "/status/initContainerStatuses");
  std::optional<Time> first =
      init.empty() ? std::nullopt : kube::time_at(init.back(), "/state/terminated/finishedAt");
  for (const json::value& status : array_at(pod, "/status/containerStatuses")) {
    for (const std::string_view field : {"/state/running/startedAt", "/lastState/terminated/startedAt"}) {
      if (const auto start = kube::time_at(status, field)) first = std::min(*start, first.value_or(*start));
    }
  }
  return first;
}

}  // namespace

Pods::Pods(kube::Client& client, http::Network& network, const rotation::Spec& spec,
           SecretOfRun secret_of_run)
    : client_(client), network_(network), spec_(spec), secret_of_run_(secret_of_run) {}

std::string Pods::annotation_key(std::string_view purpose) const {
  return fmt::format("webhook-init/{}-{}", purpose, sha256(spec_.store_name()).substr(0, 8));
}

void Pods::each_pod(const std::string& selector, kube::Detail detail,
                    const std::function<void(const json::value&)>& on_pod) const {
  const StringMap query{{"labelSelector", selector},
                        {"fieldSelector", "status.phase!=Succeeded,status.phase!=Failed"}};
  client_.list({kube::pods, spec_.ns, {}}, query, on_pod, detail);
}

rotation::PodState Pods::state_of(const json::value& pod, std::string name) const {
  return {.name = std::move(name),
          .secrets = secrets_of(object_at(pod, "/spec"), spec_.ns, spec_.directory.file_names.ca_bundle,
                                secret_of_run_),
          .stamp = {annotations::get(pod, annotation_key("certificate")),
                    annotations::get(pod, annotation_key("restarted-at"))},
          .created_at = kube::time_at(pod, "/metadata/creationTimestamp").value_or(Time()),
          .started_at = first_start(pod),
          .terminating = find_at(pod, "/metadata/deletionTimestamp") != nullptr};
}

rotation::WorkloadState Pods::read_workload(const rotation::Workload& id) const {
  const kube::ObjectRef object = manifests::object_of(id, spec_.ns);
  const kube::Response response = client_.read(kube::get(object));
  if (response.result == kube::Result::absent) {
    return {id, Error(reason::workload_unusable, "{} does not exist", describe(object))
                    .with_remedy("Check --restart and --namespace")};
  }
  if (response.result != kube::Result::ok) return {id, kube::as_error(response)};
  rotation::WorkloadState workload = rollout_of(object, response.body);
  workload.id = id;
  workload.resource_version = kube::resource_version_of(response.body);
  workload.pod_template = state_of(object_at(response.body, "/spec/template"), describe(object));
  return workload;
}

std::map<std::string, json::value> Pods::read_services(rotation::PodsState& state) const {
  std::map<std::string, json::value> services;
  const auto on_service = [&](const json::value& service) {
    if (!has_selector(service)) return;
    const std::string name = string_at(service, "/metadata/name");
    state.selecting_services.insert(name);
    services[name] = json::object{{"spec", object_at(service, "/spec")}};
  };
  try {
    client_.list({kube::services, spec_.ns, {}}, {}, on_service, kube::Detail::whole);
  } catch (const kube::Forbidden& error) {
    state.services_unreadable = error;
  }
  return services;
}

// The roles of an earlier release do not grant this.
StringMap Pods::read_namespace_labels() const {
  const kube::Response response = client_.read(kube::get({kube::namespaces, {}, spec_.ns}));
  return response.result == kube::Result::ok ? string_map_at(response.body, "/metadata/labels")
                                             : labels_from_name(spec_.ns).known;
}

rotation::PodsState Pods::read(rotation::PodDetail detail) {
  rotation::PodsState state{.detail = detail};
  for (const rotation::Workload& id : spec_.restart) state.workloads.push_back(read_workload(id));
  if (detail == rotation::PodDetail::workloads) return state;
  std::map<std::string, json::value> services;
  if (detail == rotation::PodDetail::services) {
    services = read_services(state);
    if (std::ranges::any_of(state.workloads, &rotation::WorkloadState::may_stop_all_pods))
      state.namespace_labels = read_namespace_labels();
  }
  std::map<std::string, rotation::PodState> pods;
  try {
    each_pod("", kube::Detail::whole, [&](const json::value& pod) {
      // A Job, such as the chart's own, serves no webhook.
      if (is_job_pod(pod)) return;
      const std::string name =
          describe(kube::ObjectRef{kube::pods, spec_.ns, string_at(pod, "/metadata/name")});
      rotation::PodState& found = pods[name] = state_of(pod, name);
      for (const rotation::Workload& id : spec_.restart) {
        if (controls_pod(manifests::object_of(id, spec_.ns), pod)) found.workload = id;
      }
      for (const auto& [service_name, service] : services) {
        if (selects(service, pod)) found.services[service_name] = addresses_of(pod, service);
      }
    });
  } catch (const kube::Forbidden& error) {
    state.pods_unreadable = error;
  }
  for (auto& [name, pod] : pods) state.pods.push_back(std::move(pod));
  return state;
}

std::optional<pki::Chain> Pods::probe(const std::string& address) {
  // A busy pod that is taken for unreachable gets a restart that it does not need.
  constexpr Duration longest = std::chrono::seconds(5);
  // A NetworkPolicy drops packets in silence, while the kernel of even a busy pod answers at once.
  constexpr Duration longest_connect = std::chrono::milliseconds(1500);
  constexpr Duration rest = std::chrono::seconds(10);
  Deadline& deadline = client_.deadline();
  if (deadline.clock().elapsed() < silent_until_[address]) return std::nullopt;
  try {
    const pki::Bundle presented = pki::parse_chain(network_.presented_chain(
        address, spec_.server_name(), longest_connect, std::min(longest, deadline.remaining())));
    if (!presented.empty()) return pki::Chain(presented);
  } catch (const Error& error) {
    log::debug("no handshake with the pod at {}: {}", address, error.what());
  }
  silent_until_[address] = deadline.clock().elapsed() + rest;
  return std::nullopt;
}

std::optional<WriteError> Pods::restart(const rotation::WorkloadState& workload,
                                        const rotation::Stamp& stamp) {
  json::object annotations{{annotation_key("certificate"), stamp.fingerprint}};
  if (!stamp.restarted_at.empty()) annotations[annotation_key("restarted-at")] = stamp.restarted_at;
  const json::object changes{{"metadata", json::object{{"resourceVersion", workload.resource_version}}},
                             {"spec", json::object{{"template", with_annotations(annotations)}}}};
  return client_.write(kube::merge(manifests::object_of(workload.id, spec_.ns), changes));
}

void Pods::touch(const std::string& selector, const std::string& fingerprint) const {
  // Not the key of `restart`, so that a touched pod does not pass for a restarted one.
  const std::string key = annotation_key("touched");
  client_.retry_on_conflict([&] {
    bool any = false;
    std::set<std::string> names;
    each_pod(selector, kube::Detail::metadata, [&](const json::value& pod) {
      any = true;
      if (annotations::get(pod, key) != fingerprint) names.insert(string_at(pod, "/metadata/name"));
    });
    std::vector<kube::Request> requests;
    requests.reserve(names.size());
    for (const std::string& name : names)
      requests.push_back(kube::merge({kube::pods, spec_.ns, name},
                                     with_annotations(to_json(StringMap{{key, fingerprint}}))));
    if (!any)
      log::warning(reason::no_pods_matched, "no pod in {} matches --touch-pods {}", spec_.ns, selector);
    return client_.write(requests, [&](std::size_t index, const json::value& /*metadata*/) {
      log::info("{}: touched, so that the kubelet delivers the Secret now", describe(requests[index].object));
    });
  });
}

}  // namespace webhook_init::adapters
