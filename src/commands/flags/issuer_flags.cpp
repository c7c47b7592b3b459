#include <array>

#include "commands/flags/spec_flags.hpp"
#include "commands/flags/values.hpp"
#include "kube/resource.hpp"

namespace webhook_init::commands {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

rotation::IssuerRef issuer_ref(const std::string& text) {
  const auto [kind, name] = kind_and_name("--issuer-ref", text);
  const std::string qualified = text.substr(0, text.find('/'));
  const std::size_t dot = qualified.find('.');
  const std::string group = dot == std::string::npos ? "" : lower(qualified.substr(dot + 1));
  const std::string usual_group(kube::issuers.group);
  if (!group.empty() && group != usual_group && group != "v1." + usual_group) {
    require(std::isupper(static_cast<unsigned char>(qualified.front())) != 0,
            "--issuer-ref needs the kind as its manifest spells it, as in "
            "AWSPCAIssuer.awspca.cert-manager.io/NAME");
    return {object_name("--issuer-ref", group), qualified.substr(0, dot), name};
  }
  require(
      kind == "issuer" || kind == "clusterissuer",
      "--issuer-ref must be Issuer/NAME or ClusterIssuer/NAME, or KIND.GROUP/NAME for an external issuer");
  return {usual_group, std::string(kind == "issuer" ? kube::issuers.kind : kube::cluster_issuers.kind), name};
}

rotation::CertManagerIssuer cert_manager_issuer(const Flags& flags,
                                                const rotation::CertificateSpec& certificate) {
  rotation::CertManagerIssuer issuer{.common_name = flags.value("--common-name"),
                                     .ca_file = flags.value("--ca-file")};
  if (flags.has("--issuer-ref")) issuer.ref = issuer_ref(flags.value("--issuer-ref"));
  constexpr std::size_t longest_common_name = 64;
  require(issuer.common_name.size() <= longest_common_name, "--common-name may have at most 64 characters");
  require(certificate.validity.value_or(1h) >= 1h && certificate.renew_before.value_or(5min) >= 5min,
          "cert-manager needs a --validity of at least 1h, and a --renew-before of at least 5m");
  return issuer;
}

void check_issuer_combinations(const Flags& flags, const std::string& kind, bool has_secret) {
  const bool outside = kind == "external" || kind == "cert-manager";
  require(has_secret || !outside, "this --issuer needs a Secret: give --service or --secret");
  require((has_secret && !outside) || (!flags.has("--secret-label") && !flags.has("--secret-annotation")),
          "--secret-label and --secret-annotation need a Secret that webhook-init writes");
  require((kind == "ca") == flags.has("--ca-secret"), "--issuer ca and --ca-secret go together");
  require(outside || !flags.has("--ca-file"), "--ca-file needs --issuer external or cert-manager");
  require(kind == "cert-manager" || !flags.has("--issuer-ref"), "--issuer-ref needs --issuer cert-manager");
  require(kind == "cert-manager" || !flags.has("--common-name"),
          "--common-name needs --issuer cert-manager; for the others, give --subject CN=NAME");
  require((has_secret && !outside) || !flags.has("--replace-certificate"),
          "--replace-certificate needs a Secret that webhook-init writes");
  require(!outside || !flags.is_on("--adopt"),
          "--adopt needs --issuer self-signed or ca: the others never write the Secret");
}

}  // namespace

FlagGroup issuer_flags() {
  return {"Issuer",
          {
              {"--issuer", "KIND", "self-signed, ca, external or cert-manager", "self-signed"},
              {"--ca-secret", "NAME", "For ca: the Secret with your CA and its key, or NAMESPACE/NAME"},
              {"--ca-file", "FILE", "For external, cert-manager: a CA that the Secret lacks"},
              {"--issuer-ref", "KIND/NAME", "For cert-manager: your Issuer, ClusterIssuer or KIND.GROUP"},
              {"--common-name", "TEXT", "For cert-manager: for an issuer that requires one"},
          }};
}

void parse_issuer(const Flags& flags, rotation::Spec& spec) {
  const std::string kind = one_of("--issuer", flags.value("--issuer"),
                                  std::array{"self-signed"sv, "ca"sv, "external"sv, "cert-manager"sv});
  check_issuer_combinations(flags, kind, spec.secret.has_value());
  spec.issuer_is_given = flags.has("--issuer");
  pki::each_setting([&](auto member, auto flag, auto /*field*/) {
    if (spec.certificate.profile.*member && kind != "ca" && kind != "self-signed")
      throw UsageError("{} needs --issuer self-signed or ca: the others make the certificate themselves",
                       flag);
  });
  if (kind == "ca") {
    const Words parts = split(flags.value("--ca-secret"), '/');
    require(parts.size() <= 2, "--ca-secret takes NAME or NAMESPACE/NAME");
    const rotation::NamespacedName secret{
        parts.size() == 2 ? short_name("--ca-secret", parts.front()) : secret_namespace(flags, spec),
        object_name("--ca-secret", parts.back())};
    require(secret.text() != spec.secret_id(), "--ca-secret must differ from --secret, which is written");
    spec.issuer = rotation::CaIssuer{secret};
  } else if (kind == "external") {
    spec.issuer = rotation::ExternalIssuer{flags.value("--ca-file")};
  } else if (kind == "cert-manager" && spec.secret) {
    spec.issuer = cert_manager_issuer(flags, spec.certificate);
    spec.secret->key_names = rotation::standard_key_names;
  }
}

}  // namespace webhook_init::commands
