#include "base/limits.hpp"
#include "commands/flags/spec_flags.hpp"
#include "commands/flags/values.hpp"

namespace webhook_init::commands {

FlagGroup name_flags() {
  return {"Names (list flags repeat, and take commas)",
          {
              {"--service", "NAME,...", "The webhook's Services"},
              {"--namespace", "NAME", "Their namespace (POD_NAMESPACE, else the pod's or the context's)"},
              {"--cluster-domain", "DOMAIN", "The cluster's DNS domain", "cluster.local"},
              {"--host", "NAME,...", "More DNS names and IP addresses (localhost, if no Service), or none"},
          }};
}

manifests::Server parse_names(const Flags& flags, rotation::Spec& spec) {
  require(!flags.has("--url") || !flags.has("--service"), "--url and --service exclude each other; give one");
  if (flags.has("--namespace")) spec.ns = short_name("--namespace", flags.value("--namespace"));
  const std::string domain = host_name("--cluster-domain", flags.value("--cluster-domain"));
  const Words services = items(flags, "--service");
  const bool has_no_host =
      items(flags, "--host") == Words{"none"} || (!flags.has("--host") && flags.is_on("--is-ca"));
  const Words hosts = has_no_host ? Words() : items(flags, "--host");
  if (4 * services.size() + hosts.size() > limits::names)
    throw UsageError("--service and --host give over the limit of {} names; use a wildcard", limits::names);

  pki::Names& names = spec.certificate.names;
  pki::Names& essential = spec.certificate.essential_names;
  for (const std::string& service : services) {
    const std::string qualified = short_name("--service", service) + '.' + spec.ns;
    // A namespace may be all digits, which a name cannot end in.
    for (const std::string& name :
         {service, qualified, qualified + ".svc", fmt::format("{}.svc.{}", qualified, domain)}) {
      if (pki::canonical_name(name)) pki::add_names(names, {name});
    }
    essential.push_back(qualified + ".svc");
  }
  manifests::Server server;
  if (!services.empty()) server = {.service = services.front(), .service_namespace = spec.ns};
  if (flags.has("--url")) {
    const Url url = https_url("--url", flags.value("--url"));
    server.url = url.text;
    essential.push_back(url.host);
  }
  for (const std::string& host : hosts) pki::add_names(essential, {host_name("--host", host)});
  if (essential.empty() && !has_no_host) essential = {"localhost"};
  pki::add_names(names, essential);
  return server;
}

}  // namespace webhook_init::commands
