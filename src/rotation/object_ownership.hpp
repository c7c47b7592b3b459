#pragma once

#include <string>
#include <vector>

#include "rotation/state.hpp"

/// Which objects we may apply over, or delete.
namespace webhook_init::rotation {

/// Whether we created this object, and so may replace or delete it.
bool is_managed(const json::value& object);

/// Whether this Secret's metadata shows that it holds a server's certificate for an installation of ours.
bool holds_an_installation(const json::value& secret);

bool any_is_requested(const Target& target, const Spec& spec);
bool all_are_requested(const Target& target, const Spec& spec);

/// A URL that we wrote may be this developer's earlier one, which only the stored certificate can show.
bool may_be_our_earlier_url(const json::value& live, const json::value& client_config);
/// The first of `Target::overwritten` whose host is not among the names that the store had when the run
/// began.
const ClientConfig* first_foreign_overwritten(const Target& target, const pki::Names& earlier_names);

/// The clientConfig of each webhook in `live` that belongs to someone else: it points neither at our names
/// nor where one in `wanted` does. A configuration that we created is all ours while it calls us.
std::vector<json::value> foreign_client_configs(const json::value& live, const json::value& wanted,
                                                const Spec& spec);

/// Where `client_configs` point, each address once.
std::string addresses_of(const std::vector<json::value>& client_configs);

/// Why `uninstall` must keep `live`, or an empty string. `wanted` is its manifest, if the flags gave one.
std::string why_not_uninstall(const json::value& live, const json::value& wanted, const Spec& spec);

/// The same for the Secret that we write, which someone else may have taken over since.
std::string why_not_uninstall_secret(const json::value& live, const Provenance& provenance, const Spec& spec);

/// Why `--remove` must keep this configuration, or an empty string.
std::string why_not_remove(const json::value& live, const Spec& spec);

}  // namespace webhook_init::rotation
