#pragma once

#include "convert/jobs.hpp"

namespace webhook_init::convert {

struct Options {
  JobOptions jobs;
  bool restarts = true;
  /// Certificates that no program presents as a client, by name.
  std::vector<std::string> server_only;
  /// CRDs that are installed apart from the input.
  std::vector<std::string> crds;
};

/// Manifests without cert-manager. The input must outlive it.
class Conversion {
 public:
  /// Throws an Error for whatever it cannot convert faithfully, so that `write` never stops half-way.
  Conversion(const Input& input, const Options& options);

  bool changes_anything() const { return !edits_.empty(); }
  bool is_empty() const;
  const Notes& notes() const { return notes_; }
  void write(const Write& write) const;

 private:
  std::span<const Document> documents_;
  Edits edits_;
  std::string added_;
  /// The document before which `added_` goes.
  std::size_t added_at_ = 0;
  Notes notes_;
};

}  // namespace webhook_init::convert
