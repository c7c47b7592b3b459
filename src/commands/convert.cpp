#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"
#include "commands/convert_outputs.hpp"
#include "commands/flags/process_flags.hpp"
#include "commands/flags/values.hpp"
#include "commands/job_flags.hpp"
#include "convert/component.hpp"
#include "convert/conversion.hpp"
#include "convert/input_text.hpp"
#include "convert/job_values.hpp"
#include "manifests/exemption.hpp"
#include "manifests/inputs.hpp"
#include "manifests/policy_refs.hpp"

namespace webhook_init::commands {
namespace {

FlagGroups convert_flags() {
  FlagGroup running = process_flags();
  std::erase_if(running.flags, [](const Flag& flag) {
    return flag.name != "--timeout" && !flag.name.starts_with("--log-");
  });
  FlagGroup targets{
      "Targets that the operator creates later, or that Helm hides (NAME, or NAME=CERTIFICATE)"};
  for (const rotation::TargetKind& kind : rotation::target_kinds)
    targets.flags.push_back({fmt::format("--{}", kind.flag), "NAME,...", kind.help});
  targets.flags.push_back({"--no-other-targets", "", "Nothing else needs a caBundle from us"});
  return {{"Input",
           {
               {"FILE", "FILE ...", "Manifests, or directories of them (standard input)"},
               {"--namespace", "NAME", "For objects that name none"},
               {"--self-signed", "KIND/NAME,...",
                "Issuers that are not in the input, and stand for a selfSigned one"},
               {"--server-only", "NAME,...", "Certificates that no program may present as a client"},
           }},
          targets,
          {"The Jobs",
           {
               {"--image", "IMAGE", "Required: the image of webhook-init"},
               {"--image-pull-secret", "NAME,...", "Its pull secrets"},
               {"--schedule", "CRON", "When the CronJob runs (17 3 * * *)"},
               {"--no-restart", "", "Restart nothing after a renewal, even a server that has not reloaded"},
               {"--kube-version", "VERSION", "Of the cluster, as in 1.36, to choose the admission policies"},
               {"--api-versions", "GROUP/VERSION/KIND,...", "What the cluster serves, for the same choice"},
               {"--policies", "", "Add the keep policy even without those; --policies=false adds none"},
               {"--values", "FILE", "The library chart's values for placement, resources and more"},
           }},
          {"For GitOps, in place of the converted manifests",
           {
               {"--component", "DIR", "Write only the difference, as a kustomize Component"},
               {"--helm-release", "FILE", "With that, patch the chart through this HelmRelease of Flux"},
               {"--argocd-plugin", "DIR", "Convert nothing, and install the plugin for Argo CD there"},
           }},
          running};
}

Words object_names(const Flags& flags, std::string_view flag) {
  Words names = items(flags, flag);
  for (std::string& name : names) name = object_name(flag, name);
  return names;
}

json::value job_values(const Flags& flags) {
  json::value values = convert::default_values();
  for (const std::string& path : flags.list("--values")) {
    for (const json::value& given : parse_yaml(read_bytes(path), path, Scalars::typed)) {
      with_context(path, [&] {
        // As the values of a chart that depends on ours have it.
        const json::value* block = find_at(given, "/webhook-init");
        convert::merge_values(values, block == nullptr ? given : *block);
      });
    }
  }
  if (flags.has("--schedule")) values.at_pointer("/cronJob/schedule") = flags.value("--schedule");
  if (flags.has("--policies")) values.at_pointer("/policies/enabled") = flags.is_on("--policies");
  for (const std::string& name : object_names(flags, "--image-pull-secret"))
    values.at("imagePullSecrets").as_array().emplace_back(name);

  convert::CronSchedule::check(string_at(values, "/cronJob/schedule"));
  convert::CronSchedule::check(string_at(values, "/cronJob/repairSchedule"));
  const std::int64_t days = values.at_pointer("/prometheusRule/expiryDays").as_int64();
  require(days >= 1 && days <= 365, "prometheusRule.expiryDays must be from 1 to 365");
  if (const std::string version = string_at(values, "/policies/apiVersion"); !version.empty())
    one_of("policies.apiVersion", version, manifests::mutating_policy_versions);
  one_of("image.pullPolicy", string_at(values, "/image/pullPolicy"),
         std::array<std::string_view, 3>{"Always", "IfNotPresent", "Never"});
  return values;
}

std::vector<convert::NamedTarget> named_targets(const Flags& flags) {
  std::vector<convert::NamedTarget> targets;
  for (const rotation::TargetKind& kind : rotation::target_kinds) {
    const std::string flag = fmt::format("--{}", kind.flag);
    for (const std::string& item : items(flags, flag)) {
      const std::size_t equals = item.find('=');
      const std::string name = object_name(flag, item.substr(0, equals));
      require(kind.kind != rotation::Kind::crd || std::ranges::count(name, '.') >= 2,
              "--crd takes a CRD's whole name, as in widgets.example.com");
      targets.push_back({{kind.kind, name}, equals == std::string::npos ? "" : item.substr(equals + 1)});
    }
  }
  return targets;
}

Words self_signed_issuers(const Flags& flags) {
  Words issuers = items(flags, "--self-signed");
  for (std::string& issuer : issuers) {
    if (!contains(issuer, "/")) continue;
    const auto [kind, name] = kind_and_name("--self-signed", issuer);
    issuer = fmt::format("{}/{}", kind, name);
  }
  return issuers;
}

/// As kubectl, Helm and Argo CD spell it: 1.34, v1.34.2 or v1.34.2-gke.1.
std::optional<int> minor_version(const Flags& flags) {
  if (!flags.has("--kube-version")) return std::nullopt;
  const std::string version = flags.value("--kube-version");
  const Words parts = split(version, '.');
  int minor = 0;
  if (parts.size() > 1 && (parts[0] == "1" || parts[0] == "v1"))
    std::from_chars(parts[1].data(), parts[1].data() + parts[1].size(), minor);
  if (minor >= 16) return minor;
  throw UsageError("--kube-version takes the server's version from `kubectl version`, as in 1.36, not {}",
                   version);
}

convert::Options convert_options(const Flags& flags) {
  const std::string image = flags.value("--image");
  require(!image.empty(), "convert needs --image IMAGE, the image of webhook-init that its Jobs run");
  require(image.find_first_of(" \t\n") == std::string::npos, "--image cannot hold a space");
  const std::string repository = manifests::repository_of(image);
  const std::string name = repository.substr(repository.rfind('/') + 1);
  require(!contains(image, "://") && lower(name) == name,
          "--image takes a name in lower case with no scheme, as in registry.example.com/webhook-init:TAG");
  return {.jobs = {image, job_values(flags), parse_refresh_flags, !flags.is_on("--no-restart"),
                   minor_version(flags), items(flags, "--api-versions"), flags.has("--component")},
          .server_only = object_names(flags, "--server-only"),
          .self_signed = self_signed_issuers(flags),
          .targets = named_targets(flags),
          .no_other_targets = flags.is_on("--no-other-targets")};
}

/// Without these, a later version of the project could break a webhook in silence.
void check_component_options(const convert::JobOptions& jobs) {
  require(jobs.is_on("/cronJob/repair"), "--component needs the repair CronJob, so leave cronJob.repair on");
  require(jobs.has_guard(),
          "--component needs validating admission policies: Kubernetes 1.30 or later, with `policies` and "
          "policies.guardJobs left on. Otherwise commit the output of a plain `convert`");
}

/// For objects that name none.
std::string default_namespace(const Flags& flags, const std::optional<json::value>& helm_release) {
  std::string ns = helm_release ? convert::release_namespace(*helm_release) : "";
  if (!flags.has("--namespace")) return ns;
  if (!ns.empty() && ns != flags.value("--namespace"))
    throw UsageError("the HelmRelease installs into {}, so leave --namespace out", ns);
  return short_name("--namespace", flags.value("--namespace"));
}

void install_argocd_plugin(const Flags& flags) {
  for (const FlagGroup& group : convert_flags()) {
    for (const Flag& flag : group.flags) {
      if (flags.has(flag.name) && flag.name != "--argocd-plugin" && flag.name != "--image" &&
          !flag.name.starts_with("--log-"))
        throw UsageError("--argocd-plugin takes only --image; give {} in each Application", flag.name);
    }
  }
  write_argocd_plugin(flags.value("--argocd-plugin"), flags.value("--image"));
}

void print_manifests(const Flags& flags, const convert::Conversion& conversion) {
  // Helm 3 would take no output for an order to delete the whole release.
  require(!flags.has("FILE") || std::ranges::count(flags.list("FILE"), "-") > 0 ||
              !conversion.changes_anything() || !conversion.is_empty(),
          "nothing would be left of these files. To convert standard input together with them, name it too, "
          "as `-`");
  if (!conversion.changes_anything()) {
    log::info(
        "nothing to convert: the input has no Certificate, Issuer or inject-ca-from annotation. Render the "
        "project's original manifests, with its cert-manager option turned on, and if the chart looks for "
        "cert-manager's API, with --api-versions cert-manager.io/v1");
  }
  // In pieces, so that no second copy of the input is ever held.
  conversion.write(write_standard_output);
}

Result convert_manifests(const Invocation& invocation) {
  const Flags& flags = invocation.flags;
  const convert::Options options = convert_options(flags);
  if (flags.has("--argocd-plugin")) {
    install_argocd_plugin(flags);
    return {};
  }
  if (options.jobs.is_component) check_component_options(options.jobs);
  std::optional<json::value> helm_release;
  if (flags.has("--helm-release")) {
    require(options.jobs.is_component, "--helm-release needs --component DIR");
    helm_release = read_helm_release(flags.value("--helm-release"));
  }
  const std::string ns = default_namespace(flags, helm_release);
  require(flags.has("FILE") || isatty(STDIN_FILENO) == 0,
          "convert needs manifests: pipe them in, or name their files");

  std::deque<convert::InputText> texts;
  std::vector<convert::Document> documents;
  std::size_t allowed = limits::converted_bytes;
  for (const manifests::Input& input :
       manifests::manifest_inputs(flags.has("FILE") ? flags.list("FILE") : Words{"-"})) {
    const convert::InputText& text = texts.emplace_back(input, allowed);
    allowed -= std::min(allowed, text.utf8().size());
    convert::split_documents(text.utf8(), text.name(), documents);
  }

  const convert::Conversion conversion({documents, ns}, options);
  for (const Finding& note : conversion.notes())
    note.reason.code.empty() ? log::info("{}", note.message) : log::warning(note);
  if (options.jobs.is_component)
    write_component(flags.value("--component"), conversion, helm_release);
  else
    print_manifests(flags, conversion);
  return {};
}

}  // namespace

Command convert_command() {
  return {.usage = {"convert", "Print manifests with Jobs of webhook-init in place of cert-manager.",
                    "webhook-init convert --image registry.example.com/webhook-init:" WEBHOOK_INIT_VERSION
                    " install.yaml"},
          .flags = convert_flags,
          .execute = convert_manifests};
}

}  // namespace webhook_init::commands
