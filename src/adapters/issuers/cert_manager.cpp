#include "adapters/issuers/cert_manager.hpp"

#include "base/duration.hpp"
#include "base/log.hpp"
#include "rotation/annotations.hpp"

namespace webhook_init::adapters {
namespace {

/// Empty if there is none.
json::value condition(const json::value& live, std::string_view type) {
  for (const json::value& item : array_at(live, "/status/conditions")) {
    if (string_at(item, "/type") == type) return item;
  }
  return json::object();
}

bool is_for_present_spec(const json::value& condition, const json::value& live) {
  return integer_at(condition, "/observedGeneration") >= integer_at(live, "/metadata/generation");
}

std::string quoted(const json::value& condition) {
  return fmt::format(R"({}={}, {}: "{}")", string_at(condition, "/type"), string_at(condition, "/status"),
                     string_at(condition, "/reason"), string_at(condition, "/message"));
}

std::string unreadiness(const kube::ObjectRef& object, const json::value& live) {
  const json::value ready = condition(live, "Ready");
  const bool current = is_for_present_spec(ready, live);
  if (current && string_at(ready, "/status") == "True") return {};
  return fmt::format("{} to be Ready ({})", describe(object),
                     current ? quoted(ready) : "cert-manager has not looked at it yet; is it running?");
}

/// Empty unless the last issuance failed. Completes "cert-manager failed to ...".
std::string failed_task(const kube::ObjectRef& object, const json::value& live) {
  const json::value issuing = condition(live, "Issuing");
  if (string_at(issuing, "/status") != "False" || string_at(issuing, "/reason") == "Issued") return {};
  return fmt::format(
      "issue {} ({}). Fix the cause; it tries again after an hour or more, or at once with `cmctl renew`",
      describe(object), quoted(issuing));
}

std::string explained(const WriteError& write_error) {
  if (write_error.cause == WriteError::Cause::resource_not_served) {
    return "cert-manager's CRDs (cert-manager.io/v1), which are not installed. Install cert-manager, or use "
           "--issuer self-signed";
  }
  // Only the message names the webhook that failed.
  if (write_error.cause == WriteError::Cause::webhook_unreachable &&
      write_error.message.find("webhook.cert-manager.io") != std::string::npos) {
    return "cert-manager's webhook to start, and so for " + write_error.message;
  }
  return write_error.message;
}

}  // namespace

std::string CertManager::read_for_status(const kube::ObjectRef& object) {
  const auto live = client_.find(object);
  if (!live) return describe(object) + " to exist";
  renew_before_ = parse_duration(string_at(*live, "/spec/renewBefore"));
  const std::string task = failed_task(object, *live);
  return task.empty() ? unreadiness(object, *live) : "cert-manager, which failed to " + task;
}

std::string CertManager::check_ready(const kube::ObjectRef& object, const json::value& live) {
  std::string awaited = unreadiness(object, live);
  const std::string task = failed_task(object, live);
  if (task.empty()) return awaited;
  if (!awaited.empty()) {
    if (is_for_present_spec(condition(live, "Issuing"), live))
      throw Error(reason::issuer_invalid, "cert-manager failed to {}", task);
    // New names end cert-manager's back-off, and a new key type does not; only waiting tells them apart.
    return fmt::format("{}; earlier, cert-manager failed to {}", awaited, task);
  }
  if (!std::exchange(warned_, true))
    log::warning(reason::issuer_failed,
                 "the certificate still works, but is not being renewed: cert-manager failed to {}", task);
  return {};
}

std::string CertManager::compare_object(const kube::ObjectRef& object) {
  // Only the server's Certificate follows the flags: a change to the CA would be a change of trust.
  const bool is_server = object.name == objects_.back().name;
  kube::Difference difference = kube::compare(
      client_, object, annotations::as_managed({{"spec", object_spec(spec_, object)}}),
      [&](const json::value& live) { return is_server ? amendments(spec_, live, scope_) : json::array(); });
  if (is_server && difference.live) {
    renew_before_ = parse_duration(string_at(*difference.live, "/spec/renewBefore"));
    if (scope_ == Amending::everything) {
      for (const std::string& kept : left_to_refresh(spec_, *difference.live))
        log::warning(reason::left_to_refresh, "{}: {}", describe(object), kept);
    }
  }
  if (difference.write || !difference.live) {
    differences_.push_back(std::move(difference));
    return describe(object) + " to be Ready";
  }
  if (is_server) scope_ = Amending::missing_names;
  return check_ready(object, *difference.live);
}

std::optional<WriteError> CertManager::request() {
  for (const kube::Difference& difference : std::exchange(differences_, {})) {
    if (auto write_error = kube::apply(client_, difference)) {
      if (write_error->kind == WriteError::Kind::transient) write_error->message = explained(*write_error);
      return write_error;
    }
    if (difference.write && difference.write->object.name == objects_.back().name)
      scope_ = Amending::missing_names;
  }
  return std::nullopt;
}

// A missing or broken issuer never shows on the Certificate. Reading it is a courtesy that RBAC may refuse.
std::string CertManager::issuer_hint() {
  const auto& given = std::get<rotation::CertManagerIssuer>(spec_.issuer).ref;
  if (!given) return {};
  const rotation::IssuerRef& ref = *given;
  if (ref.group != kube::issuers.group)
    return fmt::format("; check that {} {} exists and is Ready", ref.kind, ref.name);
  const kube::ObjectRef issuer = ref.kind == kube::issuers.kind
                                     ? kube::ObjectRef{kube::issuers, objects_.back().ns, ref.name}
                                     : kube::ObjectRef{kube::cluster_issuers, {}, ref.name};
  const kube::Response response = client_.read(kube::get(issuer));
  const std::string name = describe(issuer);
  if (response.result == kube::Result::absent) return fmt::format("; {} (--issuer-ref) does not exist", name);
  if (response.result != kube::Result::ok) return fmt::format("; check that {} exists and is Ready", name);
  const std::string awaited = unreadiness(issuer, response.body);
  return awaited.empty() ? "" : ", and for " + awaited;
}

rotation::IssuerStatus CertManager::read(Time /*now*/) {
  std::string awaited;
  differences_.clear();
  if (spec_.mode == rotation::Mode::status) {
    awaited = read_for_status(objects_.back());
  } else {
    for (const kube::ObjectRef& object : objects_) {
      // One at a time, as cert-manager backs off for seconds from an issuer that is not ready.
      if (!awaited.empty() && !client_.dry_run()) break;
      const std::string lack = compare_object(object);
      if (awaited.empty()) awaited = lack;
    }
  }
  return {.awaited = awaited.empty() ? "" : awaited + issuer_hint(),
          .needs_request = !differences_.empty(),
          .renew_before = renew_before_};
}

pki::Issued CertManager::issue(const pki::Request& /*request*/) {
  throw Error(reason::issuer_invalid, "only cert-manager issues for {}", spec_.store_name());
}

}  // namespace webhook_init::adapters
