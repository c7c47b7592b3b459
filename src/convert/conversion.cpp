#include "convert/conversion.hpp"

#include <algorithm>
#include <array>

#include "convert/component.hpp"
#include "convert/exemptions.hpp"
#include "convert/lasting_cas.hpp"
#include "convert/leftovers.hpp"
#include "convert/secret_users.hpp"
#include "convert/target_assignment.hpp"
#include "convert/upgrade_policy.hpp"

namespace webhook_init::convert {
namespace {

/// The output is a YAML stream, whose readers refuse some of JSON's escapes, and some its tabs.
bool is_json_but_not_yaml(const Document& document) {
  return document.is_json &&
         std::ranges::any_of(std::array{"\t", "\\/", "\\ud", "\\uD"},
                             [&](const char* text) { return contains(document.content, text); });
}

std::string summary_of(const Replacement& replacement, const JobOptions& options) {
  const std::string contents = replacement.is_lasting_ca && replacement.targets.empty()
                                   ? "a lasting CA"
                                   : fmt::format("{} and {}", counted(replacement.names.size(), "name"),
                                                 counted(replacement.targets.size(), "target"));
  return fmt::format("{}: replaced by the Job and the CronJob {}, for the Secret {}, {}{}; {}",
                     describe(*replacement.certificate), replacement.name, replacement.secret.name, contents,
                     replacement.ca_secret ? ", under the CA in " + replacement.ca_secret->name : "",
                     replacement.workloads.empty() || !options.restarts
                         ? "a renewal restarts nothing"
                         : "a renewal restarts " + join(replacement.workloads) +
                               (options.schedule().runs_every_day() ? " only if it must" : ""));
}

/// Few and short enough for a Job's arguments and the Secret's record.
std::vector<std::string> warnings_in(const Notes& notes) {
  constexpr std::size_t most = 20;
  constexpr std::size_t longest = 1000;
  std::vector<std::string> warnings;
  for (const Finding& note : notes) {
    if (!note.reason.code.empty()) warnings.push_back(printable(note.message.substr(0, longest)));
  }
  if (warnings.size() > most) {
    warnings[most - 1] =
        fmt::format("there are {} more, which it prints on standard error", warnings.size() - most + 1);
    warnings.resize(most);
  }
  return warnings;
}

}  // namespace

Conversion::Conversion(const Input& input, const Options& options) : documents_(input.documents) {
  const Inventory inventory = take_inventory(input);
  std::vector<Replacement> replacements = trace_issuers(inventory, options.self_signed);
  assign_targets(inventory, replacements, edits_, notes_);
  for (const std::vector<Object>* removed : {&inventory.certificates, &inventory.issuers}) {
    for (const Object& object : *removed)
      edits_[object.document].push_back({Edit::Action::remove, object.pointer});
  }
  if (edits_.empty()) return;

  add_named_targets(options.targets, replacements);
  find_secret_users(input, replacements, notes_);
  for (const Object& issuer : inventory.issuers) notes_.push_back({{}, describe(issuer) + ": removed"});
  choose_lasting_cas(inventory, replacements, notes_);
  check_leftovers(input, inventory, notes_);
  check_for_other_targets(inventory, replacements, options.no_other_targets, notes_);
  exempt_jobs(inventory, replacements, options.jobs, edits_, notes_);
  if (options.jobs.is_component && !replacements.empty()) {
    const UpgradePolicy policy = follow_upgrades(inventory, replacements, options.jobs);
    added_ = to_yaml(policy.objects);
    patches_ = kustomize_patches(inventory, edits_, policy.labels);
  }
  add_objects(replacements, inventory, options);
  // Before the webhooks, which refuse what they match until our Job has run.
  added_at_ = inventory.first_configuration.value_or(documents_.size());
  for (std::size_t index = 0; index < documents_.size(); ++index) {
    if (is_json_but_not_yaml(documents_[index])) edits_.try_emplace(index);
  }
}

void Conversion::add_objects(const std::vector<Replacement>& replacements, const Inventory& inventory,
                             const Options& options) {
  const bool daily = options.jobs.schedule().runs_at_most_daily();
  for (const std::string& name : options.server_only) {
    if (std::ranges::none_of(replacements,
                             [&](const Replacement& each) { return each.certificate->id.name == name; }))
      notes_.push_back({reason::suspicious_flag,
                        fmt::format("no Certificate is named {}, so --server-only changes nothing", name)});
  }
  std::vector<CertificateFields> fields;
  for (const Replacement& each : replacements) {
    notes_.push_back({{}, summary_of(each, options.jobs)});
    const bool server_only = std::ranges::count(options.server_only, each.certificate->id.name) > 0;
    fields.push_back(read_fields(each, {server_only, daily}, notes_));
  }
  // Helm hides what we print, so the webhook's Job repeats it.
  const Replacement* webhook = replacements.empty() ? nullptr : &with_most_targets(replacements);
  for (const Group& group : by_namespace(replacements)) {
    std::vector<Arguments> certificates;
    certificates.reserve(group.members.size());
    for (const Replacement* each : group.members) {
      certificates.emplace_back(*each, fields[static_cast<std::size_t>(each - replacements.data())],
                                each == webhook ? warnings_in(notes_) : Words(), options.jobs);
    }
    added_ += to_yaml(objects_for(*group.main, certificates, inventory, options.jobs));
  }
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
