#include "adapters/targets/last_applied.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/apply.hpp"
#include "rotation/annotations.hpp"
#include "rotation/object_ownership.hpp"
#include "rotation/reach.hpp"

namespace webhook_init::adapters {
namespace {

/// Tells the items that came from our file last time from those that others added, by a hash of each.
class LastApplied {
 public:
  explicit LastApplied(const json::value& live)
      : before_(split(annotations::get(live, annotations::applied), ' ')) {}

  void claim(std::string_view place, std::string_view item) { now_.push_back(hash(place, item)); }
  bool was_ours(std::string_view place, std::string_view item) const {
    return std::ranges::find(before_, hash(place, item)) != before_.end();
  }
  std::string text() const { return join(now_, " "); }

 private:
  static std::string hash(std::string_view place, std::string_view item) {
    return sha256(fmt::format("{} {}", place, item)).substr(0, 12);
  }

  std::vector<std::string> before_;
  std::vector<std::string> now_;
};

json::object merged_map(const StringMap& live, StringMap wanted, const std::string& place,
                        LastApplied& last_applied) {
  for (const auto& [key, value] : wanted) last_applied.claim(place, key);
  for (const auto& [key, value] : live) {
    if (!last_applied.was_ours(place, key)) wanted.emplace(key, value);
  }
  return to_json(wanted);
}

std::string term_text(const json::value& term) {
  return fmt::format("{} {} {}", string_at(term, "/key"), string_at(term, "/operator"),
                     join(strings_at(term, "/values")));
}

json::object merged_selector(const json::value& live, const json::value& wanted, const std::string& place,
                             LastApplied& last_applied) {
  json::array lacking = array_at(wanted, "/matchExpressions");
  for (const json::value& term : lacking) last_applied.claim(place, term_text(term));
  json::array terms;
  for (const json::value& term : array_at(live, "/matchExpressions")) {
    const auto same = std::ranges::find(lacking, term_text(term), term_text);
    const bool still_wanted = same != lacking.end();
    if (still_wanted) lacking.erase(same);
    if (still_wanted || !last_applied.was_ours(place, term_text(term))) terms.push_back(term);
  }
  terms.insert(terms.end(), lacking.begin(), lacking.end());
  // Unknown fields stay, for the API server to refuse.
  json::object selector = wanted.as_object();
  selector["matchExpressions"] = std::move(terms);
  selector["matchLabels"] = merged_map(string_map_at(live, "/matchLabels"),
                                       string_map_at(wanted, "/matchLabels"), place, last_applied);
  return selector;
}

std::string webhook_host(const json::value& webhook) {
  return rotation::host_of(object_at(webhook, "/clientConfig"));
}

/// The same for the same data, in whatever order its keys stand.
std::string canonical_text(const json::value& value) {
  std::vector<std::string> parts;
  if (value.is_array()) {
    for (const json::value& item : value.get_array()) parts.push_back(canonical_text(item));
  } else if (value.is_object()) {
    for (const auto& [key, item] : value.get_object())
      parts.push_back(std::string(key) + canonical_text(item));
    std::ranges::sort(parts);
  } else {
    return json::serialize(value);
  }
  return '(' + join(parts) + ')';
}

/// Running pods may serve a certificate that only the other webhooks remember, so a new one starts from
/// theirs.
std::string initial_bundle(const json::array& live, const json::value& namesake, const json::value& wanted) {
  const std::string host = webhook_host(wanted);
  const auto sibling = std::ranges::find(live, host, webhook_host);
  const json::value& source = webhook_host(namesake) != host && sibling != live.end() ? *sibling : namesake;
  return string_at(source, "/clientConfig/caBundle");
}

json::value merged_webhook(const json::array& live, const json::value& wanted, const rotation::Spec& spec,
                           LastApplied& last_applied) {
  const auto name_of = [](const json::value& webhook) { return string_at(webhook, "/name"); };
  const auto found = std::ranges::find(live, name_of(wanted), name_of);
  const json::value namesake = found == live.end() ? json::object() : *found;
  json::object webhook = wanted.as_object();
  for (const std::string field : {"/namespaceSelector", "/objectSelector"}) {
    webhook[field.substr(1)] = merged_selector(object_at(namesake, field), object_at(wanted, field),
                                               name_of(wanted) + field, last_applied);
  }
  // The protocol alone decides what our webhooks trust; the file does for the others.
  json::object& client = object_in(webhook, "clientConfig");
  if (rotation::is_requested(webhook_host(wanted), spec)) client.erase("caBundle");
  if (const std::string bundle = initial_bundle(live, namesake, wanted); !bundle.empty())
    client.emplace("caBundle", bundle);
  return webhook;
}

}  // namespace

json::value merged_configuration(const json::value& live, const json::value& wanted,
                                 const rotation::Spec& spec) {
  LastApplied last_applied(live);
  // A field that left the file shows in no comparison, as the API server may have a default for it.
  last_applied.claim("file", canonical_text(array_at(wanted, "/webhooks")));
  json::array webhooks;
  for (const json::value& webhook : array_at(wanted, "/webhooks")) {
    webhooks.push_back(merged_webhook(array_at(live, "/webhooks"), webhook, spec, last_applied));
  }
  json::object merged = wanted.as_object();
  merged["webhooks"] = std::move(webhooks);
  json::object& metadata = object_in(merged, "metadata");
  for (const std::string field : {"labels", "annotations"}) {
    const std::string pointer = "/metadata/" + field;
    metadata[field] =
        merged_map(string_map_at(live, pointer), string_map_at(wanted, pointer), field, last_applied);
  }
  object_in(metadata, "annotations")[annotations::applied] = last_applied.text();
  return annotations::as_managed(std::move(merged));
}

bool differs(const json::value& live, const json::value& merged) {
  return !kube::satisfies(array_at(live, "/webhooks"), array_at(merged, "/webhooks")) ||
         object_at(live, "/metadata/labels") != object_at(merged, "/metadata/labels") ||
         object_at(live, "/metadata/annotations") != object_at(merged, "/metadata/annotations");
}

}  // namespace webhook_init::adapters
