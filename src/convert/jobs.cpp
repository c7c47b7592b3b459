#include "convert/jobs.hpp"

#include <algorithm>

#include "convert/alerts.hpp"
#include "convert/exemptions.hpp"
#include "convert/job_shapes.hpp"
#include "manifests/admission_policies.hpp"
#include "manifests/roles.hpp"

namespace webhook_init::convert {
namespace {

using Objects = std::vector<json::value>;

void set_wave(json::value& object, int wave) {
  if (wave != 0) annotations_of(object).emplace(sync_wave_annotation, std::to_string(wave));
}

void make_hook(json::value& object, std::string_view events, int weight,
               std::string_view deletion = "before-hook-creation") {
  json::object& annotations = annotations_of(object);
  annotations["helm.sh/hook"] = events;
  annotations["helm.sh/hook-weight"] = std::to_string(weight);
  annotations["helm.sh/hook-delete-policy"] = deletion;
}

JobOptions with_workloads_settings(JobOptions options, const std::vector<Arguments>& certificates) {
  json::value& tolerations = options.values.at_pointer("/jobs/tolerations");
  for (const Arguments& each : certificates) {
    if (tolerations.as_array().empty()) tolerations = each.replacement().tolerations;
    for (const std::string& name : each.replacement().pull_secrets)
      options.values.at("imagePullSecrets").as_array().emplace_back(name);
  }
  return options;
}

class NamespaceObjects {
 public:
  NamespaceObjects(const Replacement& main, const std::vector<Arguments>& certificates,
                   const Inventory& inventory, const JobOptions& options)
      : certificates_(certificates),
        main_(main),
        inventory_(inventory),
        options_(options),
        shapes_(options, main_.secret.ns, main_.name) {
    for (const Arguments& each : certificates)
      specs_.insert(&each.replacement() == &main ? specs_.begin() : specs_.end(), each.widest_spec());
  }

  Objects all() const {
    int wave = main_.first_wave();
    std::optional<int> hook_weight;
    for (const Arguments& each : certificates_) {
      wave = std::min(wave, each.replacement().first_wave());
      if (const auto weight = each.replacement().needed_by_hook)
        hook_weight = std::min(*weight, hook_weight.value_or(*weight));
    }
    Objects objects = prerequisites();
    if (hook_weight) {
      for (json::value& each : objects) make_hook(each, "pre-install,pre-upgrade", *hook_weight - 2);
    }
    add_keep_policies(objects);
    if (options_.is_on("/cronJob/repair")) objects.emplace_back(repair_cron_job());
    for (json::value& each : objects) set_wave(each, wave);
    for (const Arguments& each : certificates_)
      std::ranges::move(objects_of(each), std::back_inserter(objects));
    return objects;
  }

 private:
  void add_labelled(Objects& objects, Objects more) const {
    for (json::value& each : more) {
      each.at("metadata").as_object()["labels"] = to_json(object_labels(options_));
      objects.push_back(std::move(each));
    }
  }

  /// What the Jobs need in order to run.
  Objects prerequisites() const {
    Objects objects{
        shapes_.object("v1", "ServiceAccount", main_.name, {{"automountServiceAccountToken", false}})};
    add_labelled(objects, manifests::roles(specs_, "refresh", main_.name));
    // An earlier release's guard may refuse what this one's Jobs write.
    if (options_.has_guard()) add_labelled(objects, manifests::guard(specs_, main_.name));
    if (limits_egress(inventory_, main_.secret.ns, pod_labels(options_)))
      objects.emplace_back(network_policy());
    for (const Arguments& each : certificates_) {
      const std::string& password = each.fields().keystore_password;
      if (password.empty()) continue;
      objects.emplace_back(
          shapes_.object("v1", "Secret", keystore_secret_name(each.replacement()),
                         {{"data", to_json(StringMap{{"password", base64_encode(password)}})}}));
    }
    return objects;
  }

  void add_keep_policies(Objects& objects) const {
    if (const std::string version = options_.keep_version(); !version.empty()) {
      for (const rotation::Spec& spec : specs_) {
        add_labelled(objects, manifests::keep(spec, version));
        if (options_.is_on("/policies/keepFromSecret"))
          add_labelled(objects, manifests::keep_from_secret(spec, version));
      }
    }
  }

  /// No manifest shows the API server's address or port, and the Jobs also connect to the webhook's pods.
  json::object network_policy() const {
    const json::object pods{{"matchLabels", to_json(pod_labels(options_))}};
    const json::object spec{{"podSelector", pods},
                            {"policyTypes", json::array(1, "Egress")},
                            {"egress", json::array(1, json::object())}};
    return shapes_.object("networking.k8s.io/v1", "NetworkPolicy", main_.name, {{"spec", spec}});
  }

  json::object job_spec(const json::object& container) const {
    return shapes_.job_spec(json::array(1, container));
  }

  /// Its containers run side by side, so that one Certificate's failure holds up no other's repair.
  json::object repair_cron_job() const {
    json::array containers;
    for (const Arguments& each : certificates_) {
      json::object container = shapes_.container(each.repair());
      if (!containers.empty()) container["name"] = fmt::format("webhook-init-{}", containers.size() + 1);
      containers.emplace_back(std::move(container));
    }
    return shapes_.cron_job(main_.name + "-repair", {{"schedule", options_.value("/cronJob/repairSchedule")}},
                            "repairCronJob", "repairJob", shapes_.job_spec(std::move(containers)));
  }

