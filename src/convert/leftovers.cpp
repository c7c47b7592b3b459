#include "convert/leftovers.hpp"

#include <algorithm>

namespace webhook_init::convert {
namespace {

/// An Ingress's annotation, a custom resource's issuerRef or an operator's flag.
void refuse_use_of(const Object& issuer, const Object& object) {
  each_string(object.value, [&](std::string_view text, const std::string& pointer) {
    if (!has_word(text, issuer.id.name)) return;
    std::string context = pointer + ' ' + std::string(text);
    context.erase(context.rfind(issuer.id.name), issuer.id.name.size());
    if (lower(context).find("issuer") != std::string::npos)
      refuse(object,
             "it asks {} for certificates, which only cert-manager can do; turn that off in the project's "
             "options, or keep cert-manager",
             describe(issuer));
  });
}

std::string_view what_it_expects(const Object& object) {
  if (object.is_helm_test()) return "this Helm test looks for cert-manager, and will fail without it";
  if (object.kind.ends_with("Role"))
    return "it grants access to cert-manager's kinds. If the operator creates Certificates itself, that "
           "still needs cert-manager";
  return "it names cert-manager's API group, so check whether it still needs cert-manager";
}

}  // namespace

void check_leftovers(const Input& input, const Inventory& inventory, Notes& notes) {
  for (std::size_t index = 0; index < input.documents.size(); ++index) {
    const Document& document = input.documents[index];
    const auto is_named = [&](const Object& issuer) { return has_word(document.content, issuer.id.name); };
    if (std::ranges::none_of(inventory.issuers, is_named)) continue;
    for (const Object& object : input.objects_in(index)) {
      if (object.is_of_cert_manager() || object.target_kind() != nullptr) continue;
      for (const Object& issuer : inventory.issuers) refuse_use_of(issuer, object);
    }
  }
  for (const Object& object : inventory.mentions) {
    notes.push_back(
        {reason::cert_manager_mentioned, fmt::format("{}: {}", describe(object), what_it_expects(object))});
  }
}

}  // namespace webhook_init::convert
