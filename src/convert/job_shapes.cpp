#include "convert/job_shapes.hpp"

#include <algorithm>

#include "base/yaml.hpp"
#include "manifests/chart_files.hpp"

namespace webhook_init::convert {
namespace {

json::object overlaid(json::object base, const json::value& more) {
  for (const auto& member : more.as_object()) base[member.key()] = member.value();
  return base;
}

json::array list_of(const json::value& item) { return json::array(1, item); }

void set_unless_empty(json::object& object, std::string_view key, const json::value& value) {
  if (value != "" && value != json::array() && value != json::object()) object[key] = value;
}

double millicores(const json::value& quantity) {
  if (quantity.is_number()) return 1000 * quantity.to_number<double>();
  const std::string text = string_at(quantity, "");
  return std::strtod(text.c_str(), nullptr) * (text.ends_with('m') ? 1 : 1000);
}

}  // namespace

const json::value& fixed(std::string_view part) {
  static const json::value parts =
      parse_yaml(manifests::chart_files::jobs, "jobs.yaml", Scalars::typed).front();
  return parts.at(part);
}

StringMap object_labels(const JobOptions& options) {
  StringMap all = string_map_at(options.values, "/labels");
  all.emplace("app.kubernetes.io/name", "webhook-init");
  return all;
}

// Without `labels`, which could make the webhook's Service select this pod.
StringMap pod_labels(const JobOptions& options) {
  StringMap all = string_map_at(options.values, "/jobs/podLabels");
  all.merge(string_map_at(fixed("podLabels"), ""));
  all.emplace("app.kubernetes.io/name", "webhook-init");
  return all;
}

json::object& annotations_of(json::value& object) {
  return object_in(object.at("metadata").as_object(), "annotations");
}

void add_annotations(json::value& object, std::string_view part) {
  for (const auto& [key, value] : fixed(part).as_object()) annotations_of(object).emplace(key, value);
}

json::object Shapes::object(std::string_view version, std::string_view kind, const std::string& name,
                            const json::object& rest) const {
  json::object metadata{{"name", name}, {"namespace", ns_}, {"labels", to_json(object_labels(options_))}};
  if (kind.ends_with("Job")) set_unless_empty(metadata, "annotations", options_.value("/jobs/annotations"));
  return overlaid({{"apiVersion", version}, {"kind", kind}, {"metadata", metadata}}, rest);
}

json::object Shapes::resources(bool rsa) const {
  json::object result = options_.value("/resources").as_object();
  if (object_at(options_.values, "/resources/limits").empty()) return result;
  json::object& limits = result["limits"].as_object();
  const json::value least = fixed("cpuLimit").at(rsa ? "rsa" : "usual");
  const json::value* request = find_at(options_.values, "/resources/requests/cpu");
  limits.emplace("cpu", request != nullptr && millicores(*request) > millicores(least) ? *request : least);
  if (limits["cpu"] == "") limits.erase("cpu");
  return result;
}

json::object Shapes::container(const Words& args) const {
  json::array escaped;
  // Kubernetes reads $$ and $(NAME) in args.
  for (const std::string& arg : args) escaped.emplace_back(join(split(arg, '$'), "$$"));
  json::object result = overlaid({{"name", "webhook-init"},
                                  {"image", options_.image},
                                  {"imagePullPolicy", options_.value("/image/pullPolicy")},
                                  {"args", std::move(escaped)}},
                                 fixed("container"));
  result["resources"] =
      resources(std::ranges::any_of(args, [](const auto& arg) { return arg.starts_with("--key-type=rsa"); }));
  result["securityContext"] = options_.value("/securityContext");
  result["volumeMounts"] = list_of(overlaid({{"name", "token"}}, fixed("tokenMount")));
  return result;
}

json::object Shapes::forcing_container(const Words& args) const {
  json::object result = container(args);
  json::array& all = result["args"].as_array();
  all.emplace_back("--force");
  all.emplace_back(fmt::format("--request-id=$({})", string_at(fixed("jobUid"), "/name")));
  result["env"] = list_of(fixed("jobUid"));
  return result;
}

json::object Shapes::job_spec(json::array containers) const {
  const json::value& jobs = options_.value("/jobs");
  json::object pod = fixed("pod").as_object();
  pod["serviceAccountName"] = account_;
  json::array pull_secrets;
  for (const json::value& secret : options_.value("/imagePullSecrets").as_array()) {
    const std::string name = string_at(secret, secret.is_object() ? "/name" : "");
    const json::value reference = json::object{{"name", name}};
    if (!name.empty() && std::ranges::count(pull_secrets, reference) == 0) pull_secrets.push_back(reference);
  }
  set_unless_empty(pod, "imagePullSecrets", pull_secrets);
  pod["nodeSelector"] = overlaid(pod["nodeSelector"].as_object(), jobs.at("nodeSelector"));
  for (const std::string_view field : {"tolerations", "affinity", "priorityClassName"})
    set_unless_empty(pod, field, jobs.at(field));
  set_unless_empty(pod, "securityContext", jobs.at("podSecurityContext"));
  pod["containers"] = std::move(containers);
  pod["volumes"] = list_of(overlaid({{"name", "token"}}, fixed("tokenVolume")));
  const json::object metadata{
      {"labels", to_json(pod_labels(options_))},
      {"annotations", overlaid(fixed("podAnnotations").as_object(), jobs.at("podAnnotations"))}};

  json::object spec{{"backoffLimit", jobs.at("backoffLimit")}};
  set_unless_empty(spec, "ttlSecondsAfterFinished", jobs.at("ttlSecondsAfterFinished"));
  spec["template"] = json::object{{"metadata", metadata}, {"spec", std::move(pod)}};
  return spec;
}

json::object Shapes::job(const std::string& prefix, json::object spec, const std::string& inputs) const {
  const std::string name = prefix + '-' + sha256(json::serialize(spec) + inputs).substr(0, 8);
  json::object selector;
  for (const std::string& label : strings_at(fixed("selectorLabels"), ""))
    selector[label] = spec["template"].at_pointer("/metadata/labels").as_object()[label] = name;
  spec["manualSelector"] = true;
  spec["selector"] = json::object{{"matchLabels", std::move(selector)}};
  return object("batch/v1", "Job", name, {{"spec", std::move(spec)}});
}

json::object Shapes::cron_job(const std::string& name, const json::object& timing, std::string_view kind,
                              std::string_view job_kind, const json::object& job_spec) const {
  json::object job;
  if (const json::value& annotations = options_.value("/jobs/annotations"); annotations != json::object())
    job["metadata"] = json::object{{"annotations", annotations}};
  job["spec"] = job_kind.empty() ? job_spec : overlaid(fixed(job_kind).as_object(), job_spec);
  json::object spec;
  for (const auto& member : timing) set_unless_empty(spec, member.key(), member.value());
  spec = overlaid(std::move(spec), fixed(kind));
  spec["jobTemplate"] = std::move(job);
  const bool is_scheduled = !spec.contains("suspend");
  json::value result = object("batch/v1", "CronJob", name, {{"spec", std::move(spec)}});
  if (is_scheduled) add_annotations(result, "scheduledAnnotations");
  return result.get_object();
}

}  // namespace webhook_init::convert