  /// One that fills targets runs again whenever anything in the input changes, as that deploy may replace
  /// them.
  json::value deploy_job(const Replacement& replacement, std::string_view task, const Words& args) const {
    std::string inputs = replacement.targets.empty() ? "" : inventory_.digest;
    for (const auto& [id, target] : replacement.targets) {
      for (const std::string& pointer : target == nullptr ? Words() : client_config_pointers(*target))
        inputs += json::serialize(object_at(target->value, pointer));
    }
    json::value job =
        shapes_.job(fmt::format("{}-{}", replacement.name, task), job_spec(shapes_.container(args)), inputs);
    add_annotations(job, "deployAnnotations");
    return job;
  }

  /// For targets that come after the pods or the install Job.
  json::value inject_job(const Arguments& arguments) const {
    const Replacement& replacement = arguments.replacement();
    const auto hook_weight = replacement.last_hook_weight();
    json::value job =
        deploy_job(replacement, "inject", hook_weight ? arguments.inject() : arguments.install());
    set_wave(job, replacement.last_wave());
    if (hook_weight)
      make_hook(job, "post-install,post-upgrade,post-rollback", *hook_weight + 1,
                "before-hook-creation,hook-succeeded");
    if (replacement.has_post_sync_target()) annotations_of(job)[argo_hook_annotation] = "PostSync";
    return job;
  }

  /// A forced upgrade that changes no manifest runs no Job but a hook. Argo CD runs the install Job again
  /// itself.
  json::value upgrade_hook(const Arguments& arguments) const {
    json::value job = deploy_job(arguments.replacement(), "upgrade", arguments.repair());
    job.at("spec").as_object().emplace("ttlSecondsAfterFinished",
                                       fixed("replacedJob").at("ttlSecondsAfterFinished"));
    make_hook(job, "post-upgrade,post-rollback", 0, "before-hook-creation,hook-succeeded");
    annotations_of(job)[argo_hook_annotation] = "Skip";
    return job;
  }

  Objects objects_of(const Arguments& arguments) const {
    const Replacement& replacement = arguments.replacement();
    // The Secret may be needed before its targets exist. One Job then fills it, and a second the targets.
    const bool in_two_steps =
        !replacement.targets.empty() &&
        (replacement.last_hook_weight() || replacement.has_post_sync_target() || replacement.needed_by_hook ||
         replacement.first_wave() < replacement.last_wave());
    Objects objects{
        deploy_job(replacement, "install", in_two_steps ? arguments.install_secret() : arguments.install())};
    if (const auto weight = replacement.needed_by_hook)
      make_hook(objects.back(), "pre-install,pre-upgrade", *weight - 1);
    add_cron_jobs(objects, arguments);
    if (options_.is_on("/prometheusRule/enabled")) {
      const bool has_repair = &replacement == &main_ && options_.is_on("/cronJob/repair");
      objects.emplace_back(prometheus_rule(replacement, has_repair, shapes_, options_));
    }
    for (json::value& each : objects) set_wave(each, replacement.first_wave());
    if (in_two_steps) objects.push_back(inject_job(arguments));
    if (inventory_.takes_hooks && options_.keep_version().empty() && !replacement.targets.empty() &&
        !replacement.last_hook_weight())
      objects.push_back(upgrade_hook(arguments));
    return objects;
  }

  void add_cron_jobs(Objects& objects, const Arguments& arguments) const {
    const std::string& name = arguments.replacement().name;
    const json::object timing{{"schedule", options_.value("/cronJob/schedule")},
                              {"timeZone", options_.value("/cronJob/timeZone")}};
    objects.emplace_back(shapes_.cron_job(name, timing, "cronJob", "scheduledJob",
                                          job_spec(shapes_.container(arguments.refresh()))));
    if (!options_.is_on("/cronJob/onCall")) return;
    const auto add = [&](std::string_view task, const json::object& spec) {
      objects.emplace_back(shapes_.cron_job(fmt::format("{}-{}", name, task), {}, "onCallCronJob", "", spec));
    };
    json::object status = job_spec(shapes_.container(arguments.status()));
    // A problem that it finds is its answer, and no reason to try again.
    status["backoffLimit"] = 0;
    add("status", status);
    add("renew", job_spec(shapes_.forcing_container(arguments.refresh())));
    if (arguments.can_revoke()) add("revoke", job_spec(shapes_.forcing_container(arguments.revoke())));
  }

  const std::vector<Arguments>& certificates_;
  const Replacement& main_;
  const Inventory& inventory_;
  const JobOptions& options_;
  Shapes shapes_;
  std::vector<rotation::Spec> specs_;
};

}  // namespace

std::vector<json::value> objects_for(const Replacement& main, const std::vector<Arguments>& certificates,
                                     const Inventory& inventory, const JobOptions& options) {
  return NamespaceObjects(main, certificates, inventory, with_workloads_settings(options, certificates))
      .all();
}

}  // namespace webhook_init::convert
