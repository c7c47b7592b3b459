#include "convert/upgrade_policy.hpp"

#include <algorithm>

#include "base/labels.hpp"
#include "convert/job_shapes.hpp"
#include "convert/upgrade_policy_file.hpp"

namespace webhook_init::convert {
namespace {

bool has_annotated_target(const Replacement& replacement) {
  return std::ranges::any_of(replacement.targets, [](const auto& target) {
    return target.second != nullptr && !injection_annotations(*target.second).empty();
  });
}

std::vector<std::string> crd_names(const std::vector<Replacement>& replacements) {
  std::vector<std::string> names;
  for (const Replacement& each : replacements) {
    for (const auto& target : each.targets) {
      if (target.first.kind == rotation::Kind::crd) names.push_back(target.first.name);
    }
  }
  return names;
}

}  // namespace

UpgradePolicy follow_upgrades(const Inventory& inventory, std::vector<Replacement>& replacements,
                              const JobOptions& options) {
  const Replacement& main = with_most_targets(replacements);
  const std::string target_label = main.secret.ns + ".webhook-init/conversion";
  pki::Names hosts;
  json::array certificates;
  for (Replacement& each : replacements) {
    certificates.emplace_back(each.certificate->id.text());
    if (!has_annotated_target(each)) continue;
    each.selector = target_label + '=' + main.name;
    pki::add_names(hosts, each.names);
  }
  const json::object inputs{{"hosts", to_json(hosts)},
                            {"crds", to_json(crd_names(replacements))},
                            {"namespaceLabels", json::object{{namespace_name_label, main.secret.ns}}},
                            {"podLabels", to_json(pod_labels(options))}};
  // Flux tries a whole commit against the old policy first, which must not refuse what `convert` has seen
  // since.
  const std::string revision = sha256(json::serialize(inputs) + inventory.digest).substr(0, 16);

  std::vector<json::value> objects = parse_yaml(
      with_placeholders(std::string(upgrade_policy_file),
                        {{"NAME", fmt::format("webhook-init.{}.{}.upgrades", main.secret.ns, main.name)},
                         {"REVISION", revision},
                         {"CERTIFICATES", json::serialize(certificates)}}),
      "upgrade_policy.yaml", Scalars::typed);
  json::array& variables = objects.front().at_pointer("/spec/variables").as_array();
  for (const auto& [name, value] : inputs)
    variables.emplace(variables.begin(),
                      json::object{{"name", name}, {"expression", json::serialize(value)}});
  for (json::value& each : objects)
    each.at("metadata").as_object()["labels"] = to_json(object_labels(options));
  return {std::move(objects),
          {{target_label, main.name}, {"webhook-init/conversion-revision", 'r' + revision}}};
}

}  // namespace webhook_init::convert
