#pragma once

#include <optional>
#include <set>
#include <span>

#include "base/error.hpp"
#include "convert/document.hpp"
#include "convert/strings.hpp"
#include "rotation/spec.hpp"

namespace webhook_init::convert {

inline constexpr std::string_view cert_manager_group = "cert-manager.io";
inline constexpr std::string_view argo_hook_annotation = "argocd.argoproj.io/hook";
inline constexpr std::string_view sync_wave_annotation = "argocd.argoproj.io/sync-wave";

struct Object {
  std::size_t document = 0;
  /// Where it stands in its document's `Manifest::values`.
  std::string pointer;
  std::string group;
  std::string kind;
  /// The namespace is its own, else that of `--namespace`, even if its kind has none.
  rotation::NamespacedName id;
  json::value value;

  std::string annotation(std::string_view key) const;
  bool is_of_cert_manager() const;
  bool is_helm_test() const { return annotation("helm.sh/hook").starts_with("test"); }
  int sync_wave() const;
  int hook_weight() const;
  /// Null unless it is of a kind that holds caBundles.
  const rotation::TargetKind* target_kind() const;
};

std::string describe(const Object& object);

/// The object cannot be converted faithfully. The message names it.
using Refusal = ErrorOf<reason::conversion_refused>;

template <typename... Args>
[[noreturn]] void refuse(const Object& object, fmt::format_string<Args...> reason, Args&&... args) {
  throw Refusal("{}: {}", describe(object), fmt::format(reason, std::forward<Args>(args)...));
}

/// Runs `action`, and names `object` in the error for a field of the wrong type.
template <typename Action>
auto with_fields_of(const Object& object, const Action& action) {
  try {
    return action();
  } catch (const Refusal&) {
    throw;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    refuse(object, "{}", error.what());
  }
}

struct Input {
  std::span<const Document> documents;
  /// For objects that name none. It may be empty.
  std::string ns;

  /// Those of one document, with the items of lists in place of the lists.
  std::vector<Object> objects_in(std::size_t document) const;
};

/// The objects that a conversion may remove or edit, each in the input's order.
struct Inventory {
  std::vector<Object> certificates;
  /// ClusterIssuers too.
  std::vector<Object> issuers;
  /// Those that call a webhook or ask cainjector for a CA.
  std::vector<Object> targets;
  /// Every other object that names cert-manager's group.
  std::vector<Object> mentions;
  /// NetworkPolicies, of any API group.
  std::vector<Object> network_policies;
  /// Roles that let the operator create objects which hold a caBundle.
  std::vector<Object> target_creators;
  /// Those of all objects but cert-manager's.
  std::set<std::string> namespaces;
  /// Of every object but the CRDs and cert-manager's, however the input spells them.
  std::string digest;
  /// Helm 4 is running us as a post-renderer, and so takes hooks from our output.
  bool takes_hooks = false;
  /// The last document with a Namespace.
  std::optional<std::size_t> last_namespace;
  /// The first document after that one with a webhook configuration.
  std::optional<std::size_t> first_configuration;
};

/// Throws an Error if the input has no object at all.
Inventory take_inventory(const Input& input);

/// The annotations of `target` that cainjector acts on.
StringMap injection_annotations(const Object& target);

/// The JSON Pointers of the objects in `target` that hold a caBundle.
std::vector<std::string> client_config_pointers(const Object& target);

}  // namespace webhook_init::convert
