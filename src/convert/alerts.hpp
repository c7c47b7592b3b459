#pragma once

#include "convert/job_shapes.hpp"
#include "convert/replacements.hpp"

namespace webhook_init::convert {

/// The alerts for one Certificate, from the chart's files/alerts.yaml.
json::object prometheus_rule(const Replacement& replacement, bool has_repair, const Shapes& shapes,
                             const JobOptions& options);

}  // namespace webhook_init::convert
