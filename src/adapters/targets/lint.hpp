#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "rotation/state.hpp"

/// Set-ups that work today and will break the webhook later.
namespace webhook_init::adapters {

/// By the namespace's name, for those that could be read.
using NamespaceLabels = std::map<std::string, StringMap>;

/// Warnings about one clientConfig of `object`, each with its remedy.
std::vector<Finding> lint(rotation::Kind kind, const json::value& object, std::size_t index,
                          const rotation::Spec& spec, const NamespaceLabels& labels);

/// Warnings about a webhook configuration that is not one of our targets.
std::vector<Finding> lint_other(rotation::Kind kind, const json::value& object, const rotation::Spec& spec,
                                const NamespaceLabels& labels);

/// Nothing unless it is a fail-closed webhook for new pods. An author's match condition is taken to exempt
/// them.
std::optional<rotation::PodSelectors> refused_pods(rotation::Kind kind, const json::value& object,
                                                   std::size_t index);

std::string failure_policy_warning(const std::string& manager);

/// The field manager under which to write a bundle, so that `lint` can still warn afterwards.
std::string manager_for(rotation::Kind kind, const json::value& object);

}  // namespace webhook_init::adapters
