#include "adapters/issuers/cert_manager_objects.hpp"

#include <algorithm>

#include "base/duration.hpp"
#include "base/error.hpp"
#include "kube/apply.hpp"
#include "kube/request.hpp"
#include "manifests/object_refs.hpp"
#include "pki/key.hpp"
#include "rotation/annotations.hpp"
#include "rotation/object_ownership.hpp"
#include "rotation/renewal.hpp"

namespace webhook_init::adapters {
namespace {

// Renewing a CA does not reissue its leaves, so it should outlast them all.
constexpr Duration ca_life = 100 * year;
constexpr Duration cert_managers_default_life = 90 * day;

/// As Go prints it, so that a client which rewrites the spec leaves nothing for us to amend.
std::string go_duration(Duration length) {
  const std::chrono::hh_mm_ss parts(std::chrono::floor<std::chrono::seconds>(length));
  const std::string hours = parts.hours().count() > 0 ? fmt::format("{}h", parts.hours().count()) : "";
  return fmt::format("{}{}m{}s", hours, parts.minutes().count(), parts.seconds().count());
}

const rotation::CertManagerIssuer& cert_manager_in(const rotation::Spec& spec) {
  return std::get<rotation::CertManagerIssuer>(spec.issuer);
}

std::string certificate_name(const rotation::Spec& spec) { return spec.secret ? spec.secret->id.name : ""; }

json::object reference(const rotation::IssuerRef& issuer) {
  return {{"name", issuer.name}, {"kind", issuer.kind}, {"group", issuer.group}};
}

rotation::IssuerRef own_issuer(const rotation::Spec& spec, std::string_view suffix) {
  return {std::string(kube::issuers.group), std::string(kube::issuers.kind),
          certificate_name(spec) + std::string(suffix)};
}

json::object issuer_of(const rotation::Spec& spec) {
  return reference(cert_manager_in(spec).ref.value_or(own_issuer(spec, manifests::ca_suffix)));
}

json::object private_key(const std::string& given, std::string_view rotation) {
  const std::string_view type = given.empty() ? pki::default_key_type : given;
  if (type == "ed25519")
    return {{"algorithm", "Ed25519"}, {"encoding", "PKCS8"}, {"rotationPolicy", rotation}};
  return {{"algorithm", type.starts_with("rsa") ? "RSA" : "ECDSA"},
          {"size", pki::key_bits(type)},
          {"encoding", "PKCS8"},
          {"rotationPolicy", rotation}};
}

std::string key_type_in(const json::value& live) {
  if (string_at(live, "/spec/privateKey/algorithm") == "Ed25519") return "ed25519";
  const bool ecdsa = string_at(live, "/spec/privateKey/algorithm") == "ECDSA";
  return fmt::format("{}{}", ecdsa ? "ecdsa-p" : "rsa-",
                     integer_at(live, "/spec/privateKey/size").value_or(ecdsa ? 256 : 2048));
}

Duration life_in(const json::value& live) {
  return parse_duration(string_at(live, "/spec/duration")).value_or(cert_managers_default_life);
}

/// The Spec as it applies to an existing Certificate. Pods with old and new flags must not reissue in turns,
/// so `run` only lengthens the lifetime, and changes the key only away from the default type.
rotation::Spec toward(rotation::Spec spec, const json::value& live) {
  if (!rotation::changes_key_type(key_type_in(live), spec.certificate.key_type, spec.is_run()))
    spec.certificate.key_type = key_type_in(live);
  if (!kube::satisfies(object_at(live, "/spec/issuerRef"), issuer_of(spec))) return spec;
  if (spec.is_run() && !cert_manager_in(spec).ref && !spec.certificate.validity)
    spec.certificate.validity = rotation::default_validity;
  if (spec.is_run() ? spec.certificate.validity < life_in(live) : !spec.certificate.validity) {
    spec.certificate.validity = parse_duration(string_at(live, "/spec/duration"));
  }
  return spec;
}

json::object name_fields(const pki::Names& names) {
  json::array dns_names;
  json::array addresses;
  for (const std::string& name : names) (pki::parse_address(name) ? addresses : dns_names).emplace_back(name);
  return {{"dnsNames", dns_names}, {"ipAddresses", addresses}};
}

json::object server_spec(const rotation::Spec& spec, const pki::Names& names) {
  json::array usages{"digital signature", "server auth"};
  if (spec.certificate.key_type.starts_with("rsa")) usages.emplace_back("key encipherment");
  json::object fields = name_fields(names);
  fields["secretName"] = certificate_name(spec);
  fields["issuerRef"] = issuer_of(spec);
  fields["privateKey"] = private_key(spec.certificate.key_type, "Always");
  fields["usages"] = usages;
  if (!cert_manager_in(spec).common_name.empty()) fields["commonName"] = cert_manager_in(spec).common_name;
  if (spec.certificate.validity || !cert_manager_in(spec).ref)
    fields["duration"] = go_duration(spec.certificate.validity.value_or(rotation::default_validity));
  if (spec.certificate.renew_before) fields["renewBefore"] = go_duration(*spec.certificate.renew_before);
  return fields;
}

json::object ca_spec(const rotation::Spec& spec, const kube::ObjectRef& object) {
  return {{"isCA", true},
          {"commonName", "webhook-init CA " + sha256(describe(object)).substr(0, 12)},
          {"secretName", object.name},
          {"duration", go_duration(ca_life)},
          {"issuerRef", reference(own_issuer(spec, manifests::self_signed_suffix))},
          {"privateKey", private_key(spec.certificate.key_type, "Never")}};
}

json::array operations_toward(const json::object& fields, const json::value& live) {
  json::array operations;
  for (const auto& [field, value] : fields) {
    const std::string pointer = fmt::format("/spec/{}", std::string_view(field));
    const json::value* found = find_at(live, pointer);
    if (!kube::satisfies(found == nullptr ? json::value() : *found, value))
      operations.push_back(kube::set(pointer, value));
  }
  return operations;
}

}  // namespace

json::object object_spec(const rotation::Spec& spec, const kube::ObjectRef& object) {
  if (object.resource.kind == kube::issuers.kind) {
    if (object.name.ends_with(manifests::self_signed_suffix)) return {{"selfSigned", json::object()}};
    return {{"ca", json::object{{"secretName", object.name}}}};
  }
  json::object fields = object.name == certificate_name(spec) ? server_spec(spec, spec.certificate.names)
                                                              : ca_spec(spec, object);
  // cert-manager copies this to the Secret, so that `uninstall` may delete it.
  fields["secretTemplate"] = json::object{{"annotations", json::object{{annotations::managed, "true"}}}};
  return fields;
}

json::array amendments(const rotation::Spec& spec, const json::value& live, Amending scope) {
  if (const std::string secret = string_at(live, "/spec/secretName"); secret != certificate_name(spec)) {
    throw Error(reason::not_owned, "it fills Secret {}, so it is left alone. Name another with --secret",
                secret);
  }
  pki::Names names = strings_at(live, "/spec/dnsNames");
  pki::add_names(names, strings_at(live, "/spec/ipAddresses"));
  const auto lacks = [](const pki::Names& all) {
    return [&all](const std::string& name) { return std::ranges::find(all, name) == all.end(); };
  };
  if (!rotation::is_managed(live)) {
    const auto missing = std::ranges::find_if(spec.certificate.names, lacks(names));
    if (missing == spec.certificate.names.end()) return {};
    throw Error(
        reason::not_owned,
        "it lacks the name {}, and is someone else's, so it is left alone. Add the name there, read its "
        "Secret with --issuer external, or name another with --secret",
        *missing);
  }
  if (spec.revoke && scope == Amending::everything) std::erase_if(names, lacks(spec.certificate.names));
  pki::add_names(names, spec.certificate.names);
  if (scope == Amending::missing_names) return operations_toward(name_fields(names), live);

  const json::object fields = server_spec(toward(spec, live), names);
  json::array operations = operations_toward(fields, live);
  // What earlier flags asked for may not suit the new lifetime or issuer.
  const auto changes = [&](std::string_view path) {
    return std::ranges::any_of(operations,
                               [&](const json::value& one) { return string_at(one, "/path") == path; });
  };
  if (!changes("/spec/duration") && !changes("/spec/issuerRef")) return operations;
  for (const std::string field : {"duration", "renewBefore"}) {
    if (!fields.contains(field) && find_at(live, "/spec/" + field) != nullptr)
      operations.push_back({{"op", "remove"}, {"path", "/spec/" + field}});
  }
  return operations;
}

std::vector<std::string> left_to_refresh(const rotation::Spec& spec, const json::value& live) {
  std::vector<std::string> kept;
  if (!rotation::is_managed(live)) return kept;
  const rotation::Spec applied = toward(spec, live);
  if (!spec.certificate.key_type.empty() && spec.certificate.key_type != applied.certificate.key_type)
    kept.push_back(fmt::format("its key stays {}; `refresh --key-type {}` changes it",
                               applied.certificate.key_type, spec.certificate.key_type));
  if (spec.certificate.validity && spec.certificate.validity != applied.certificate.validity) {
    kept.push_back(fmt::format("its lifetime stays {}; `refresh --validity {}` shortens it",
                               format_duration(life_in(live)), format_duration(*spec.certificate.validity)));
  }
  return kept;
}

}  // namespace webhook_init::adapters
