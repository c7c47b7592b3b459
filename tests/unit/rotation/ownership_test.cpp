#include "rotation/ownership.hpp"

#include "unit/rotation/scene.hpp"

namespace webhook_init::rotation {
namespace {

TEST_CASE_FIXTURE(Scene, "the first rule that matches says whose Secret it is") {
  using enum Ownership;
  struct Row {
    const char* what;
    Provenance provenance;
    pki::Names names;
    bool trusted;
    Ownership expected;
    Ownership with_adopt = ours;
  };
  const Provenance unmarked{.holds_key = true};
  for (const Row& row : std::vector<Row>{
           {"a later format", {.format = "2"}, {"hook"}, true, newer_format, newer_format},
           {"another issuer's", {.format = "1", .other_issuer = "cert-manager"}, {"hook"}, true, off_limits},
           {"a replica",
            {.format = "1", .other_issuer = "Reflector", .is_replica = true},
            {"hook"},
            true,
            controlled},
           {"no key", {.controller = "Thing x"}, {"shop"}, false, ours},
           {"our format", {.format = "1", .controller = "Thing x", .holds_key = true}, {"shop"}, false, ours},
           {"an owner's", {.controller = "Thing x", .holds_key = true}, {"hook"}, true, controlled},
           {"for our name", unmarked, {"shop", "hook"}, false, ours},
           {"trusted by our target", unmarked, {"old"}, true, ours},
           {"an Ingress's", unmarked, {"shop.example.com"}, false, foreign},
       }) {
    INFO(std::string(row.what));
    store(issued(row.names));
    if (!row.trusted) bundle().clear();
    state.stored.provenance = row.provenance;
    spec.adopt = false;
    CHECK(secret_ownership(state, spec).ownership == row.expected);
    spec.adopt = true;
    CHECK(secret_ownership(state, spec).ownership == row.with_adopt);
  }
}

TEST_CASE_FIXTURE(Scene, "a wildcard that covers our name does not make a Secret ours") {
  spec.certificate.names = spec.certificate.essential_names = {"hook.example.com"};
  state.targets.clear();
  store_only(issued({"*.example.com"}));
  state.stored.provenance = {.holds_key = true};
  CHECK(refusal() == has("--adopt"));
}

TEST_CASE_FIXTURE(Scene, "an unknown format is refused before anything else") {
  state.stored.provenance.format = "2";
  bundle().clear();
  CHECK(refusal() == has("it has format 2"));
  CHECK(!can_fall_back(state, spec));
}

}  // namespace
}  // namespace webhook_init::rotation
