#include "rotation/revocation.hpp"

#include "rotation/pod_evidence.hpp"
#include "rotation/requests.hpp"
#include "unit/rotation/scene.hpp"

namespace webhook_init::rotation {
namespace {

using namespace std::chrono_literals;

const Workload deployment{"Deployment", "hook"};

/// The certificate was renewed a day ago, and the older CA is still stored and trusted.
struct Renewed : Scene {
  const pki::Issued old = issued_for("ns/tls", {"hook.ns.svc"});

  Renewed() {
    spec.mode = Mode::refresh;
    spec.settle = 2s;
    spec.certificate.names = spec.certificate.essential_names = {"hook.ns.svc"};
    state.targets[0].client_configs[0].host = "hook.ns.svc";
    store(issued_for("ns/tls", {"hook.ns.svc"}));
    bundle() = state.stored.ca_bundle = pki::merged({old.root_ca}, state.stored.ca_bundle);
    state.certificate_stored_at = in_days(-1);
    state.pods = {.detail = PodDetail::services, .selecting_services = {"hook"}, .probed = true};
    progress.delivered = state.stored.current.fingerprint();
  }

  PodState& add_pod(const std::string& secret, Time created_at) {
    return state.pods->pods.emplace_back(PodState{
        .name = "Pod ns/a", .secrets = {secret}, .created_at = created_at, .services = {{"hook", {}}}});
  }

  void add_deployment() {
    spec.restart = {deployment};
    state.stored.record.workloads = {deployment};
    state.pods->workloads = {
        {.id = deployment,
         .pod_template = {.secrets = {"ns/tls"}, .stamp = {state.stored.current.fingerprint()}},
         .has_only_new_pods = true}};
  }

