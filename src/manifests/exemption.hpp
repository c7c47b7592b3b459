#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

/// The match condition that lets webhook-init past a webhook, from the chart's files/exemption.yaml.
namespace webhook_init::manifests {

struct Exempted {
  /// Of our image, with or without a tag or a digest.
  std::string image;
  /// The user names of the Jobs' accounts.
  std::vector<std::string> accounts;
  /// As NAMESPACE/NAME.
  std::vector<std::string> secrets;
};

/// `image` without its tag and its digest.
std::string repository_of(const std::string& image);

json::object exemption(const Exempted& exempted);

/// Whether this match condition is one that the chart or `convert` rendered.
bool is_exemption(const json::value& condition);
/// That of an earlier release let only its own installation past.
bool exempts_every_installation(const json::value& condition);

}  // namespace webhook_init::manifests
