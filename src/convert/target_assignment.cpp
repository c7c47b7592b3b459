#include "convert/target_assignment.hpp"

#include <algorithm>

namespace webhook_init::convert {
namespace {

bool lists(const Replacement& replacement, const std::string& name) {
  return std::ranges::count(replacement.names, name) > 0;
}

bool covers(const Replacement& replacement, const std::string& host) {
  return lists(replacement, host) || lists(replacement, pki::wildcard_for(host).value_or(host));
}

class Assignment {
 public:
  Assignment(const Object& target, std::vector<Replacement>& all, Edits& edits, Notes& notes)
      : target_(target), all_(all), edits_(edits), notes_(notes) {}

  void follow_annotations(const StringMap& annotations) {
    const bool are_all = annotations.size() == object_at(target_.value, "/metadata/annotations").size();
    if (are_all) remove("/metadata/annotations");
    for (const auto& annotation : annotations) {
      std::string key = annotation.first;
      if (!are_all) remove("/metadata/annotations/" + key.replace(key.find('/'), 1, "~1"));
    }
    // Projects annotate every CRD, whether it converts or not.
    const std::vector<std::string> pointers = client_config_pointers(target_);
    if (pointers.empty()) return;
    // The first, since the present group sorts before the former one.
    Replacement& source = source_of(annotations.begin()->first, annotations.begin()->second);
    for (const std::string& pointer : pointers) {
      const std::string host = rotation::host_of(*find_at(target_.value, pointer));
      for (Replacement* server : servers_of(host, source)) assign(*server, host);
      remove_declared(pointer, "caBundle");
      if (flag_at(target_.value, pointer + "/insecureSkipTLSVerify"))
        remove_declared(pointer, "insecureSkipTLSVerify");
    }
    if (!target_.annotation("helm.sh/hook").empty()) {
      note(reason::install_order,
           "it is a Helm hook, so each upgrade creates it anew, and its caBundle is empty until a hook of "
           "ours has "
           "run. The project's option to install it as a plain object closes that gap");
    }
  }

  /// Without cainjector's help such a clientConfig could never verify the Certificate that it calls.
  void follow_names() {
    for (const std::string& pointer : client_config_pointers(target_)) {
      const json::value& config = *find_at(target_.value, pointer);
      if (find_at(config, "/caBundle") != nullptr || flag_at(config, "/insecureSkipTLSVerify")) continue;
      const std::string host = rotation::host_of(config);
      for (Replacement& replacement : all_) {
        if (!replacement.signs && lists(replacement, host) && assign(replacement, host))
          note({}, "it has no inject-ca-from, but calls " + host + ", so it gets a caBundle too");
      }
    }
  }

 private:
  Replacement& source_of(const std::string& key, const std::string& value) const {
    const bool names_secret = key.ends_with("/inject-ca-from-secret");
    if (!names_secret && !key.ends_with("/inject-ca-from"))
      refuse(target_, "only cainjector can act on its annotation {}; keep cert-manager", key);
    std::string hint =
        "if the chart renders it only for a cluster that serves cert-manager's API, give `helm template` "
        "--api-versions cert-manager.io/v1,cert-manager.io/v1/Certificate,cert-manager.io/v1/Issuer. "
        "Otherwise convert "
        "both together; Helm 3 hides a hook from a post-renderer";
    for (Replacement& replacement : all_) {
      const rotation::NamespacedName& id = names_secret ? replacement.secret : replacement.certificate->id;
      if (id.text() == value) return replacement;
      if (value.ends_with('/' + id.name)) hint = "the input has " + id.text() + ", so check --namespace";
    }
    refuse(target_, "its {} names \"{}\", which no Certificate in the input provides; {}", key, value, hint);
  }

  /// cainjector copies the CA, which vouches for every certificate below the same root.
  std::vector<Replacement*> servers_of(const std::string& host, Replacement& source) {
    if (!pki::canonical_name(host))
      refuse(target_, "it calls \"{}\", which is no host name; check its clientConfig", host);
    std::vector<Replacement*> leaves;
    std::vector<Replacement*> servers;
    for (Replacement& each : all_) {
      if (each.root != source.root || each.signs) continue;
      leaves.push_back(&each);
      if (covers(each, host)) servers.push_back(&each);
    }
    if (!servers.empty()) return servers;
    if (covers(source, host)) return {&source};
    if (source.signs && leaves.size() != 1) {
      refuse(target_,
             "it calls {}, which no Certificate below {} names; add that name to its server's Certificate",
             host, describe(*source.certificate));
    }
    Replacement* server = source.signs ? leaves.front() : &source;
    note(reason::name_missing,
         fmt::format("it calls {}, which {} does not name, so that name is added. Check --namespace", host,
                     describe(*server->certificate)));
    return {server};
  }

  /// False if it had this target already.
  bool assign(Replacement& server, const std::string& host) const {
    for (const json::value& webhook : array_at(target_.value, "/webhooks"))
      list_item(string_at(webhook, "/name"));
    // A wildcard alone gives our Job no claim on a clientConfig.
    pki::add_names(server.names, {host});
    return server.targets
        .emplace(rotation::TargetId{target_.target_kind()->kind, list_item(target_.id.name)}, &target_)
        .second;
  }

  void remove_declared(const std::string& pointer, std::string_view field) {
    if (!object_at(target_.value, pointer).contains(field)) return;
    remove(fmt::format("{}/{}", pointer, field));
    note({}, fmt::format("its {} is removed, as every apply would undo the Job's work with it", field));
  }

  void remove(const std::string& pointer) {
    edits_[target_.document].push_back({Edit::Action::remove, target_.pointer + pointer});
  }

  void note(Reason reason, std::string message) {
    if (noted_.insert(message).second)
      notes_.push_back(Finding{reason, std::move(message)}.about(describe(target_)));
  }

  const Object& target_;
  std::vector<Replacement>& all_;
  Edits& edits_;
  Notes& notes_;
  std::set<std::string> noted_;
};

}  // namespace

void assign_targets(const Inventory& inventory, std::vector<Replacement>& replacements, Edits& edits,
                    Notes& notes) {
  for (const Object& target : inventory.targets) {
    Assignment assignment(target, replacements, edits, notes);
    const StringMap annotations = injection_annotations(target);
    with_fields_of(target, [&] {
      annotations.empty() ? assignment.follow_names() : assignment.follow_annotations(annotations);
    });
  }
}

}  // namespace webhook_init::convert