  void list(const pki::Certificate& ca, const pki::Names& hosts = {}) {
    state.revocations.entries.push_back({ca.key_id(), hosts});
  }
};

TEST_CASE_FIXTURE(Renewed, "a pod depends on an older CA unless something proves otherwise") {
  struct Row {
    const char* what;
    const char* secret;
    Time created_at;
    std::optional<pki::Chain> presented;
    bool depends;
  };
  bundle().push_back(issued_for("ns/two-tls", {"a"}).root_ca);
  const Time stored_at = state.certificate_stored_at;
  for (const Row& row : std::vector<Row>{
           {"older than the certificate", "ns/tls", stored_at - 1s, {}, true},
           {"created within --settle", "ns/tls", stored_at + 2s, {}, true},
           {"created after it", "ns/tls", stored_at + 3s, {}, false},
           {"presents the current certificate", "ns/tls", stored_at, state.stored.current.chain, false},
           {"presents the older one", "ns/tls", today, old.key_pair.chain, true},
           {"behind the Service, with no known source", "ns/config", today, {}, true},
           {"that presents another's certificate", "ns/config", today, issued({"a"}).key_pair.chain, false},
           {"with a Secret of its own", "ns/two-tls", stored_at, {}, false},
       }) {
    INFO(std::string(row.what));
    state.pods->pods.clear();
    add_pod(row.secret, row.created_at).presented = row.presented;
    CHECK(dependent_pods({old.root_ca}, state, spec).size() == (row.depends ? 1 : 0));
  }
}

TEST_CASE_FIXTURE(Renewed,
                  "a CA is listed, dropped from the Secret and removed from the bundles, in that order") {
  spec.revoke = true;
  record_request();
  state.revocations.entries = next<ListRevoked>().entries;
  spec.revoke = false;
  state.stored = next<Save>().stored;
  CHECK(!pki::contains(state.stored.ca_bundle, old.root_ca));
  state.pods.reset();
  apply(next<InjectCaBundle>().changes.at(0), "2", state.targets[0]);
  CHECK(bundle() == state.stored.ca_bundle);
  state.stored = next<Save>().stored;
  CHECK(state.stored.record.revocation_request.empty());
  next<Done>();
}

TEST_CASE_FIXTURE(Renewed, "with no way to get proof, --revoke is refused before its first write") {
  spec.revoke = true;
  progress.checked = false;
  add_pod("ns/tls", in_days(-2));
  CHECK(refusal() == has("Pod ns/a may need a CA"));
  spec.cut_off_pods = true;
  next<EndChecks>();
}

TEST_CASE_FIXTURE(Renewed, "a restart for proof waits out --settle, happens once, and outlasts the old pod") {
  list(old.root_ca);
  add_deployment();
  PodState& pod = add_pod("ns/tls", in_days(-2));
  pod.workload = deployment;
  pod.stamp = state.pods->workloads[0].pod_template.stamp;
  state.certificate_stored_at = today;
  CHECK(next<Sleep>().length == 3s);
  state.now += 3s;
  state.pods->workloads[0].pod_template.stamp = next<Restart>().stamp;
  next<AwaitPods>();
  pod.terminating = true;
  next<AwaitPods>();
  state.pods->pods.clear();
  CHECK(next<Save>().stored.ca_bundle.size() == 1);
}

TEST_CASE_FIXTURE(Renewed,
                  "a CA that we never recorded goes only with --restart, where every pod has proof") {
  spec.revoke = true;
  bundle() = state.stored.ca_bundle = pki::without(state.stored.ca_bundle, {old.root_ca});
  bundle().push_back(issued_for("ns/other", {"hook.ns.svc"}).root_ca);
  add_pod("ns/tls", today);
  next<Done>();
  add_deployment();
  CHECK(next<ListRevoked>().entries.at(0).hosts == pki::Names{"hook.ns.svc"});
  add_pod("ns/other", today);
  next<Done>();
}

TEST_CASE_FIXTURE(Renewed, "a revoked CA is not put back, and a certificate that needs it is replaced") {
  list(old.root_ca, {"another.ns.svc"});
  bundle().clear();
  CHECK(next<InjectCaBundle>().changes.at(0).client_configs.at(0).bundle.size() == 2);
  list(old.root_ca);
  CHECK(next<InjectCaBundle>().changes.at(0).client_configs.at(0).bundle.size() == 1);
  store_only(old);
  CHECK(next<Issue>().cause.reason == reason::certificate_revoked);
}

TEST_CASE_FIXTURE(Renewed, "a deleted Secret's CA goes unlisted, and only if that needs nobody's help") {
  state.stored.record.lost_cas = {short_fingerprint(old.root_ca)};
  next<Done>();
  add_deployment();
  add_pod("ns/tls", in_days(-2));
  next<Done>();
  state.pods->pods.clear();
  state.stored = next<Save>().stored;
  apply(next<InjectCaBundle>().changes.at(0), "2", state.targets[0]);
  CHECK(next<Save>().stored.record.lost_cas.empty());
}

TEST_CASE_FIXTURE(Renewed, "only --restart takes up a stored request, and goes no further than it") {
  spec.force = spec.revoke = true;
  record_request();
  spec.force = spec.revoke = false;
  CHECK(!with_stored_requests(spec, state.stored).revoke);
  add_deployment();
  spec = with_stored_requests(spec, state.stored);
  CHECK(next<Issue>().cause.reason == reason::revocation_unfinished);
  CHECK(is_to_be_revoked(old.root_ca, state, spec));
  CHECK(!is_to_be_revoked(issued_for("ns/tls", {"a"}).root_ca, state, spec));
}

TEST_CASE_FIXTURE(Scene, "an earlier release's revocation spares the CAs that were made after it began") {
  const pki::Bundle cas{issued({"hook"}).root_ca, issued({"hook"}).root_ca,
                        issued_for("ns/tls", {"hook"}).root_ca};
  state.stored.record.revoking = {{short_fingerprint(cas[0])}};
  CHECK(left_by_earlier_revocation(cas, state.stored) == pki::Bundle{cas[0]});
  state.stored.record.revoking->clear();
  CHECK(left_by_earlier_revocation(cas, state.stored) == pki::Bundle{cas[0], cas[1]});
}

TEST_CASE_FIXTURE(Scene, "a pod has the current certificate only where the cluster shows it") {
  state.certificate_stored_at = today;
  const auto has_it = [&](const PodState& pod) { return has_current_certificate(pod, state, spec); };
  CHECK(has_it({.stamp = {state.stored.current.fingerprint()}}));
  CHECK(has_it({.secrets = {"ns/tls"}, .created_at = in_days(1)}));
  CHECK(!has_it({.secrets = {"ns/other"}, .created_at = in_days(1)}));

  const PodState first_pod{.secrets = {"ns/tls"}, .created_at = in_days(-1), .started_at = today};
  CHECK(!has_it(first_pod));
  state.stored.record.first_certificate = short_fingerprint(state.stored.current.chain->leaf());
  CHECK(has_it(first_pod));
}

TEST_CASE("the list reads back what it wrote, and takes any other value for a revocation everywhere") {
  const pki::Certificate ca = issued({"a"}).root_ca;
  const std::vector<std::string> targets{"crd/b"};
  json::object data = revocation_data({{ca.key_id(), {"a"}, ca.subject(), "ns/tls", today, targets}});
  const auto read = [&] { return revocations_in(json::object{{"data", data}}); };
  CHECK(read().entries.at(0).revoked_at == today);
  CHECK(read().entries.at(0).targets == targets);
  CHECK(read().lists(ca, "a"));
  CHECK(!read().lists(ca, "b"));
  data[ca.key_id()] = "leaked on Monday";
  CHECK(read().lists(ca, "b"));
}

}  // namespace
}  // namespace webhook_init::rotation
