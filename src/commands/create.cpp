#include <set>

#include "adapters/stores/secret_format.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"
#include "commands/certgen.hpp"
#include "commands/flags/certgen_flags.hpp"
#include "commands/flags/values.hpp"
#include "pki/issue.hpp"
#include "rotation/renewal.hpp"

namespace webhook_init::commands {
namespace {

constexpr std::chrono::days certgen_validity{36'500};

struct CreateSpec {
  kube::ObjectRef secret;
  std::string type;
  rotation::KeyNames key_names;
  pki::Names names;
};

FlagGroups create_flags() {
  const FlagGroup own{"Certificate",
                      {
                          {"--host", "NAME,...", "DNS names and IP addresses, with commas; required"},
                          {"--cert-name", "NAME", "The certificate's key in the Secret", "cert"},
                          {"--key-name", "NAME", "The private key's key in the Secret", "key"},
                      }};
  return {certgen_secret_flags(), own, certgen_process_flags()};
}

CreateSpec create_spec(const Flags& flags) {
  CreateSpec spec{.secret = certgen_secret(flags), .type = flags.value("--secret-type")};
  const rotation::KeyNames& usual =
      spec.type == "kubernetes.io/tls" ? rotation::standard_key_names : rotation::certgen_key_names;
  const auto name = [&](std::string_view flag, const std::string& fallback) {
    return flags.has(flag) ? flags.value(flag) : fallback;
  };
  spec.key_names = {name("--cert-name", usual.certificate), name("--key-name", usual.key),
                    name("--ca-name", usual.ca_bundle)};
  require(std::set{spec.key_names.certificate, spec.key_names.key, spec.key_names.ca_bundle}.size() == 3,
          "--cert-name, --key-name and --ca-name must differ, or one would overwrite another");
  const Words hosts = split(required_value(flags, "--host"), ',');
  if (hosts.size() > limits::names)
    throw UsageError("--host gives over the limit of {} names", limits::names);
  for (const std::string& host : hosts) {
    if (const auto canonical = pki::canonical_name(trim(host))) {
      pki::add_names(spec.names, {*canonical});
    } else {
      log::warning(reason::suspicious_flag, "--host '{}' is left out: it is not a DNS name or an IP address",
                   host);
    }
  }
  return spec;
}

void check_existing(const json::value& secret, const CreateSpec& spec, Time now) {
  log::info("{} already exists, so it is kept", describe(spec.secret));
  rotation::State state{.stored = adapters::certificates_in(secret, spec.key_names), .now = now};
  state.stored.ca_bundle =
      pki::parse_bundle(certgen_ca_bundle(secret, spec.secret, spec.key_names.ca_bundle)).certificates;
  if (const auto found = rotation::invalid_reason(state.stored.current, spec.names, state)) {
    log::warning(
        found->reason,
        "THE WEBHOOK WILL FAIL: in {}, {}. `create` never replaces a Secret. Renew it with no outage by "
        "`webhook-init refresh --namespace {} --secret {} --service SERVICE --validating NAME --restart "
        "deployment/NAME`, or delete the Secret, run both Jobs again and restart the pods",
        describe(spec.secret), found->message, spec.secret.ns, spec.secret.name);
  }
}

json::object new_secret(const CreateSpec& spec, Time now) {
  const pki::Issued issued =
      pki::issue_self_signed({spec.names, std::string(pki::default_key_type), now, now + certgen_validity});
  json::object data;
  data[spec.key_names.ca_bundle] = base64_encode(issued.root_ca.pem());
  data[spec.key_names.certificate] = base64_encode(issued.key_pair.chain.leaf().pem());
  data[spec.key_names.key] = base64_encode(issued.key_pair.key.encoded_as("pkcs1").pem());
  return {{"type", spec.type}, {"data", data}};
}

Result create(const Invocation& invocation) {
  const CreateSpec spec = create_spec(invocation.flags);
  ApiConnection connection = certgen_connection(invocation);
  kube::Client& client = connection.client();
  client.retry_on_conflict([&]() -> std::optional<WriteError> {
    if (const auto secret = client.find(spec.secret)) {
      check_existing(*secret, spec, client.now());
      return std::nullopt;
    }
    auto write_error = client.write(kube::post(spec.secret, new_secret(spec, client.now())));
    if (!write_error)
      log::info("created {} for {}, as it was absent", describe(spec.secret), join(spec.names));
    return write_error;
  });
  return {};
}

}  // namespace

Command create_command() {
  return {
      .usage = {"create",
                "As kube-webhook-certgen, in a pod or with --kubeconfig: make a Secret, unless it exists.",
                "webhook-init create --namespace default --secret-name admission --host webhook.default.svc"},
      .flags = create_flags,
      .execute = create,
      .like_certgen = true};
}

}  // namespace webhook_init::commands
