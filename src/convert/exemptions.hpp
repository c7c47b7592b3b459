#pragma once

#include "convert/replacements.hpp"

namespace webhook_init::convert {

/// Adds a match condition to each fail-closed webhook that would refuse our Jobs, which it needs in order to
/// start. It goes by ServiceAccount, since anyone could put a label on a pod to get past the webhook.
void exempt_jobs(const Inventory& inventory, const std::vector<Replacement>& replacements,
                 const StringMap& job_labels, const StringMap& pod_labels, Edits& edits, Notes& notes);

/// Whether a NetworkPolicy of the input limits where our pods in this namespace may connect.
bool limits_egress(const Inventory& inventory, const std::string& ns, const StringMap& pod_labels);

}  // namespace webhook_init::convert
