#include "base/log.hpp"
#include "commands/flags/spec_flags.hpp"
#include "commands/flags/values.hpp"
#include "pki/outputs.hpp"
#include "pki/subject.hpp"
#include "rotation/renewal.hpp"

namespace webhook_init::commands {
namespace {

using namespace std::chrono_literals;

std::optional<Duration> lifetime_flag(const Flags& flags, std::string_view flag) {
  const std::string text = flags.value(flag);
  if (text.empty()) return std::nullopt;
  const Duration length = duration(flag, text);
  constexpr auto most_months = 120min;
  if (text.find_first_not_of("0123456789") == text.size() - 1 && text.ends_with('m') &&
      length <= most_months) {
    const auto count = length / 1min;
    log::warning(reason::suspicious_flag, "{} {} means {}. If you meant months, give {}d", flag, text,
                 counted(count, "minute"), 30 * count);
  }
  return length;
}

std::optional<pki::Items> items_or_none(const Words& given) {
  if (given.empty()) return std::nullopt;
  return given == Words{"none"} ? pki::Items() : pki::Items(given.begin(), given.end());
}

pki::Profile profile_from(const Flags& flags) {
  const auto text = [&](std::string_view flag) {
    return flags.has(flag) ? std::optional(flags.value(flag)) : std::nullopt;
  };
  pki::Profile profile{.is_ca = flags.is_on("--is-ca") ? std::optional(true) : std::nullopt,
                       .subject = text("--subject"),
                       .uris = items_or_none(flags.list("--uri")),
                       .emails = items_or_none(items(flags, "--email")),
                       .key_encoding = text("--key-encoding"),
                       .outputs = items_or_none(items(flags, "--additional-output")),
                       .keystore_password = text("--keystore-password")};
  if (profile.subject)
    profile.subject =
        profile.subject == "none" ? "" : pki::canonical_subject(*profile.subject).value_or(*profile.subject);
  // cert-manager spells them with spaces.
  for (const std::string& usage : items(flags, "--usage"))
    (profile.usages ? *profile.usages : profile.usages.emplace()).insert(join(split(usage, ' '), "-"));
  pki::check_profile(profile);
  if (profile.keystore_password)
    object_name("--keystore-password", split(*profile.keystore_password, '/').front());
  require(
      !profile.outputs || !profile.outputs->contains("pkcs12") || !profile.outputs->contains("pkcs12-legacy"),
      "--additional-output takes pkcs12 or pkcs12-legacy, not both");
  return profile;
}

}  // namespace

FlagGroup certificate_flags() {
  return {
      "Certificate",
      {
          {"--validity", "DURATION", "Such as 12h, 90d or 1y (the stored one; 10y at first and for run)"},
          {"--renew-before", "DURATION", "How long before its end it is renewed (a third of the validity)"},
          {"--key-type", "TYPE",
           "ecdsa-p256, -p384, -p521, ed25519, rsa-2048 to -8192 (the stored one; ecdsa-p256 at first)"},
          {"--key-encoding", "FORMAT", "pkcs8 or pkcs1 (the stored one; pkcs8 at first)"},
          {"--usage", "USAGE,...", "Such as server-auth,client-auth (the stored ones; a server's at first)"},
          {"--subject", "NAME", "Such as CN=web,O=Example, or none"},
          {"--uri", "URI", "A URI among its names, or none; repeat it for more"},
          {"--email", "ADDRESS,...", "E-mail addresses among its names, or none"},
          {"--is-ca", "", "Make a lasting CA, whose key is stored and kept, for --ca-secret"},
          {"--additional-output", "FORMAT,...", "der, combined-pem, pkcs12 or pkcs12-legacy, or none"},
          {"--keystore-password", "SECRET/KEY", "Where the password for PKCS #12 is"},
      }};
}

void parse_certificate(const Flags& flags, rotation::Spec& spec) {
  rotation::CertificateSpec& certificate = spec.certificate;
  certificate.validity = lifetime_flag(flags, "--validity");
  certificate.renew_before = lifetime_flag(flags, "--renew-before");
  require(certificate.validity.value_or(1s) >= 1s, "--validity must be at least 1s");
  require(certificate.renew_before < certificate.validity.value_or(rotation::default_validity),
          "--renew-before must be shorter than --validity, or every run would renew");
  certificate.key_type = flags.value("--key-type");
  if (flags.has("--key-type") && !pki::is_key_type(certificate.key_type))
    throw UsageError("--key-type '{}' is not one of {}", certificate.key_type, pki::key_types);
  certificate.profile = profile_from(flags);
  const pki::Profile& profile = certificate.profile;
  require(spec.secret || (!profile.is_ca && pki::output_names(profile).empty() && !profile.keystore_password),
          "--is-ca, --additional-output and --keystore-password need a Secret");
  const pki::Items outputs = pki::output_names(profile);
  for (const std::string_view flag : {"--cert-name", "--key-name", "--ca-name"}) {
    if (outputs.contains(flags.value(flag)))
      throw UsageError("{} names a key that --additional-output writes; give another", flag);
  }
  require(!certificate.names.empty() || profile.is_ca || !profile.subject.value_or("").empty() ||
              !profile.uris.value_or(pki::Items()).empty() || !profile.emails.value_or(pki::Items()).empty(),
          "with --host none, the certificate needs a --subject, a --uri or an --email");
}

}  // namespace webhook_init::commands
