#pragma once

#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace webhook_init {

/// A write that did not succeed, or may not have.
struct WriteError {
  /// From the mildest to the gravest.
  enum class Kind {
    /// A conflict, a lost reply or a busy server: read again and decide again.
    transient,
    too_large,
    refused,
  };

  /// What a caller may be able to explain better.
  enum class Cause { other, resource_not_served, webhook_unreachable };

  Kind kind = Kind::transient;
  /// For a transient one, this completes "waiting for ...".
  std::string message;
  Duration retry_after{};
  Cause cause = Cause::other;
  Reason reason = reason::request_refused;

  Error error() const { return {reason, "{}", message}; }
};

inline void keep_worst(std::optional<WriteError>& worst, WriteError another) {
  if (worst) another.retry_after = worst->retry_after = std::max(worst->retry_after, another.retry_after);
  if (!worst || another.kind > worst->kind) worst = std::move(another);
}

}  // namespace webhook_init
