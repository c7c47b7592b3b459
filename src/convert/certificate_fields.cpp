#include "convert/certificate_fields.hpp"

#include <algorithm>
#include <array>

#include "base/duration.hpp"
#include "pki/key.hpp"

namespace webhook_init::convert {
namespace {

/// Reads a Certificate's spec, and remembers which fields nobody has asked for.
class Fields {
 public:
  Fields(const Replacement& replacement, const FieldOptions& options)
      : replacement_(replacement), options_(options), unread_(object_at(certificate().value, "/spec")) {}

  std::vector<std::string> flags(Notes& notes) {
    // These are in the Replacement already, or concern only cert-manager's requests.
    for (const std::string_view field : {"secretName", "issuerRef", "dnsNames", "ipAddresses",
                                         "revisionHistoryLimit", "encodeUsagesInRequest"}) {
      take(field);
    }
    check_purpose();
    read_lifetime();
    read_key();
    read_secret_template();
    for (const std::string_view field : {"commonName", "subject", "literalSubject"}) {
      if (is_empty(take(field))) continue;
      notes.push_back({{},
                       fmt::format("{}: its {} is not kept, as the API server checks only the names",
                                   describe(certificate()), field)});
    }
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
    return flags_;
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

  void check_purpose() {
    if (flag_at(take("isCA"), "")) {
      if (replacement_.targets.empty())
        refuse(certificate(),
               "it is a CA that {} uses, and webhook-init keeps no CA of that kind; keep cert-manager",
               replacement_.users.front());
      not_kept_.emplace_back("isCA (the server's key can no longer sign certificates)");
    }
    const std::vector<std::string> usages = strings_at(take("usages"), "");
    for (const std::string& usage : usages) {
      static constexpr std::array of_servers{"server auth", "digital signature", "signing",
                                             "key encipherment", "key agreement"};
      if (std::ranges::count(of_servers, usage) > 0) continue;
      if (usage != "client auth")
        refuse(certificate(),
               "webhook-init issues certificates for servers, and it has the usage \"{}\"; keep cert-manager",
               usage);
      if (std::ranges::count(usages, "server auth") == 0)
        refuse(certificate(),
               "it is for client authentication, and webhook-init issues certificates for servers; keep "
               "cert-manager");
      if (!options_.server_only) {
        refuse(certificate(),
               "it is for client authentication too, and webhook-init issues certificates for servers. If no "
               "program presents it as a client, give --server-only {}",
               certificate().id.name);
      }
      not_kept_.emplace_back("client auth (as --server-only asks)");
    }
    if (replacement_.names.empty())
      refuse(certificate(),
             "it has no dnsNames or ipAddresses, so it is no server's certificate; keep cert-manager");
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
    // cert-manager renews to the minute. A daily CronJob needs time for one failure.
    const Duration shortest = options_.daily ? 2 * day : Duration::zero();
    if (renew_before && (*renew_before < shortest || *renew_before >= validity)) {
      not_kept_.emplace_back("renewBefore (it is renewed in the last third of its life)");
      renew_before.reset();
    }
    if (renew_before.value_or(validity / 3) < shortest) {
      refuse(certificate(),
             "its duration of {} is too short for a daily CronJob; give a --schedule that runs at least "
             "every {}",
             format_duration(validity), format_duration(validity / 6));
    }
    add_duration("--validity", validity);
    if (renew_before) add_duration("--renew-before", *renew_before);
  }

  void read_key() {
    const json::value key = take("privateKey");
    for (const auto& field : object_at(key, "")) {
      static constexpr std::array known{"algorithm", "size", "encoding", "rotationPolicy"};
      if (std::ranges::count(known, std::string_view(field.key())) == 0)
        refuse(certificate(), "webhook-init has nothing like its field privateKey.{}; keep cert-manager",
               std::string_view(field.key()));
    }
    if (string_at(key, "/encoding") == "PKCS1")
      not_kept_.emplace_back("encoding PKCS1 (the key is in PKCS #8)");
    if (string_at(key, "/rotationPolicy") == "Never")
      not_kept_.emplace_back("rotationPolicy Never (each renewal makes a new key)");
    const std::string algorithm = lower(string_at(key, "/algorithm"));
    const std::string size =
        find_at(key, "/size") == nullptr ? "" : std::to_string(*integer_at(key, "/size"));
    if (algorithm.empty() && size.empty()) return;
    std::string type = algorithm;
    if (algorithm == "ecdsa") type = "ecdsa-p" + (size.empty() ? "256" : size);
    if (algorithm == "rsa" || algorithm.empty()) type = "rsa-" + (size.empty() ? "2048" : size);
    if (std::ranges::count(pki::key_types, type) == 0) {
      refuse(certificate(),
             "its key is {}, and webhook-init makes only {}; choose one of those, or keep cert-manager", type,
             join({pki::key_types.begin(), pki::key_types.end()}));
    }
    flags_.push_back("--key-type=" + type);
  }

  void read_secret_template() {
    const json::value metadata = take("secretTemplate");
    for (const auto& [key, value] : string_map_at(metadata, "/labels"))
      flags_.push_back(fmt::format("--secret-label={}={}", key, value));
    for (const auto& [key, value] : string_map_at(metadata, "/annotations"))
      flags_.push_back(fmt::format("--secret-annotation={}={}", key, join(split(value, ','), "\\,")));
  }

  const Replacement& replacement_;
  const FieldOptions& options_;
  json::object unread_;
  std::vector<std::string> flags_;
  std::vector<std::string> not_kept_;
};

}  // namespace

std::vector<std::string> flags_for_fields(const Replacement& replacement, const FieldOptions& options,
                                          Notes& notes) {
  return with_fields_of(*replacement.certificate, [&] { return Fields(replacement, options).flags(notes); });
}

}  // namespace webhook_init::convert
