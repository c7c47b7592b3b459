#include "convert/lasting_cas.hpp"

#include <algorithm>

namespace webhook_init::convert {
namespace {

bool lists_usage(const Replacement& each, std::string_view usage) {
  const auto usages =
      with_fields_of(*each.certificate, [&] { return strings_at(each.certificate->value, "/spec/usages"); });
  return std::ranges::count(usages, usage) + std::ranges::count(usages, "any") > 0;
}

bool is_for_clients_alone(const Replacement& each) {
  return lists_usage(each, "client auth") && !lists_usage(each, "server auth");
}

/// Only the API server verifies it, and we keep that up to date. Any other peer may read ca.crt only once.
bool has_no_peers(const Replacement& leaf) {
  const auto is_wildcard = [](const std::string& name) { return name.starts_with('*'); };
  return !leaf.targets.empty() && leaf.readers.size() <= 1 && !lists_usage(leaf, "client auth") &&
         std::ranges::count(leaf.readers, "StatefulSet") == 0 &&
         std::ranges::none_of(leaf.names, is_wildcard);
}

bool is_shared_or_read(const Object* root, const std::vector<Replacement>& all) {
  std::vector<const Replacement*> leaves;
  for (const Replacement& each : all) {
    if (each.root != root) continue;
    if (each.signs && (!each.users.empty() || !each.targets.empty())) return true;
    if (!each.signs) leaves.push_back(&each);
  }
  return leaves.size() != 1 || !has_no_peers(*leaves.front());
}

/// A ClusterIssuer's CA is in cert-manager's namespace, which a cluster without cert-manager lacks.
void move_beside_its_leaves(Replacement& ca, const Inventory& inventory, const std::vector<Replacement>& all,
                            Notes& notes) {
  if (!ca.signs || inventory.namespaces.contains(ca.secret.ns)) return;
  const auto leaf =
      std::ranges::find_if(all, [&](const Replacement& each) { return each.root == ca.root && !each.signs; });
  if (leaf == all.end() || leaf->secret.ns == ca.secret.ns) return;
  const rotation::NamespacedName place{leaf->secret.ns, ca.secret.name};
  const auto is_in_the_way = [&](const Replacement& each) {
    return each.secret == place || (each.secret.ns == place.ns && each.name == ca.name);
  };
  if (!ca.users.empty() || std::ranges::any_of(all, is_in_the_way)) {
    refuse(*ca.certificate,
           "its Secret must stay in the namespace {0}, as {1}, but nothing else of the input is there. Add a "
           "file with the "
           "Namespace {0}, as in `convert - namespace.yaml`",
           ca.secret.ns,
           ca.users.empty() ? "its name is taken in " + place.ns : ca.users.front() + " names it");
  }
  notes.push_back(
      {{},
       fmt::format("{}: its Secret is now in the namespace {}, as nothing else of the input is in {}",
                   describe(*ca.certificate), place.ns, ca.secret.ns)});
  ca.secret = place;
}

/// A leaf's Job waits for its CA, so the CA's Job must not come later.
void follow_signers(Replacement& leaf, std::vector<Replacement>& all) {
  for (Replacement* link = &leaf; link->signer != nullptr;) {
    const auto ca = std::ranges::find(all, link->signer, &Replacement::certificate);
    if (ca == all.end()) return;
    if (is_for_clients_alone(*ca) && !leaf.signs && !is_for_clients_alone(leaf))
      refuse(*leaf.certificate, "its CA is for clients alone, so its own usages must say client auth too");
    link->ca_secret = ca->secret;
    ca->needed_in_wave = std::min(ca->first_wave(), link->first_wave());
    // Helm runs hooks one by one: first a Job's permissions, then the Job.
    if (const auto weight = link->needed_by_hook)
      ca->needed_by_hook = std::min(*weight - 2, ca->needed_by_hook.value_or(*weight));
    link = &*ca;
  }
}

}  // namespace

void choose_lasting_cas(const Inventory& inventory, std::vector<Replacement>& replacements, Notes& notes) {
  for (Replacement& each : replacements) {
    const bool is_ca =
        with_fields_of(*each.certificate, [&] { return flag_at(each.certificate->value, "/spec/isCA"); });
    each.is_lasting_ca = each.signs ? is_shared_or_read(each.root, replacements) : is_ca;
    if (each.is_lasting_ca) move_beside_its_leaves(each, inventory, replacements, notes);
  }
  std::erase_if(replacements, [&](const Replacement& each) {
    if (!each.signs || each.is_lasting_ca) return false;
    notes.push_back({{},
                     describe(*each.certificate) + ": removed, as nothing reads it and it signs only one "
                                                   "webhook's certificate, which gets a CA of its own"});
    return true;
  });
  for (Replacement& each : replacements) follow_signers(each, replacements);
}

}  // namespace webhook_init::convert
