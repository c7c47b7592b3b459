#include "commands/certgen.hpp"
#include "commands/flags/certgen_flags.hpp"
#include "kube/secret_data.hpp"

namespace webhook_init::commands {

ApiConnection certgen_connection(const Invocation& invocation) {
  const Machine& machine = invocation.machine;
  return {certgen_auth_options(invocation.flags, machine.environment), machine.network, invocation.deadline,
          false};
}

std::string certgen_ca_bundle(const json::value& secret, const kube::ObjectRef& object,
                              const std::string& name) {
  const StringMap data = with_context(describe(object), [&] { return kube::secret_data(secret); });
  for (const std::string& key :
       {name, rotation::standard_key_names.ca_bundle, rotation::certgen_key_names.ca_bundle}) {
    if (std::string pem = value_at(data, key); !pem.empty()) return pem;
  }
  throw Error(
      reason::input_invalid,
      "{} exists, but has no CA in the key {}. Delete it so that `create` can make it, or fill it with "
      "`webhook-init run`",
      describe(object), name);
}

}  // namespace webhook_init::commands
