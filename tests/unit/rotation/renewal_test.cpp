#include "rotation/renewal.hpp"

#include "unit/rotation/scene.hpp"

namespace webhook_init::rotation {
namespace {

TEST_CASE_FIXTURE(Scene, "an omitted --validity means the stored lifetime, except for run") {
  spec.certificate.validity = spec.certificate.renew_before = std::nullopt;
  CHECK(lifetime(state, spec) == default_validity);
  spec.mode = Mode::refresh;
  CHECK(lifetime(state, spec) == 90 * day);
  CHECK(renewal_time(*state.stored.current.chain, state, spec) == in_days(60));
  state.stored.provenance.format.clear();
  store(issued({"hook"}));
  CHECK(lifetime(state, spec) == default_validity);
}

TEST_CASE_FIXTURE(Scene, "an omitted --key-type means the stored type, unless another tool chose it") {
  store(issued_for("ns/tls", {"hook"}, "ecdsa-p384"));
  CHECK(key_type(state, spec) == "ecdsa-p384");
  state.stored.provenance.format.clear();
  CHECK(key_type(state, spec) == "ecdsa-p256");
}

TEST_CASE("run changes a key only away from the default type") {
  struct Row {
    const char* stored;
    const char* wanted;
    bool by_run;
    bool by_refresh;
  };
  for (const Row& row : {Row{"ecdsa-p256", "rsa-2048", true, true},
                         Row{"rsa-2048", "ecdsa-p256", false, true}, Row{"rsa-2048", "rsa-4096", false, true},
                         Row{"rsa-2048", "rsa-2048", false, false}, Row{"rsa-2048", "", false, false}}) {
    INFO(row.stored, " to ", row.wanted);
    CHECK(changes_key_type(row.stored, row.wanted, true) == row.by_run);
    CHECK(changes_key_type(row.stored, row.wanted, false) == row.by_refresh);
  }
}

TEST_CASE_FIXTURE(Scene, "run says so when only its default lifetime makes a certificate due") {
  spec.certificate.validity = spec.certificate.renew_before = std::nullopt;
  CHECK(next<Issue>().cause.message == has("without --validity"));
}

TEST_CASE_FIXTURE(Scene, "run does not change the key type back when it renews for another reason") {
  spec.directory.path = "certs";
  store(issued_for("ns/tls", {"hook"}, "ecdsa-p384"));
  spec.certificate.key_type = "ecdsa-p256";
  state.now = in_days(61);
  CHECK(next<Issue>().request.key_type == "ecdsa-p384");
  spec.mode = Mode::refresh;
  CHECK(next<Issue>().request.key_type == "ecdsa-p256");
}

TEST_CASE_FIXTURE(Scene, "a host that only a wildcard covers is recorded, and needs no new certificate") {
  spec.certificate.names = spec.certificate.essential_names = {"hook.ns.svc"};
  state.targets[0].client_configs[0].host = "hook.ns.svc";
  store(issued({"*.ns.svc"}));
  state.stored = next<Save>().stored;
  CHECK(pki::has_name(state.stored.record.names, "hook.ns.svc"));
  next<Done>();
}

TEST_CASE_FIXTURE(Scene, "--renew-before may not reach the stored lifetime") {
  spec.mode = Mode::refresh;
  spec.certificate.validity.reset();
  spec.certificate.renew_before = 90 * day;
  CHECK(refusal() == has("every run would renew"));
}

TEST_CASE_FIXTURE(Scene, "an immutable Secret is used until it is due, and then refused with the way out") {
  state.stored.immutable = true;
  next<Done>();
  state.now = in_days(61);
  CHECK(refusal() == has("immutable"));
}

TEST_CASE_FIXTURE(Scene, "a CA that the API server cannot parse is named as the cause") {
  state.stored.ca_bundle.clear();
  state.stored.unreadable_ca = "a negative serial number";
  CHECK(invalid_reason(state.stored.current, spec.certificate.names, state).value_or(Finding()).message ==
        "a negative serial number");
}

}  // namespace
}  // namespace webhook_init::rotation
