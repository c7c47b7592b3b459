#include "convert/certificate_fields.hpp"

#include <algorithm>
#include <array>

#include "base/duration.hpp"
#include "pki/subject.hpp"
#include "pki/usages.hpp"

namespace webhook_init::convert {
namespace {

/// Reads a Certificate's spec, and remembers which fields nobody has asked for.
class Fields {
 public:
  Fields(const Replacement& replacement, const FieldOptions& options)
      : replacement_(replacement), options_(options), unread_(object_at(certificate().value, "/spec")) {}

  CertificateFields read(Notes& notes) {
    // These are in the Replacement already, or concern only cert-manager's requests.
    for (const std::string_view field : {"secretName", "issuerRef", "dnsNames", "ipAddresses",
                                         "revisionHistoryLimit", "encodeUsagesInRequest"}) {
      take(field);
    }
    read_lifetime();
    read_key();
    read_usages();
    read_identity();
    read_outputs();
    read_secret_template();
    if (!is_empty(take("signatureAlgorithm")))
      not_kept_.emplace_back("signatureAlgorithm (the key's type decides it)");
    for (const auto& field : unread_) {
      if (!is_empty(field.value()))
        refuse(certificate(),
               "webhook-init has nothing like its field {}; turn that off in the project's options, or keep "
               "cert-manager",
               std::string_view(field.key()));
    }
    if (!not_kept_.empty())
      notes.push_back({reason::field_not_kept,
                       fmt::format("{}: not kept: {}", describe(certificate()), join(not_kept_))});
    return {flags_, keystore_password_};
  }

 private:
  const Object& certificate() const { return *replacement_.certificate; }

  static bool is_empty(const json::value& value) {
    return value.is_null() || value == "" || value == json::array() || value == json::object();
  }

  json::value take(std::string_view field) {
    json::value value = std::move(unread_[field]);
    unread_.stable_erase(field);
    return value;
  }

  void refuse_unknown(const json::value& parent, std::string_view name,
                      std::initializer_list<std::string_view> known) const {
    for (const auto& field : object_at(parent, "")) {
      if (std::ranges::count(known, std::string_view(field.key())) == 0)
        refuse(certificate(), "webhook-init has nothing like its field {}.{}; keep cert-manager", name,
               std::string_view(field.key()));
    }
  }

  void add_each(std::string_view flag, const std::vector<std::string>& items) {
    for (const std::string& item : items) flags_.push_back(fmt::format("{}={}", flag, item));
    if (items.empty()) flags_.push_back(fmt::format("{}=none", flag));
  }

  void read_usages() {
    pki::Items usages;
    for (const std::string& usage : strings_at(take("usages"), "")) {
      const std::string name = usage == "signing"  ? "digital signature"
                               : usage == "s/mime" ? "email protection"
                                                   : usage;
      usages.insert(join(split(list_item(name), ' '), "-"));
    }
    if (usages.empty()) usages = {"digital-signature", "key-encipherment"};
    if (flag_at(take("isCA"), "")) usages.emplace(pki::signs_certificates);
    if (!pki::allows(usages, "server-auth") && (options_.server_only || !replacement_.targets.empty())) {
      refuse(certificate(), "its usages leave out server auth, but {}",
             options_.server_only ? "--server-only names it" : "the API server calls it; add that usage");
    }
    if (options_.server_only) {
      std::erase_if(usages,
                    [](const std::string& usage) { return usage == "client-auth" || usage == "any"; });
      usages.emplace("server-auth");
    }
    flags_.push_back("--usage=" + join({usages.begin(), usages.end()}, ","));
    if (replacement_.is_lasting_ca) flags_.emplace_back("--is-ca");
  }

  /// In the order that Go gives the parts, read from the last.
  std::string take_subject() {
    json::value subject = object_at(take("subject"), "");
    refuse_unknown(subject, "subject",
                   {"serialNumber", "organizationalUnits", "organizations", "postalCodes", "streetAddresses",
                    "localities", "provinces", "countries"});
    std::vector<std::string> parts;
    const auto add = [&](std::string_view type, std::vector<std::string> values) {
      std::erase(values, "");
      for (std::string& value : values) value = fmt::format("{}={}", type, pki::escape_for_subject(value));
      if (!values.empty()) parts.push_back(join(values, "+"));
    };
    add("serialNumber", {string_at(subject, "/serialNumber")});
    add("CN", {string_at(take("commonName"), "")});
    for (const auto& [type, field] : {std::pair("OU", "/organizationalUnits"),
                                      {"O", "/organizations"},
                                      {"postalCode", "/postalCodes"},
                                      {"street", "/streetAddresses"},
                                      {"L", "/localities"},
                                      {"ST", "/provinces"},
                                      {"C", "/countries"}})
      add(type, strings_at(subject, field));
    const std::string literal = string_at(take("literalSubject"), "");
    return literal.empty() ? join(parts, ",") : literal;
  }

  void read_identity() {
    // A verifier finds a CA by its subject, so one that has none gets ours.
    if (const std::string subject = take_subject(); !subject.empty() || !replacement_.is_lasting_ca)
      flags_.push_back("--subject=" + (subject.empty() ? "none" : subject));
    add_each("--uri", strings_at(take("uris"), ""));
    std::vector<std::string> emails = strings_at(take("emailAddresses"), "");
    for (std::string& email : emails) email = list_item(email);
    add_each("--email", emails);
  }

