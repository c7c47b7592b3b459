#pragma once

#include <map>
#include <set>

#include "convert/inventory.hpp"

namespace webhook_init::convert {

/// What `convert` says on standard error. A line with a reason is a warning, which the output repeats.
using Notes = std::vector<Finding>;

/// What takes the place of one Certificate. The Inventory must outlive it.
struct Replacement {
  const Object* certificate = nullptr;
  /// The Certificate whose Secret its issuer signs with. Null if that issuer is selfSigned.
  const Object* signer = nullptr;
  /// The self-signed Certificate at the top of its chain, which may be itself.
  const Object* root = nullptr;
  /// An Issuer signs with it.
  bool signs = false;
  /// It stays a CA, whose key is stored.
  bool is_lasting_ca = false;
  /// That of the lasting CA which signs it.
  std::optional<rotation::NamespacedName> ca_secret;
  rotation::NamespacedName secret;
  /// Of its CronJob.
  std::string name;
  pki::Names names;
  /// With null for one that is not in the input.
  std::map<rotation::TargetId, const Object*> targets;
  /// It finds the targets that a later version of the project adds. Only a Component has one.
  std::string selector;
  /// The objects that refer to the Secret, for messages.
  std::vector<std::string> users;
  /// The kinds of those that certainly read it.
  std::vector<std::string> readers;
  /// Those of them that a Job can restart, as KIND/NAME.
  std::vector<std::string> workloads;
  /// The pod labels of the workloads that use it.
  std::vector<StringMap> pod_labels;
  /// What lets their pods start, and so may be needed by ours.
  json::array tolerations;
  std::vector<std::string> pull_secrets;
  /// The first of Argo CD's waves in which a pod needs the Secret.
  std::optional<int> needed_in_wave;
  /// The lowest weight of a pre-install hook of Helm that needs it.
  std::optional<int> needed_by_hook;

  /// The earliest of Argo CD's in which all its targets exist.
  int last_wave() const;
  int first_wave() const { return std::min(last_wave(), needed_in_wave.value_or(last_wave())); }
  bool has_targets_elsewhere() const;
  /// Of the last target that is a hook of Helm.
  std::optional<int> last_hook_weight() const;
  /// Argo CD creates a target only after all that is no hook is healthy.
  bool has_post_sync_target() const;
};

/// The first with that many. There must be one.
const Replacement& with_most_targets(const std::vector<Replacement>& replacements);

/// The Replacements of one namespace, which share a ServiceAccount and the repair CronJob.
struct Group {
  /// It has the most targets, and gives those their name.
  const Replacement* main;
  std::vector<const Replacement*> members;
};
std::vector<Group> by_namespace(const std::vector<Replacement>& replacements);

/// One for each Certificate, without targets and users yet. Refuses trust that does not begin in the input,
/// or at one of the `self_signed` issuers, which are NAME or KIND/NAME in lower case.
std::vector<Replacement> trace_issuers(const Inventory& inventory,
                                       const std::vector<std::string>& self_signed);

/// By document.
using Edits = std::map<std::size_t, std::vector<Edit>>;

}  // namespace webhook_init::convert
