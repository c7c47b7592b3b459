#include "convert/jobs.hpp"

#include <algorithm>

#include "manifests/admission_policies.hpp"
#include "manifests/chart_files.hpp"
#include "manifests/roles.hpp"

namespace webhook_init::convert {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

/// A part of the chart's files/jobs.yaml.
json::object fixed(std::string_view part) {
  static const json::value parts =
      parse_yaml(manifests::chart_files::jobs, "jobs.yaml", Scalars::typed).front();
  return parts.at(part).as_object();
}

json::object overlaid(json::object base, const json::object& more) {
  for (const auto& member : more) base[member.key()] = member.value();
  return base;
}

json::array list_of(json::value item) { return json::array(1, item); }

void set_unless_empty(json::object& object, std::string_view key, const json::value& value) {
  if (value != "" && value != json::array() && value != json::object()) object[key] = value;
}

double millicores(const json::value& quantity) {
  if (quantity.is_number()) return 1000 * quantity.to_number<double>();
  const std::string text = string_at(quantity, "");
  return std::strtod(text.c_str(), nullptr) * (text.ends_with('m') ? 1 : 1000);
}

json::object& annotations_of(json::value& object) {
  return object_in(object.at("metadata").as_object(), "annotations");
}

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

class Jobs {
 public:
  Jobs(const Replacement& replacement, const CertificateFields& fields, const Words& warnings,
       const JobOptions& options)
      : replacement_(replacement),
        fields_(fields),
        warnings_(warnings),
        options_(options),
        flags_(shared_flags()) {}

  std::vector<json::value> objects() const {
    std::vector<json::value> all = prerequisites();
    // The Secret may be needed before its targets exist. One Job then fills it, and a second the targets.
    const auto hook_weight = replacement_.last_hook_weight();
    const bool in_two_steps =
        !replacement_.targets.empty() &&
        (hook_weight || replacement_.needed_by_hook || replacement_.first_wave() < replacement_.last_wave());
    all.emplace_back(one_off_job(
        "install", install_flags() + (in_two_steps ? Words{"--ignore-missing"} : awaited_webhooks())));
    if (const auto weight = replacement_.needed_by_hook) {
      for (json::value& each : all)
        make_hook(each, "pre-install,pre-upgrade", *weight - (&each == &all.back() ? 1 : 2));
    }
    all.emplace_back(scheduled_refresh());
    if (value("/cronJob/onCall") == true) add_on_call_jobs(all);
    for (json::value& each : all) set_wave(each, replacement_.first_wave());
    if (in_two_steps) {
      json::value& job = all.emplace_back(one_off_job("inject", install_flags() + awaited_webhooks()));
      set_wave(job, replacement_.last_wave());
      if (hook_weight)
        make_hook(job, "post-install,post-upgrade,post-rollback", *hook_weight + 1,
                  "before-hook-creation,hook-succeeded");
    }
    return all;
  }

 private:
  /// What the Jobs need in order to run.
  std::vector<json::value> prerequisites() const {
    // Once its CA is revoked, a leaf's own CronJob drops that CA, with proof from the pods.
    const bool revokes = replacement_.ca_secret || (can_revoke() && value("/cronJob/onCall") == true);
    const Words revoking = revokes ? Words{"--revoke"} : Words();
    const rotation::Spec spec =
        options_.parse_flags(flags_ + install_flags() + awaited_webhooks() + restart_flags() + revoking);
    std::vector<json::value> all{
        object("v1", "ServiceAccount", replacement_.name, {{"automountServiceAccountToken", false}})};
    const auto add = [&](std::vector<json::value> more) {
      for (json::value& each : more) {
        each.at("metadata").as_object()["labels"] = to_json(options_.labels());
        all.push_back(std::move(each));
      }
    };
    add(manifests::roles(spec, "refresh", replacement_.name));
    if (replacement_.needs_egress) all.emplace_back(network_policy());
    if (!fields_.keystore_password.empty()) {
      all.emplace_back(
          object("v1", "Secret", keystore_secret_name(replacement_),
                 {{"data", to_json(StringMap{{"password", base64_encode(fields_.keystore_password)}})}}));
    }
    if (value("/policies/enabled") == true) {
      const std::string given = string_at(options_.values, "/policies/apiVersion");
      const std::string_view version = given.empty() ? manifests::mutating_policy_versions.front() : given;
      if (value("/policies/keep") == true) add(manifests::keep(spec, version));
      if (value("/policies/keep") == true && value("/policies/keepFromSecret") == true)
        add(manifests::keep_from_secret(spec, version));
      if (value("/policies/guardJobs") == true) add(manifests::guard(spec, replacement_.name));
    }
    return all;
  }

  /// No manifest shows the API server's address or port, and a revocation also connects to the webhook's
  /// pods.
  json::object network_policy() const {
    const json::object pods{{"matchLabels", to_json(options_.pod_labels())}};
    const json::object spec{
        {"podSelector", pods}, {"policyTypes", list_of("Egress")}, {"egress", list_of(json::object())}};
    return object("networking.k8s.io/v1", "NetworkPolicy", replacement_.name, {{"spec", spec}});
  }

