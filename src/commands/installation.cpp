#include "commands/installation.hpp"

#include "adapters/issuers/cert_manager.hpp"
#include "adapters/issuers/signers.hpp"
#include "adapters/stores/directory_store.hpp"
#include "adapters/stores/secret_stores.hpp"
#include "base/duration.hpp"
#include "base/log.hpp"
#include "commands/flags/spec_flags.hpp"
#include "manifests/object_refs.hpp"
#include "pki/outputs.hpp"
#include "pki/usages.hpp"
#include "rotation/ownership.hpp"

namespace webhook_init::commands {
namespace {

constexpr mode_t public_mode = 0644;

class NoTargets final : public rotation::Targets {
 public:
  std::vector<rotation::Target> read(const rotation::TargetIds& /*known_targets*/) override { return {}; }
  void read_again(std::span<rotation::Target* const> /*targets*/) override {}
  std::vector<rotation::Target> list(const std::string& /*selector*/) override { return {}; }
  std::optional<WriteError> write(const std::vector<rotation::Target>& /*targets*/,
                                  std::span<const rotation::Change> /*changes*/,
                                  const OnWritten& /*written*/) override {
    return std::nullopt;
  }
};

pki::Bundle read_ca_file(const std::string& path) {
  if (path.empty()) return {};
  pki::ParsedBundle parsed = pki::parse_bundle(read_file(path));
  if (!parsed.certificates.empty()) return std::move(parsed.certificates);
  if (!parsed.refusal.empty()) throw Error(reason::input_invalid, "--ca-file {}: {}", path, parsed.refusal);
  throw Error(reason::input_invalid, "--ca-file {} holds no certificate in PEM; give it the issuer's CA",
              path);
}

void reject_foreign_files(const AtomicDirectory& directory, const rotation::Spec& spec) {
  const rotation::KeyNames& names = spec.directory.file_names;
  if (!directory.is_plain_file(names.key)) return;
  const std::string evidence =
      rotation::why_not_overwrite_files(directory.read(names.certificate), directory.read(names.key), spec);
  if (evidence.empty()) return;
  throw Error(
      reason::not_owned,
      "the directory {}: {}, so {} is never replaced. Name another with --cert-dir, or move the files away{}",
      spec.directory.path, evidence, names.key, spec.we_issue() ? ", or replace them with --adopt" : "");
}

}  // namespace

Installation::Installation(const rotation::Spec& spec, ApiConnection& connection)
    : spec_(spec), connection_(connection) {
  const bool is_status = spec.mode == rotation::Mode::status;
  if (const auto& [path, names, key_mode] = spec.directory; !path.empty())
    directory_.emplace(path, std::vector{names.certificate, names.key, names.ca_bundle},
                       connection.deadline(), spec.dry_run || is_status);
  if (directory_ && !is_status) reject_foreign_files(*directory_, spec);
  if (spec.needs_cluster()) {
    targets_.emplace(client(), spec, is_status ? read_namespace_labels() : adapters::NamespaceLabels());
  }
  if (spec.secret) {
    revocations_.emplace(client(), spec);
    pods_.emplace(client(), connection.network(), spec, secret_of_run);
  }
  std::visit([this](const auto& issuer) { open(issuer); }, spec.issuer);
}

// Most selectors that exempt a namespace need its labels to be judged, and RBAC may not grant them.
adapters::NamespaceLabels Installation::read_namespace_labels() {
  adapters::NamespaceLabels labels;
  for (const std::string& ns : std::set{spec_.ns, spec_.secret ? spec_.secret->id.ns : ""}) {
    if (ns.empty()) continue;
    const kube::Response response = client().read(kube::get({kube::namespaces, {}, ns}));
    if (response.result == kube::Result::ok) labels[ns] = string_map_at(response.body, "/metadata/labels");
  }
  return labels;
}

std::unique_ptr<rotation::Store> Installation::open_own_store() {
  if (spec_.secret) return std::make_unique<adapters::SecretStore>(client(), spec_);
  if (!directory_)
    throw Error(reason::internal_error,
                "there is neither a Secret nor a directory to store a certificate in");
  return std::make_unique<adapters::DirectoryStore>(*directory_, spec_.directory.file_names);
}

std::unique_ptr<rotation::Store> Installation::open_outside_store(const std::string& ca_file) {
  if (!spec_.secret) throw Error(reason::internal_error, "this issuer needs a Secret");
  return std::make_unique<adapters::OutsideStore>(client(), *spec_.secret, read_ca_file(ca_file),
                                                  spec_.storage() == rotation::Storage::cert_manager);
}

void Installation::open(const rotation::SelfSignedIssuer& /*issuer*/) {
  store_ = open_own_store();
  issuer_ = std::make_unique<adapters::SelfSigner>();
}

void Installation::open(const rotation::CaIssuer& issuer) {
  store_ = open_own_store();
  // With --secret alone, only the record shows whether it is a server's. Each certificate is verified when
  // issued.
  const bool is_server = spec_.scope == rotation::Scope::flags &&
                         pki::allows(pki::usages_for(spec_.certificate.profile, ""), "server-auth");
  issuer_ = std::make_unique<adapters::CaSigner>(client(), manifests::secret_ref(issuer.secret),
                                                 is_server ? pki::Purpose::server : pki::Purpose::any);
}

void Installation::open(const rotation::ExternalIssuer& issuer) {
  store_ = open_outside_store(issuer.ca_file);
  issuer_ = std::make_unique<adapters::NoIssuer>();
}

void Installation::open(const rotation::CertManagerIssuer& issuer) {
  store_ = open_outside_store(issuer.ca_file);
  issuer_ = std::make_unique<adapters::CertManager>(client(), spec_);
}

void Installation::open(const rotation::UnknownIssuer& /*issuer*/) {
  store_ = open_own_store();
  issuer_ = std::make_unique<adapters::NoIssuer>();
}

adapters::Targets& Installation::targets() {
  if (!targets_) throw Error(reason::internal_error, "these flags name nothing in a cluster");
  return *targets_;
}

rotation::Ports Installation::ports() {
  static NoTargets none;
  return {.targets = targets_ ? static_cast<rotation::Targets&>(*targets_) : none,
          .store = *store_,
          .issuer = *issuer_,
          .now = [this] { return connection_.now(); },
          .revocations = revocations_ ? &*revocations_ : nullptr,
          .pods = pods_ ? &*pods_ : nullptr,
          .deliver =
              [this](const rotation::State& state) {
                write_files(state.stored);
                if (!spec_.touch_pods.empty())
                  pods_->touch(spec_.touch_pods, state.stored.current.fingerprint());
              }};
}

void Installation::write_files(const rotation::SecretState& stored) {
  const auto key_pair = stored.current.key_pair();
  if (!directory_ || !key_pair) return;
  const std::string chain = pki::to_pem(key_pair->chain.certificates());
  const std::string ca_bundle = pki::to_pem(stored.ca_bundle);
  const auto& [path, names, key_mode] = spec_.directory;
  std::vector<File> files{{names.certificate, chain, public_mode},
                          {names.key, key_pair->key.pem(), key_mode},
                          {names.ca_bundle, ca_bundle, public_mode}};
  for (const auto& [name, content] : stored.outputs)
    files.push_back({name, content, name == pki::truststore_name ? public_mode : key_mode});
  std::string contents;
  std::vector<std::string> all_but_last;
  for (const File& file : files) {
    contents += file.content;
    if (&file != &files.back()) all_but_last.push_back(file.name);
  }
  if (written_ == contents) return;
  const bool wrote = directory_->write(files);
  written_ = contents;
  log::info("{}: {} {} and {}", path, wrote ? "wrote" : "no change to", join(all_but_last),
            files.back().name);
}

std::vector<Finding> Installation::lint_other_webhooks(const rotation::State& state) {
  const adapters::NamespaceLabels labels = read_namespace_labels();
  std::vector<Finding> warnings;
  for (const rotation::Kind kind : {rotation::Kind::validating, rotation::Kind::mutating}) {
    const auto lint = [&](const json::value& object) {
      const rotation::TargetId id{kind, string_at(object, "/metadata/name")};
      if (std::ranges::count(state.targets, id, &rotation::Target::id) > 0) return;
      for (const Finding& warning : adapters::lint_other(kind, object, spec_, labels))
        warnings.push_back({warning.reason, describe(id) + ", " + warning.message});
    };
    try {
      client().list(manifests::object_of({kind, {}}), {{"limit", "5"}}, lint, kube::Detail::whole);
    } catch (const kube::Forbidden& error) {
      log::debug("other installations' webhooks are not checked: {}", error.what());
    }
  }
  return warnings;
}

std::optional<Finding> Installation::clock_warning() {
  const auto skew = spec_.needs_cluster() ? client().skew() : std::chrono::seconds::zero();
  if (abs(skew) <= std::chrono::minutes(1)) return std::nullopt;
  return Finding{
      reason::clock_skew,
      fmt::format(
          "this machine's clock is {} {} the API server's, whose time is used instead. Check NTP on both",
          format_duration(abs(skew)), skew.count() > 0 ? "ahead of" : "behind")};
}

}  // namespace webhook_init::commands
