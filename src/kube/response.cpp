#include "kube/response.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"

namespace webhook_init::kube {
namespace {

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// The fields of a metav1.Status by which failures are told apart.
struct Status {
  int code = 0;
  std::string reason;
  std::string message;
  /// Of the object that the failure is about.
  std::string name;
  bool has_causes = false;
};

/// Proxies and load balancers answer with pages, which say nothing that the code does not.
Status status_of(const http::Response& response) {
  try {
    const json::value body = parse_json(response.body, "the reply");
    std::string message = string_at(body, "/message");
    // A refused patch is quoted whole, and the cause comes after it.
    if (message.size() > limits::quoted_bytes)
      message.replace(limits::quoted_bytes / 2, message.size() - limits::quoted_bytes, " ... ");
    return {response.status, string_at(body, "/reason"), message, string_at(body, "/details/name"),
            !array_at(body, "/details/causes").empty()};
  } catch (const Error&) {
    return {response.status};
  }
}

/// The verb that RBAC refused, or nothing if it was something else that said no.
std::string refused_verb(const Request& request, std::string_view message) {
  // Creating by apply is a patch, with a second check for `create` whose refusal may give no reason.
  for (const std::string_view verb : {request.verb, std::string_view("patch")}) {
    if (has(message, fmt::format("cannot {} resource", verb))) return std::string(verb);
  }
  return trim(message).ends_with("is forbidden:") ? std::string(request.verb) : std::string();
}

std::string missing_rule(const Request& request, const std::string& verb) {
  ObjectRef object = request.object;
  if (request.http_request.method == "POST") object.name.clear();
  return "RBAC lacks this rule in " + rbac_rule(object, verb);
}

/// The failures whose code and reason mislead, so that only the message tells.
std::optional<Result> classify_by_message(std::string_view message) {
  // An admission webhook or policy chooses any code and reason for its denial.
  if (has(message, "denied the request") || has(message, "denied request")) return Result::refused;
  // These come as a bare 500: an apply with an unknown field, and etcd's two limits on size.
  if (message.starts_with("failed to create typed patch object")) return Result::refused;
  if (has(message, "request is too large") || has(message, "message larger than max"))
    return Result::too_large;
  return std::nullopt;
}

Result classify(const Request& request, const Status& status) {
  if (const auto result = classify_by_message(status.message)) return *result;
  switch (status.code) {
    case 403:
      // RBAC shares the reason Forbidden with quotas and with namespaces that are being deleted.
      return refused_verb(request, status.message).empty() ? Result::refused : Result::forbidden;
    case 404:
      return Result::absent;
    case 409:
    case 410:  // A list's pages have expired.
      return Result::conflict;
    case 413:
      return Result::too_large;
    case 422:
      // A JSON Patch whose path is gone fails before its version is compared. Validation names its causes.
      return status.reason == "Invalid" && !status.has_causes ? Result::conflict : Result::refused;
    default:
      return status.code == 408 || status.code == 429 || status.code >= 500 ? Result::unavailable
                                                                            : Result::refused;
  }
}

WriteError::Cause cause_of(const Status& status) {
  // The 404 for a missing object or namespace names it.
  if (status.code == 404 && status.name.empty()) return WriteError::Cause::resource_not_served;
  // Its reason, InternalError, covers much else.
  return has(status.message, "failed calling webhook") ? WriteError::Cause::webhook_unreachable
                                                       : WriteError::Cause::other;
}

std::string remedy(const Request& request, Result result, const Status& status) {
  if (result == Result::forbidden) {
    return ". " + missing_rule(request, refused_verb(request, status.message)) +
           "; `webhook-init rbac` prints all that are needed";
  }
  if (status.code == 401) return ". The credentials were not accepted: check the token or kubeconfig";
  if (status.code / 100 == 3) return ". Redirects are not followed: use the API server's own address";
  if (cause_of(status) == WriteError::Cause::webhook_unreachable &&
      request.object.resource.kind == secrets.kind) {
    return fmt::format(
        ". If that webhook is the one that needs this Secret, it blocks its own start: give it the "
        "namespaceSelector {{key: kubernetes.io/metadata.name, operator: NotIn, values: [{}]}}, or set its "
        "failurePolicy to Ignore for now",
        request.object.ns);
  }
  return {};
}

Response unanswered(const Request& request, const http::Failure& failure, const Server& server) {
  const std::string_view mesh =
      ". A service mesh cuts init containers off until its proxy runs: exempt the API server's port "
      "(traffic.sidecar.istio.io/excludeOutboundPorts, config.linkerd.io/skip-outbound-ports) or use a "
      "native sidecar; check egress NetworkPolicies too";
  return {.result = Result::unavailable,
          .message = fmt::format("the API server at {} to answer `{} {}`: {}{}", server.address, request.verb,
                                 describe(request.object), failure.cause, server.in_pod ? mesh : "")};
}

json::value object_from(const Request& request, const std::string& body, const Server& server) {
  try {
    json::value object = parse_json(body, "it");
    // A deletion is answered with a Status, and a creation in a dry run has no version.
    const bool versioned = request.verb != "delete" && !has(request.http_request.target, "dryRun=");
    if (string_at(object, "/kind").empty() || (versioned && resource_version_of(object).empty())) {
      throw Error(reason::connection_failed, "it is not a Kubernetes object");
    }
    return object;
  } catch (const Error& error) {
    throw Error(reason::connection_failed,
                "cannot use the reply to `{} {}`: {}. Check that {} is the API server", request.verb,
                describe(request.object), error.what(), server.address);
  }
}

}  // namespace

Response interpret(const Request& request, const http::Outcome& outcome, const Server& server) {
  if (const auto* failure = std::get_if<http::Failure>(&outcome))
    return unanswered(request, *failure, server);
  const auto& http_response = std::get<http::Response>(outcome);
  if (http_response.status / 100 == 2) return {.body = object_from(request, http_response.body, server)};

  const Status status = status_of(http_response);
  const Result result = classify(request, status);
  const bool transient =
      result == Result::absent || result == Result::conflict || result == Result::unavailable;
  const std::string asked = fmt::format("{} {}", request.verb, describe(request.object));
  return {.result = result,
          .message = fmt::format(
              "{}: HTTP {}{}{}{}",
              transient ? fmt::format("the API server at {} to accept `{}`", server.address, asked)
                        : "cannot " + asked,
              status.code, status.message.empty() ? "" : ", ", trim(status.message),
              remedy(request, result, status)),
          .retry_after = http_response.retry_after.value_or(Duration::zero()),
          .cause = cause_of(status)};
}

std::string rbac_rule(const ObjectRef& object, std::string_view verb) {
  return fmt::format(R"(a {}: {{apiGroups: ["{}"], resources: ["{}"], {}verbs: ["{}"]}})",
                     object.ns.empty() ? "ClusterRole" : "Role in namespace " + object.ns,
                     object.resource.group, object.resource.plural,
                     object.name.empty() ? "" : fmt::format(R"(resourceNames: ["{}"], )", object.name), verb);
}

WriteError as_write_error(const Response& response) {
  switch (response.result) {
    case Result::too_large:
      return {WriteError::Kind::too_large, response.message};
    case Result::forbidden:
      return {.kind = WriteError::Kind::refused,
              .message = response.message,
              .reason = reason::permission_denied};
    case Result::refused:
      return {WriteError::Kind::refused, response.message};
    case Result::ok:
    case Result::absent:
    case Result::conflict:
    case Result::unavailable:
      break;
  }
  return {WriteError::Kind::transient, response.message, response.retry_after, response.cause};
}

}  // namespace webhook_init::kube
