#pragma once

#include "base/labels.hpp"
#include "kube/resource.hpp"

/// Which requests the API server sends to a webhook, as far as its manifest shows.
namespace webhook_init::manifests {

/// Whether its rules match this operation, and a failed call refuses the request.
bool fails_closed_on(const json::value& webhook, const kube::Resource& resource, std::string_view operation,
                     std::string_view scope = "Namespaced");

}  // namespace webhook_init::manifests
