#pragma once

#include "convert/jobs.hpp"
#include "convert/other_targets.hpp"

namespace webhook_init::convert {

struct Options {
  JobOptions jobs;
  /// Certificates that no program may present as a client, by name.
  std::vector<std::string> server_only;
  /// Issuers that are not in the input, as `trace_issuers` takes them.
  std::vector<std::string> self_signed;
  std::vector<NamedTarget> targets;
  /// The user vouches that the input and `targets` have them all.
  bool no_other_targets = false;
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

  /// Only our objects, as YAML.
  const std::string& added() const { return added_; }
  /// For a Component, what kustomize must do to the input. They are empty if it has no Certificate.
  const json::array& patches() const { return patches_; }

 private:
  void add_objects(const std::vector<Replacement>& replacements, const Inventory& inventory,
                   const Options& options);

  std::span<const Document> documents_;
  Edits edits_;
  std::string added_;
  /// The document before which `added_` goes.
  std::size_t added_at_ = 0;
  json::array patches_;
  Notes notes_;
};

}  // namespace webhook_init::convert
