#pragma once

#include <optional>

#include "base/json.hpp"

/// Kubernetes' label selectors.
namespace webhook_init {

inline constexpr std::string_view namespace_name_label = "kubernetes.io/metadata.name";

struct Labels {
  StringMap known;
  /// Otherwise there may be more.
  bool complete = true;
};

/// For a namespace that we cannot read.
Labels labels_from_name(const std::string& ns);

/// Nothing if that depends on labels that are not known.
std::optional<bool> selects(const json::value& selector, const Labels& labels);

}  // namespace webhook_init
