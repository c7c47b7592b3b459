#pragma once

namespace webhook_init::sim {

/// A rule that every run breaks, to show that the judge notices. The ports lie to the real code to that end.
enum class Mutation {
  none,
  unconditional_secret_write,
  unconditional_target_write,
  secret_read_first,
  publishing_replaces,
  no_staging,
  no_settling,
  targets_unrecorded,
  names_forgotten,
  no_search,
  any_secret_is_ours,
  copy_is_original,
  default_lifetime,
  default_key_type,
  key_type_both_ways,
  every_pod_is_new,
  terminating_pods_ignored,
  other_pods_ignored,
  other_secrets_pods_ignored,
  any_handshake_is_proof,
  list_unread,
  files_after_pruning,
  issuer_before_repair,
  targets_before_repair,
  only_own_secret_keys,
};

}  // namespace webhook_init::sim
