#include "adapters/pods/pods.hpp"

#include <algorithm>
#include <set>

#include "adapters/pods/pod_secrets.hpp"
#include "adapters/pods/rollout.hpp"
#include "base/log.hpp"
#include "kube/managed_fields.hpp"
#include "manifests/object_refs.hpp"
#include "rotation/annotations.hpp"
#include "rotation/requests.hpp"
#include "rotation/revocation.hpp"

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

Pods::Pods(kube::Client& client, const rotation::Spec& spec)
    : client_(client), spec_(spec), workloads_(manifests::workloads_of(spec)) {}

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
          .secrets = secrets_of(object_at(pod, "/spec"), spec_.ns, spec_.directory.file_names.ca_bundle),
          .stamp = {annotations::get(pod, annotation_key("certificate")),
                    annotations::get(pod, annotation_key("secret-version"))},
          .created_at = kube::time_at(pod, "/metadata/creationTimestamp").value_or(Time()),
          .started_at = first_start(pod)};
}

json::value Pods::read_workload(const kube::ObjectRef& object) const {
  auto workload = client_.find(object);
  if (!workload)
    throw Error(reason::input_invalid, "{} does not exist; check --restart and --namespace",
                describe(object));
  return std::move(*workload);
}

void Pods::check_workload(const kube::ObjectRef& object, const json::value& workload,
                          const rotation::State& state, bool is_proof) const {
  with_context(describe(object), [&] { check_rollable(workload); });
  if (!is_proof) return;
  const rotation::PodState pod_template = state_of(object_at(workload, "/spec/template"), describe(object));
  rotation::require_our_secret(pod_template, spec_);
  rotation::reject_other_secret(pod_template, state, spec_);
}

void Pods::check_other_pods(const rotation::State& state, bool before_renewal) const {
  each_pod("", kube::Detail::whole, [&](const json::value& pod) {
    const auto controls = [&](const kube::ObjectRef& workload) { return controls_pod(workload, pod); };
    // A Job, such as the chart's own, serves no webhook.
    if (is_job_pod(pod) || std::ranges::any_of(workloads_, controls)) return;
    const kube::ObjectRef object{kube::pods, spec_.ns, string_at(pod, "/metadata/name")};
    rotation::reject_dependent_pod(state_of(pod, describe(object)), state, spec_, before_renewal);
  });
}

void Pods::check(const rotation::State& state) const {
  const bool renews = rotation::replaces_key(state, spec_);
  const bool revokes = spec_.revoke && (renews || !rotation::revocable(state, spec_).empty());
  // Each retry of a forced Job would add a CA.
  if (workloads_.empty() || (!renews && !revokes)) return;
  for (const kube::ObjectRef& object : workloads_)
    check_workload(object, read_workload(object), state, revokes);
  if (revokes) check_other_pods(state, renews);
}

bool Pods::is_up_to_date(const kube::ObjectRef& object, const json::value& workload,
                         const rotation::State& state) const {
  const rotation::Stamp stamp = state_of(object_at(workload, "/spec/template"), "").stamp;
  if (stamp.fingerprint == state.stored.current.fingerprint() && has_only_new_pods(object, workload))
    return true;
  std::set<std::string> proven;
  bool all = true;
  try {
    each_pod(pod_selector(workload), kube::Detail::whole, [&](const json::value& pod) {
      if (!may_belong_to(pod, object)) return;
      all = all && rotation::has_current_certificate(state_of(pod, ""), state, spec_);
      proven.insert(string_at(pod, "/metadata/name"));
    });
  } catch (const kube::Forbidden& error) {
    log::debug("no proof that a restart is needless: {}", error.what());
    return false;
  }
  return all && std::ssize(proven) >= existing_pods(object, workload);
}

