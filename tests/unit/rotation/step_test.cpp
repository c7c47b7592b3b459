#include "rotation/step.hpp"

#include "base/limits.hpp"
#include "rotation/health.hpp"
#include "rotation/recording.hpp"
#include "unit/rotation/scene.hpp"

namespace webhook_init::rotation {
namespace {

TEST_CASE_FIXTURE(Scene, "a healthy store needs nothing") {
  next<Done>();
  CHECK(can_fall_back(state, spec));
  CHECK(assess(state, spec).problems.empty());
}

TEST_CASE_FIXTURE(Scene, "only a first install goes without staging") {
  state.stored = {};
  CHECK(!next<Issue>().at_once);
  bundle().clear();
  CHECK(next<Issue>().at_once);
}

TEST_CASE_FIXTURE(Scene, "each reason to issue is named") {
  const auto check = [&](const pki::Issued& material, Reason reason, const char* words) {
    store(material);
    const Finding cause = next<Issue>().cause;
    CHECK(cause.reason.code == reason.code);
    CHECK(cause.message == has(words));
  };
  check(issued({"hook"}, -1, 9), reason::certificate_expired, "expired");
  check(issued({"hook"}, 9, -1), reason::certificate_not_yet_valid, "not valid before");
  check(issued({"old"}), reason::name_missing, "lacks the name hook");
  check(issued({"hook"}, 30, 60), reason::renewal_due, "due");
  check({issued({"hook"}).key_pair, issued({"hook"}).root_ca}, reason::certificate_untrusted,
        "does not verify");
  spec.mode = Mode::refresh;
  check(issued({"hook"}, 91), reason::lifetime_too_long, "lives longer");
  spec.certificate.key_type = "rsa-2048";
  check(issued({"hook"}), reason::key_type_changed, "--key-type");
}

TEST_CASE_FIXTURE(Scene, "status and a repair give a bad bundle the same reason") {
  struct Case {
    pki::Bundle bundle;
    const char* defect;
    Reason reason;
  };
  for (const Case& each :
       {Case{{}, "", reason::bundle_empty}, Case{{issued({"hook"}).root_ca}, "", reason::bundle_untrusted},
        Case{bundle(), "text that is not a certificate", reason::bundle_invalid}}) {
    bundle() = each.bundle;
    state.targets[0].client_configs[0].defect = each.defect;
    CHECK(assess(state, spec).problems.at(0).reason.code == each.reason.code);
    CHECK(next<InjectCaBundle>().changes.at(0).reason.code == each.reason.code);
  }
}

TEST_CASE_FIXTURE(Scene, "a certificate is not due if its replacement would end no later") {
  store(issued({"hook"}, 10, 80));
  state.issuer.end = in_days(10);
  state.stored.record.validity = spec.certificate.validity;
  next<Done>();
  CHECK(assess(state, spec).problems.at(0).message == has("replace the CA"));
}

TEST_CASE_FIXTURE(Scene, "a reissue keeps names, and shrinking spares those that a target calls") {
  store(issued_for("ns/tls", {"hook", "unused", "called"}));
  state.targets[0].client_configs.push_back({.host = "called", .bundle = bundle()});
  spec.force = true;
  CHECK(next<Issue>().request.names == pki::Names{"hook", "unused", "called"});
  spec.revoke = true;
  record_request();
  CHECK(next<Issue>().request.names == pki::Names{"hook", "called"});
}

TEST_CASE_FIXTURE(Scene, "--force refuses a key staged before its first read, and adopts a later one") {
  spec.force = true;
  const pki::Issued staged = issued({"hook"});
  stage(staged);
  next<InjectCaBundle>();
  progress.first_fingerprints.push_back(staged.key_pair.chain.leaf().fingerprint());
  CHECK(next<Issue>().cause.message == has("--force"));
}

TEST_CASE_FIXTURE(Scene, "a staged certificate is published, settled and then promoted") {
  const pki::Issued staged = issued({"hook"});
  stage(staged);
  apply(next<InjectCaBundle>().changes.at(0), "2", state.targets[0]);
  progress.settled = next<WaitForPropagation>().subjects;
  CHECK(next<Save>().stored.current.fingerprint() == staged.key_pair.chain.leaf().fingerprint());
  state.targets[0].client_configs.push_back({.name = "late", .host = "hook", .bundle = bundle()});
  next<WaitForPropagation>();

  // Only a target that is newer than the staged certificate can miss its wait, and not before the third.
  state.stored.changed_at = in_days(-1);
  progress.waits = 2;
  next<WaitForPropagation>();
  state.targets[0].created_at = today;
  next<Save>();
}

TEST_CASE_FIXTURE(Scene, "publishing keeps a foreign CA and drops an expired one") {
  const pki::Certificate foreign = issued({"x"}).root_ca;
  bundle() = {issued({"x"}, -1, 9).root_ca, foreign};
  const auto step = next<InjectCaBundle>();
  CHECK(step.changes.at(0).client_configs.at(0).bundle == pki::Bundle{foreign, state.stored.ca_bundle[0]});
  CHECK(step.gives_fresh_trust);
  CHECK(!can_fall_back(state, spec));
}

TEST_CASE_FIXTURE(Scene, "recorded targets are read only for a change, and stay when they are gone") {
  const TargetId other{Kind::crd, "c"};
  state.stored.record.targets.insert(other);
  next<Done>();
  spec.mode = Mode::refresh;
  CHECK(next<ReadMore>().ids == TargetIds{other});
  state.targets.push_back({other, Origin::known, Presence::absent});
  next<Deliver>();
}

TEST_CASE_FIXTURE(Scene, "an emptied bundle is repaired before the issuer or another target is heard") {
  bundle().clear();
  progress.prepared = false;
  state.issuer.error = Error(reason::issuer_invalid, "the CA has lost its key");
  state.targets.push_back({.id = {Kind::crd, "c"}, .error = Error(reason::permission_denied, "unreadable")});
  apply(next<InjectCaBundle>().changes.at(0), "2", state.targets[0]);
  CHECK(refusal() == "unreadable");
  state.targets.pop_back();
  CHECK(refusal() == "the CA has lost its key");
}

TEST_CASE_FIXTURE(Scene, "a configuration emptied of its webhooks fails refresh, and not run") {
  state.targets[0].client_configs.clear();
  next<Done>();
  spec.mode = Mode::refresh;
  CHECK(refusal() == has("points at nothing"));
}

TEST_CASE_FIXTURE(Scene, "the stored CAs are bounded, unless the run revokes") {
  spec.force = true;
  while (state.stored.ca_bundle.size() < limits::stored_cas)
    state.stored.ca_bundle.push_back(issued({"hook"}).root_ca);
  const auto save = [&] { with_issued(state, spec, next<Issue>(), issued({"hook"})); };
  CHECK(error_of(save) == has("--force --revoke"));
  spec.revoke = true;
  record_request();
  CHECK(error_of(save) == "no error");
}

TEST_CASE_FIXTURE(Scene, "an outside certificate is awaited when absent, and refused when flawed") {
  spec.issuer = ExternalIssuer{};
  store(issued({"other"}));
  CHECK(error_of([&] { next_step(state, spec, progress); }) == has("lacks the name hook"));
  state.stored = {};
  next<Requeue>();
}

}  // namespace
}  // namespace webhook_init::rotation