  /// A revocation needs proof from the pods, which only a CA may well not have.
  bool can_revoke() const { return replacement_.is_lasting_ca || !replacement_.workloads.empty(); }

  const json::value& value(std::string_view pointer) const { return options_.values.at_pointer(pointer); }

  Words flag_from(std::string_view flag, std::string_view pointer) const {
    const std::string text = string_at(options_.values, pointer);
    return text.empty() ? Words() : Words{fmt::format("{}={}", flag, text)};
  }

  Words shared_flags() const {
    Words flags{"--namespace=" + replacement_.secret.ns, "--secret=" + replacement_.secret.name};
    for (const std::string& name : replacement_.names) flags.push_back("--host=" + name);
    if (replacement_.names.empty()) flags.emplace_back("--host=none");
    if (const auto& ca = replacement_.ca_secret)
      flags = flags + Words{"--issuer=ca",
                            "--ca-secret=" + (ca->ns == replacement_.secret.ns ? ca->name : ca->text())};
    else
      flags.emplace_back("--issuer=self-signed");
    for (const auto& target : replacement_.targets)
      flags.push_back(
          fmt::format("--{}={}", rotation::target_kind(target.first.kind).flag, target.first.name));
    // Unnamed, an older Secret of another tool would keep its own key names, which the pods do not expect.
    const rotation::KeyNames& keys = rotation::standard_key_names;
    return flags +
           Words{"--cert-name=" + keys.certificate, "--key-name=" + keys.key, "--ca-name=" + keys.ca_bundle} +
           fields_.flags + flag_from("--settle", "/settle") + flag_from("--log-level", "/logLevel") +
           flag_from("--log-format", "/logFormat");
  }

  /// Only this Job replaces the Certificate: a CronJob that is left behind must not undo a way back.
  Words install_flags() const {
    Words flags{"--replace-certificate=" + replacement_.certificate->id.name};
    for (const std::string& warning : warnings_) flags.push_back("--warning=" + warning);
    return flags + flag_from("--timeout", "/timeout");
  }

  Words awaited_webhooks() const {
    Words flags;
    for (const auto& [id, target] : replacement_.targets) {
      if (target == nullptr) continue;
      for (const json::value& webhook : array_at(target->value, "/webhooks")) {
        flags.push_back(fmt::format("--await-webhook={}/{}/{}", rotation::target_kind(id.kind).flag, id.name,
                                    string_at(webhook, "/name")));
      }
    }
    return flags;
  }

  Words restart_flags() const {
    // One that the operator no longer creates must not hold up every renewal.
    const Words flags = replacement_.has_targets_elsewhere() ? Words{"--ignore-missing"} : Words();
    if (replacement_.workloads.empty()) return flags + flag_from("--timeout", "/timeout");
    return flags + Words{"--restart=" + join(replacement_.workloads, ",")} +
           flag_from("--timeout", "/jobs/restartTimeout");
  }

  json::object object(std::string_view version, std::string_view kind, const std::string& name,
                      const json::object& rest) const {
    json::object metadata{
        {"name", name}, {"namespace", replacement_.secret.ns}, {"labels", to_json(options_.labels())}};
    if (kind.ends_with("Job")) set_unless_empty(metadata, "annotations", value("/jobs/annotations"));
    return overlaid({{"apiVersion", version}, {"kind", kind}, {"metadata", metadata}}, rest);
  }

  json::object resources() const {
    json::object result = value("/resources").as_object();
    if (object_at(value("/resources"), "/limits").empty()) return result;
    json::object& limits = result["limits"].as_object();
    const bool rsa = std::ranges::any_of(
        flags_, [](const std::string& flag) { return flag.starts_with("--key-type=rsa"); });
    const json::value least = fixed("cpuLimit").at(rsa ? "rsa" : "usual");
    const json::value* request = find_at(options_.values, "/resources/requests/cpu");
    limits.emplace("cpu", request != nullptr && millicores(*request) > millicores(least) ? *request : least);
    if (limits["cpu"] == "") limits.erase("cpu");
    return result;
  }

  json::object container(std::string_view command, const Words& flags, bool once_for_each_job) const {
    Words args{std::string(command)};
    // Kubernetes reads $$ and $(NAME) in args.
    for (const std::string& flag : flags_ + flags) args.push_back(join(split(flag, '$'), "$$"));
    json::object result = fixed("container");
    if (once_for_each_job) {
      args = args + Words{"--force", fmt::format("--request-id=$({})", string_at(fixed("jobUid"), "/name"))};
      result["env"] = list_of(fixed("jobUid"));
    }
    result["resources"] = resources();
    result["securityContext"] = value("/securityContext");
    result["volumeMounts"] = list_of(overlaid({{"name", "token"}}, fixed("tokenMount")));
    return overlaid({{"name", "webhook-init"},
                     {"image", options_.image},
                     {"imagePullPolicy", value("/image/pullPolicy")},
                     {"args", to_json(args)}},
                    result);
  }