bool Pods::begin_rollout(const kube::ObjectRef& object, const rotation::State& state,
                         const rotation::Stamp& stamp) const {
  const bool is_proof = !stamp.secret_version.empty();
  bool rolling = true;
  client_.retry_on_conflict([&]() -> std::optional<WriteError> {
    const json::value workload = read_workload(object);
    if (!is_proof && is_up_to_date(object, workload, state)) {
      log::info("{}: no restart, as its pods have the current certificate", describe(object));
      rolling = false;
      return std::nullopt;
    }
    check_workload(object, workload, state, is_proof);
    if (state_of(object_at(workload, "/spec/template"), "").stamp.satisfies(stamp)) {
      log::info("{}: no restart, as its template already names this certificate", describe(object));
      return std::nullopt;
    }
    json::object annotations{{annotation_key("certificate"), stamp.fingerprint}};
    if (is_proof) annotations[annotation_key("secret-version")] = stamp.secret_version;
    const json::object changes{
        {"metadata", json::object{{"resourceVersion", kube::resource_version_of(workload)}}},
        {"spec", json::object{{"template", with_annotations(annotations)}}}};
    auto write_error = client_.write(kube::merge(object, changes));
    if (!write_error)
      log::info("{}: restarting, as its pods may hold an older certificate", describe(object));
    return write_error;
  });
  return rolling;
}

bool Pods::await_rollout(const kube::ObjectRef& object, const rotation::State& state,
                         const rotation::Stamp& stamp) const {
  const bool is_proof = !stamp.secret_version.empty();
  for (Wait wait(client_.deadline());;) {
    const json::value workload = read_workload(object);
    check_workload(object, workload, state, is_proof);
    if (!state_of(object_at(workload, "/spec/template"), "").stamp.satisfies(stamp)) return false;
    auto lack = with_context(describe(object), [&] { return why_unfinished(object, workload); });
    if (!lack && is_proof) {
      std::set<std::string> old;
      each_pod(pod_selector(workload), kube::Detail::metadata, [&](const json::value& pod) {
        if (may_belong_to(pod, object) && !state_of(pod, "").stamp.satisfies(stamp))
          old.insert(string_at(pod, "/metadata/name"));
      });
      if (!old.empty())
        lack = fmt::format("{} still there, such as {}", counted(old.size(), "old pod"), *old.begin());
    }
    if (!lack) break;
    wait.pause(
        fmt::format("the rollout of {} ({}); the old trust stays until then", describe(object), *lack));
  }
  log::info("{}: rolled out", describe(object));
  return true;
}

bool Pods::restart(const rotation::State& state, const rotation::Stamp& stamp) const {
  std::vector<kube::ObjectRef> rolling;
  for (const kube::ObjectRef& object : workloads_) {
    if (begin_rollout(object, state, stamp)) rolling.push_back(object);
  }
  if (client_.dry_run()) return true;
  if (!std::ranges::all_of(
          rolling, [&](const kube::ObjectRef& object) { return await_rollout(object, state, stamp); }))
    return false;
  if (!stamp.secret_version.empty()) check_other_pods(state, false);
  return true;
}

void Pods::touch(const std::string& selector, const rotation::Stamp& stamp) const {
  // Not the key of `restart`, so that a touched pod does not pass for a restarted one.
  const std::string key = annotation_key("touched");
  client_.retry_on_conflict([&] {
    bool any = false;
    std::set<std::string> names;
    each_pod(selector, kube::Detail::metadata, [&](const json::value& pod) {
      any = true;
      if (annotations::get(pod, key) != stamp.fingerprint) names.insert(string_at(pod, "/metadata/name"));
    });
    std::vector<kube::Request> requests;
    requests.reserve(names.size());
    for (const std::string& name : names)
      requests.push_back(kube::merge({kube::pods, spec_.ns, name},
                                     with_annotations(to_json(StringMap{{key, stamp.fingerprint}}))));
    if (!any)
      log::warning(reason::no_pods_matched, "no pod in {} matches --touch-pods {}", spec_.ns, selector);
    return client_.write(requests, [&](std::size_t index, const json::value& /*metadata*/) {
      log::info("{}: touched, so that the kubelet delivers the Secret now", describe(requests[index].object));
    });
  });
}

}  // namespace webhook_init::adapters
