#pragma once

#include "convert/job_options.hpp"
#include "convert/replacements.hpp"

namespace webhook_init::convert {

/// Adds our match condition to each fail-closed webhook that could refuse the pods of any installation of
/// ours, or a write of this one's.
void exempt_jobs(const Inventory& inventory, const std::vector<Replacement>& replacements,
                 const JobOptions& options, Edits& edits, Notes& notes);

/// Whether a NetworkPolicy of the input limits where our pods in this namespace may connect.
bool limits_egress(const Inventory& inventory, const std::string& ns, const StringMap& pod_labels);

}  // namespace webhook_init::convert