  void read_pkcs12(const json::value& pkcs12, std::vector<std::string>& formats) {
    refuse_unknown(pkcs12, "keystores.pkcs12", {"create", "profile", "passwordSecretRef", "password"});
    formats.emplace_back(string_at(pkcs12, "/profile").starts_with("Modern") ? "pkcs12" : "pkcs12-legacy");
    const std::string secret = string_at(pkcs12, "/passwordSecretRef/name");
    if (secret.empty()) keystore_password_ = string_at(pkcs12, "/password");
    if (secret.empty() && keystore_password_.empty())
      refuse(certificate(), "its PKCS #12 keystore needs a passwordSecretRef or a password");
    flags_.push_back("--keystore-password=" +
                     (secret.empty() ? keystore_secret_name(replacement_) + "/password"
                                     : secret + '/' + string_at(pkcs12, "/passwordSecretRef/key")));
  }

  void read_outputs() {
    std::vector<std::string> formats;
    const json::value listed = take("additionalOutputFormats");
    for (const json::value& format : array_at(listed, "")) {
      const std::string type = string_at(format, "/type");
      if (type != "DER" && type != "CombinedPEM")
        refuse(certificate(), "webhook-init has no output format {}; keep cert-manager", type);
      formats.emplace_back(type == "DER" ? "der" : "combined-pem");
    }
    const json::value keystores = take("keystores");
    refuse_unknown(keystores, "keystores", {"pkcs12", "jks"});
    if (flag_at(keystores, "/jks/create"))
      refuse(certificate(),
             "it asks for a JKS keystore, which OpenSSL cannot write; use the project's option for PKCS #12, "
             "or keep cert-manager");
    if (flag_at(keystores, "/pkcs12/create")) read_pkcs12(keystores.at("pkcs12"), formats);
    add_each("--additional-output", formats);
  }

  std::optional<Duration> take_duration(std::string_view field) {
    const std::string text = string_at(take(field), "");
    const auto length = parse_duration(text);
    if (!text.empty() && !length)
      refuse(certificate(), "its {} \"{}\" is no duration, such as 2160h", field, text);
    return length;
  }

  void add_duration(std::string_view flag, Duration length) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(length);
    const bool whole_days = length % day == Duration::zero();
    flags_.push_back(
        fmt::format("{}={}{}", flag, whole_days ? length / day : seconds.count(), whole_days ? 'd' : 's'));
  }

  void read_lifetime() {
    const Duration validity = take_duration("duration").value_or(year);
    std::optional<Duration> renew_before = take_duration("renewBefore");
    if (const auto share = integer_at(take("renewBeforePercentage"), "")) {
      if (*share < 1 || *share > 99) refuse(certificate(), "its renewBeforePercentage must be from 1 to 99");
      renew_before = validity / 100 * *share;
    }
    // cert-manager renews to the minute. A daily CronJob needs time for one failure, and the certificates
    // that end with a CA need as much again after it.
    const Duration shortest = options_.daily ? (replacement_.signs ? 4 : 2) * day : Duration::zero();
    if (renew_before && (*renew_before < shortest || *renew_before >= validity)) {
      not_kept_.emplace_back("renewBefore (it is renewed in the last third of its life)");
      renew_before.reset();
    }
    if (renew_before.value_or(validity / 3) < shortest) {
      refuse(certificate(),
             "its duration of {} is too short for a daily CronJob; give a --schedule that runs at least "
             "every {}",
             format_duration(validity), format_duration(validity / (replacement_.signs ? 12 : 6)));
    }
    add_duration("--validity", validity);
    if (renew_before) add_duration("--renew-before", *renew_before);
  }

  void read_key() {
    const json::value key = take("privateKey");
    refuse_unknown(key, "privateKey", {"algorithm", "size", "encoding", "rotationPolicy"});
    if (string_at(key, "/rotationPolicy") == "Never" && !replacement_.is_lasting_ca)
      not_kept_.emplace_back("rotationPolicy Never (each renewal makes a new key)");
    const std::string algorithm = lower(string_at(key, "/algorithm"));
    const std::int64_t size = integer_at(key, "/size").value_or(0);
    std::string type = algorithm;
    if (algorithm == "ecdsa") type = fmt::format("ecdsa-p{}", size == 0 ? 256 : size);
    if (algorithm == "rsa" || algorithm.empty()) type = fmt::format("rsa-{}", size == 0 ? 2048 : size);
    if (!pki::is_key_type(type))
      refuse(certificate(), "its key is {}, which is not one of {}; correct its privateKey", type,
             pki::key_types);
    flags_.push_back("--key-type=" + type);
    const std::string encoding = lower(string_at(key, "/encoding"));
    flags_.push_back("--key-encoding=" + (encoding.empty() ? "pkcs1" : encoding));
  }

  static std::string pair_key(const std::string& key) {
    if (contains(key, "="))
      throw Error(reason::input_invalid, "\"{}\" is no key of a label or an annotation", key);
    return list_item(key);
  }

  void read_secret_template() {
    const json::value metadata = take("secretTemplate");
    for (const auto& [key, value] : string_map_at(metadata, "/labels"))
      flags_.push_back(fmt::format("--secret-label={}={}", pair_key(key), list_item(value)));
    for (const auto& [key, value] : string_map_at(metadata, "/annotations"))
      flags_.push_back(
          fmt::format("--secret-annotation={}={}", pair_key(key), join(split(value, ','), "\\,")));
  }

  const Replacement& replacement_;
  const FieldOptions& options_;
  json::object unread_;
  std::vector<std::string> flags_;
  std::string keystore_password_;
  std::vector<std::string> not_kept_;
};

}  // namespace

CertificateFields read_fields(const Replacement& replacement, const FieldOptions& options, Notes& notes) {
  return with_fields_of(*replacement.certificate, [&] { return Fields(replacement, options).read(notes); });
}

}  // namespace webhook_init::convert