  json::object pod(json::object container) const {
    json::object spec = fixed("pod");
    spec["serviceAccountName"] = replacement_.name;
    json::array pull_secrets;
    for (const json::value& secret : value("/imagePullSecrets").as_array())
      pull_secrets.emplace_back(json::object{{"name", string_at(secret, secret.is_object() ? "/name" : "")}});
    set_unless_empty(spec, "imagePullSecrets", pull_secrets);
    spec["nodeSelector"] =
        overlaid(spec["nodeSelector"].as_object(), value("/jobs/nodeSelector").as_object());
    for (const std::string_view field : {"tolerations", "affinity", "priorityClassName"})
      set_unless_empty(spec, field, value("/jobs").at(field));
    set_unless_empty(spec, "securityContext", value("/jobs/podSecurityContext"));
    spec["containers"] = list_of(std::move(container));
    spec["volumes"] = list_of(overlaid({{"name", "token"}}, fixed("tokenVolume")));
    const json::object metadata{
        {"labels", to_json(options_.pod_labels())},
        {"annotations", overlaid(fixed("podAnnotations"), value("/jobs/podAnnotations").as_object())}};
    return {{"metadata", metadata}, {"spec", std::move(spec)}};
  }

  json::object job_spec(std::string_view command, const Words& flags, bool once_for_each_job = false) const {
    // A problem that `status` finds is its answer, and no reason to try again.
    json::object spec{{"backoffLimit", command == "status" ? json::value(0) : value("/jobs/backoffLimit")}};
    set_unless_empty(spec, "ttlSecondsAfterFinished", value("/jobs/ttlSecondsAfterFinished"));
    spec["template"] = pod(container(command, flags, once_for_each_job));
    return spec;
  }

  /// A Job cannot be changed, so its name follows its content: a changed one replaces it and runs.
  json::object one_off_job(std::string_view task, const Words& flags) const {
    const json::object spec = job_spec("run", flags);
    std::string content = json::serialize(spec);
    for (const auto& [id, target] : replacement_.targets) {
      if (target == nullptr) continue;
      content += json::serialize(array_at(target->value, "/webhooks"));
      for (const std::string& pointer : client_config_pointers(*target))
        content += json::serialize(object_at(target->value, pointer));
    }
    const std::string name = fmt::format("{}-{}-{}", replacement_.name, task, sha256(content).substr(0, 8));
    return object("batch/v1", "Job", name, {{"spec", spec}});
  }

  json::object cron_job(const std::string& name, json::object spec, json::object job) const {
    json::object job_template;
    if (!value("/jobs/annotations").as_object().empty())
      job_template["metadata"] = json::object{{"annotations", value("/jobs/annotations")}};
    job_template["spec"] = std::move(job);
    spec["jobTemplate"] = std::move(job_template);
    return object("batch/v1", "CronJob", name, {{"spec", std::move(spec)}});
  }

  json::object scheduled_refresh() const {
    json::object spec{{"schedule", value("/cronJob/schedule")}};
    set_unless_empty(spec, "timeZone", value("/cronJob/timeZone"));
    return cron_job(replacement_.name, overlaid(spec, fixed("cronJob")),
                    overlaid(fixed("scheduledJob"), job_spec("refresh", restart_flags())));
  }

  void add_on_call_jobs(std::vector<json::value>& all) const {
    const auto add = [&](std::string_view task, json::object job) {
      all.emplace_back(
          cron_job(fmt::format("{}-{}", replacement_.name, task), fixed("onCallCronJob"), std::move(job)));
    };
    add("status", job_spec("status", flag_from("--timeout", "/timeout")));
    add("renew", job_spec("refresh", restart_flags(), true));
    if (can_revoke()) add("revoke", job_spec("refresh", restart_flags() + Words{"--revoke"}, true));
  }

  const Replacement& replacement_;
  const CertificateFields& fields_;
  const Words& warnings_;
  const JobOptions& options_;
  /// Those that every command takes.
  Words flags_;
};

}  // namespace

StringMap JobOptions::labels() const {
  StringMap all = string_map_at(values, "/labels");
  all.emplace("app.kubernetes.io/name", "webhook-init");
  return all;
}

// Without `labels`, which could make the webhook's Service select this pod.
StringMap JobOptions::pod_labels() const {
  StringMap all = string_map_at(values, "/jobs/podLabels");
  all.merge(string_map_at(fixed("podLabels"), ""));
  all.emplace("app.kubernetes.io/name", "webhook-init");
  return all;
}

std::vector<json::value> objects_for(const Replacement& replacement, const CertificateFields& fields,
                                     const std::vector<std::string>& warnings, const JobOptions& options) {
  try {
    return Jobs(replacement, fields, warnings, options).objects();
  } catch (const UsageError& error) {
    refuse(*replacement.certificate, "its Job would fail, so correct the manifests or --values: {}",
           error.what());
  }
}

}  // namespace webhook_init::convert
