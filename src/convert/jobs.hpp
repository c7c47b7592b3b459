#pragma once

#include "convert/job_arguments.hpp"

namespace webhook_init::convert {

/// All that we add for one `Group`: the account, its roles, the policies, the Jobs, the CronJobs and the
/// alerts.
std::vector<json::value> objects_for(const Replacement& main, const std::vector<Arguments>& certificates,
                                     const Inventory& inventory, const JobOptions& options);

}  // namespace webhook_init::convert
