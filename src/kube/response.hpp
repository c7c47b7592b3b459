#pragma once

#include <string>

#include "base/json.hpp"
#include "base/write_error.hpp"
#include "kube/request.hpp"

namespace webhook_init::kube {

enum class Result {
  ok,
  absent,
  conflict,
  /// No answer, or "not now".
  unavailable,
  /// RBAC lacks a rule.
  forbidden,
  too_large,
  refused,
};

struct Response {
  Result result = Result::ok;
  json::value body;
  /// For any other result: what was asked, the cause and the remedy.
  std::string message;
  Duration retry_after{};
  WriteError::Cause cause = WriteError::Cause::other;
};

/// For messages.
struct Server {
  std::string address;
  bool in_pod = false;
};

/// Throws an Error for a success that is not a Kubernetes object.
Response interpret(const Request& request, const http::Outcome& outcome, const Server& server);

/// As in `a ClusterRole: {apiGroups: ...}`. An object with no name stands for all of its kind.
std::string rbac_rule(const ObjectRef& object, std::string_view verb);

/// What a reply other than `ok` means for a write.
WriteError as_write_error(const Response& response);
inline Error as_error(const Response& response) { return as_write_error(response).error(); }

}  // namespace webhook_init::kube
