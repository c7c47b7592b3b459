#include "rotation/recording.hpp"
#include "rotation/requests.hpp"
#include "rotation/stored_spec.hpp"
#include "unit/rotation/scene.hpp"

namespace webhook_init::rotation {
namespace {

TEST_CASE_FIXTURE(Scene,
                  "a certificate's names enter the record unless it was issued for another installation") {
  struct Row {
    const char* what;
    Provenance provenance;
    pki::Names names;
    bool recorded;
  };
  spec.certificate.names = spec.certificate.essential_names = {"hook.ns.svc"};
  state.targets.clear();
  for (const Row& row : std::vector<Row>{
           {"the second release's", {.format = "1", .issued_for = "ns/tls"}, {"two.prod.svc"}, true},
           {"its copy", {.format = "1", .issued_for = "prod/tls"}, {"hook.prod.svc"}, false},
           {"its copy for the same Service",
            {.format = "1", .issued_for = "ns/old"},
            {"hook.ns.svc", "a"},
            true},
           {"the first release's", {.format = "1"}, {"two.ns.svc"}, true},
           {"its copy in another namespace", {.format = "1"}, {"hook.prod.svc"}, false},
           {"another tool's", {.holds_key = true}, {"hook.ns.svc", "a"}, true},
           {"someone else's", {.holds_key = true}, {"shop.example.com"}, false},
       }) {
    INFO(std::string(row.what));
    state.stored = {.current = pki::ParsedKeyPair::holding(issued(row.names).key_pair),
                    .provenance = row.provenance};
    CHECK(record_of(state, spec).names == (row.recorded ? row.names : pki::Names()));
  }
}

TEST_CASE_FIXTURE(Scene, "nothing is guessed of a certificate that the record lists") {
  store(issued_for("ns/tls", {"hook", "forgotten"}));
  CHECK(state.stored.record.names == pki::Names{"hook", "forgotten"});
  CHECK(state.stored.record.issuer == "self-signed");
  state.stored.record.names = {"hook"};
  state.stored.record.validity = 5 * day;
  const Record record = record_of(state, spec);
  CHECK(record.names == pki::Names{"hook"});
  CHECK(record.validity == 5 * day);
}

TEST_CASE_FIXTURE(Scene, "a copy's record counts for nothing") {
  store(issued_for("prod/tls", {"hook.prod.svc"}));
  state.stored.record.secret = state.stored.provenance.issued_for = "prod/tls";
  const Record record = record_of(state, spec);
  CHECK(record.names.empty());
  CHECK(record.targets.empty());
}

TEST_CASE_FIXTURE(Scene, "the record alone reaches only what is near, or has trusted this Secret") {
  struct Row {
    const char* host;
    const char* ca_of;
    Origin origin;
    bool writable;
  };
  for (const Row& row :
       {Row{"two.ns.svc", "", Origin::known, true}, Row{"two.ns.svc.cluster.local", "", Origin::known, true},
        Row{"two.prod.svc", "", Origin::named, false}, Row{"two.prod.svc", "ns/tls", Origin::known, false},
        Row{"example.com", "ns/tls", Origin::known, true},
        Row{"example.com", "ns/other", Origin::known, false}, Row{"example.com", "", Origin::named, true}}) {
    spec.scope = Scope::secret;
    INFO(std::string(row.host), " with a CA of ", std::string(row.ca_of));
    state.stored.record.names = {row.host};
    state.targets[0].origin = row.origin;
    state.targets[0].client_configs = {{.host = row.host, .bundle = {issued_for(row.ca_of, {"a"}).root_ca}}};
    CHECK(our_client_configs(state, spec).at(0).writable == row.writable);
  }
}

TEST_CASE_FIXTURE(Scene, "a recorded Service stays ours whatever else its caBundle trusts") {
  store(issued_for("ns/tls", {"hook", "two.ns.svc"}));
  state.targets[0].client_configs.push_back(
      {.host = "two.ns.svc", .bundle = {issued_for("ns/two-tls", {"a"}).root_ca}});
  CHECK(next<InjectCaBundle>().changes.at(0).client_configs.at(0).bundle.size() == 2);
  spec.forget.services = {"two"};
  CHECK(next<Save>().stored.record.names == pki::Names{"hook"});
}

TEST_CASE_FIXTURE(Scene,
                  "a search finds what depends on us for a renewal, and all callers for a revocation") {
  const auto calling = [](const char* name, const char* host, pki::Bundle bundle) {
    return Target{.id = {Kind::crd, name},
                  .origin = Origin::known,
                  .client_configs = {{.host = host, .bundle = std::move(bundle)}}};
  };
  const std::vector<Target> listed{calling("depends", "hook", bundle()),
                                   calling("other", "hook", {issued({"hook"}).root_ca}),
                                   calling("forgotten", "two.ns.svc", {issued_for("ns/tls", {"a"}).root_ca}),
                                   calling("foreign", "two.ns.svc", {})};
  CHECK(discovered(listed, state, spec, SearchScope::revoked).empty());
  CHECK(discovered(listed, state, spec, SearchScope::dependents) == TargetIds{listed[0].id, listed[2].id});
  CHECK(discovered(listed, state, spec, SearchScope::callers) ==
        TargetIds{listed[0].id, listed[1].id, listed[2].id});
}

TEST_CASE_FIXTURE(Scene, "a revocation calls for a search unless all of its targets were read") {
  using Names = std::vector<std::string>;
  const std::string read = stored_name(state.targets[0].id);
  struct Case {
    RevokedCa entry;
    bool may_miss;
  };
  for (const Case& each : {
           Case{{.secret = "ns/tls", .targets = Names{read}}, false},
           Case{{.secret = "ns/tls", .targets = Names{read, "crd/unread"}}, true},
           Case{{.secret = "ns/tls", .targets = Names()}, false},
           Case{{.secret = "ns/tls"}, true},
           Case{{.secret = "ns/other"}, false},
       }) {
    state.revocations.entries = {each.entry};
    CHECK(may_miss_revoked_ca(state, spec) == each.may_miss);
  }
}

TEST_CASE_FIXTURE(Scene, "--secret alone gives the recorded issuer and workloads") {
  spec = {.mode = Mode::refresh, .scope = Scope::secret, .ns = "ns", .secret = spec.secret};
  state.stored.resource_version = "1";
  Record& record = state.stored.record;
  record.issuer = "ca";
  record.ca_secret = "company";
  record.workloads = {{"Deployment", "hook"}};
  const Spec completed = completed_from_secret(spec, state.stored);
  CHECK(std::get<CaIssuer>(completed.issuer).secret.text() == "ns/company");
  CHECK(completed.restart == std::vector<Workload>{{"Deployment", "hook"}});
  record.secret = state.stored.provenance.issued_for = "other/tls";
  CHECK(error_of([&] { completed_from_secret(spec, state.stored); }) == has("another Secret"));
}

TEST_CASE_FIXTURE(Scene, "a request id turns --force off once it is stored, and old ids make room") {
  spec.force = true;
  spec.request_id = "first";
  CHECK(with_stored_requests(spec, state.stored).force);
  state.stored.record.request_ids = request_ids(state.stored, spec);
  CHECK(!with_stored_requests(spec, state.stored).force);
  for (int index = 0; index < 40; ++index) {
    spec.request_id = std::to_string(index);
    state.stored.record.request_ids = request_ids(state.stored, spec);
  }
  CHECK(state.stored.record.request_ids.size() == 16);
  CHECK(!with_stored_requests(spec, state.stored).force);
}

}  // namespace
}  // namespace webhook_init::rotation
