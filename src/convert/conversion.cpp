#include "convert/conversion.hpp"

#include <algorithm>
#include <array>

#include "convert/certificate_fields.hpp"
#include "convert/exemptions.hpp"
#include "convert/leftovers.hpp"
#include "convert/secret_users.hpp"
#include "convert/target_assignment.hpp"

namespace webhook_init::convert {
namespace {

void add_crds(const std::vector<std::string>& crds, std::vector<Replacement>& replacements) {
  if (crds.empty()) return;
  std::vector<Replacement*> candidates;
  for (const bool with_targets : {true, false}) {
    for (Replacement& each : replacements) {
      if (!each.signs && each.targets.empty() != with_targets) candidates.push_back(&each);
    }
    if (!candidates.empty()) break;
  }
  if (candidates.size() != 1) {
    throw UsageError(
        "--crd needs one webhook's Certificate in the input, and there are {}; convert the CRDs with the "
        "rest, as in `helm template --include-crds`",
        candidates.size());
  }
  for (const std::string& name : crds)
    candidates.front()->targets.emplace(rotation::TargetId{rotation::Kind::crd, name}, nullptr);
}

void drop_unneeded(std::vector<Replacement>& replacements, Notes& notes) {
  std::map<std::string, std::vector<std::string>> by_root;
  for (const Replacement& each : replacements) {
    if (each.is_needed()) {
      by_root[describe(*each.root)].push_back(each.certificate->id.name);
    } else {
      const std::string_view why = each.signs ? "each certificate now gets a CA of its own"
                                              : "nothing in the input refers to it or to its Secret";
      notes.push_back({{}, fmt::format("{}: removed, as {}", describe(*each.certificate), why)});
    }
  }
  std::erase_if(replacements, [](const Replacement& each) { return !each.is_needed(); });
  for (const auto& [root, leaves] : by_root) {
    if (leaves.size() == 1) continue;
    notes.push_back(
        {reason::shared_ca_split,
         fmt::format("{}: it signed {}, which no longer share a CA. That matters only to a program "
                     "that verifies one of them with the other's ca.crt",
                     root, join(leaves))});
  }
}

bool runs_at_most_daily(const std::string& schedule) {
  std::vector<std::string> fields = split(schedule, ' ');
  std::erase(fields, "");
  if (schedule.starts_with('@')) return schedule != "@hourly" && fields.front() != "@every";
  return fields.size() > 1 && fields[1].find_first_not_of("0123456789") == std::string::npos;
}

/// The output is a YAML stream, whose readers refuse some of JSON's escapes, and some its tabs.
bool is_json_but_not_yaml(const Document& document) {
  return document.is_json &&
         std::ranges::any_of(std::array{"\t", "\\/", "\\ud", "\\uD"},
                             [&](const char* text) { return contains(document.content, text); });
}

std::string summary_of(const Replacement& replacement) {
  return fmt::format(
      "{}: replaced by the Job and the CronJob {}, for the Secret {}, {} and {}; a renewal restarts {}",
      describe(*replacement.certificate), replacement.name, replacement.secret.name,
      counted(replacement.names.size(), "name"), counted(replacement.targets.size(), "target"),
      replacement.workloads.empty() ? "nothing" : join(replacement.workloads));
}

}  // namespace

Conversion::Conversion(const Input& input, const Options& options) : documents_(input.documents) {
  const Inventory inventory = take_inventory(input);
  std::vector<Replacement> replacements = trace_issuers(inventory);
  assign_targets(inventory, replacements, edits_, notes_);
  for (const std::vector<Object>* removed : {&inventory.certificates, &inventory.issuers}) {
    for (const Object& object : *removed)
      edits_[object.document].push_back({Edit::Action::remove, object.pointer});
  }
  if (edits_.empty()) return;

  add_crds(options.crds, replacements);
  find_secret_users(input, replacements, options.restarts, notes_);
  for (std::size_t index = 0; index < documents_.size(); ++index) {
    if (is_json_but_not_yaml(documents_[index])) edits_.try_emplace(index);
  }
  for (const Object& issuer : inventory.issuers) notes_.push_back({{}, describe(issuer) + ": removed"});
  drop_unneeded(replacements, notes_);
  const bool daily = runs_at_most_daily(string_at(options.jobs.values, "/cronJob/schedule"));
  for (const Replacement& replacement : replacements) {
    notes_.push_back({{}, summary_of(replacement)});
    const bool server_only = std::ranges::count(options.server_only, replacement.certificate->id.name) > 0;
    added_ += to_yaml(
        objects_for(replacement, flags_for_fields(replacement, {server_only, daily}, notes_), options.jobs));
  }
  exempt_jobs(inventory, replacements, options.jobs.labels(), options.jobs.pod_labels(), edits_, notes_);
  check_leftovers(input, inventory, notes_);
  if (!replacements.empty() &&
      std::ranges::all_of(replacements, [](const Replacement& each) { return each.targets.empty(); })) {
    notes_.push_back(
        {reason::no_targets,
         "no webhook in the input trusts these certificates, so the Jobs fill no caBundle. If the project "
         "has "
         "one, it must be in the input: Helm 3 hides hooks from a post-renderer, and Helm hides crds/"});
  }

  // Before the webhooks, which refuse what they match until our Job has run.
  added_at_ = inventory.first_configuration.value_or(documents_.size());
}

bool Conversion::is_empty() const {
  if (!added_.empty()) return false;
  bool any = false;
  write([&](std::string_view text) { any = any || !text.empty(); });
  return !any;
}

void Conversion::write(const Write& write) const {
  const bool is_all_json = !changes_anything() && std::ranges::all_of(documents_, &Document::is_json);
  char last = '\0';
  const auto append = [&](std::string_view text) {
    if (!text.empty()) last = text.back();
    write(text);
  };
  const auto end_line = [&] {
    if (last != '\0' && last != '\n') append("\n");
  };
  for (std::size_t index = 0; index <= documents_.size(); ++index) {
    if (index == added_at_ && !added_.empty()) {
      end_line();
      append(added_);
    }
    if (index == documents_.size()) break;
    const Document& document = documents_[index];
    // JSON objects may follow each other with no `---`, but kubectl reads such a stream only if it is all
    // JSON.
    const bool needs_marker = !document.has_marker() && (document.is_json ? !is_all_json : last != '\0');
    if (!is_all_json) end_line();
    if (const auto found = edits_.find(index); found != edits_.end()) {
      document.write_edited(found->second, append);
      continue;
    }
    if (needs_marker) append("---\n");
    append(document.opening);
    append(document.content);
  }
}

}  // namespace webhook_init::convert
