#include "rotation/audit.hpp"

#include "unit/rotation/scene.hpp"

namespace webhook_init::rotation {
namespace {

TEST_CASE("the audit judges a caBundle by what it calls and when its last CA ends") {
  struct Case {
    const char* state;
    Severity severity;
    AuditedBundle row;
    ClientConfig config;
  };
  const AuditedBundle service{.service = "ns/hook"};
  const AuditedBundle url{.url = "https://hook.example.com"};
  const pki::Certificate valid = issued({"hook"}).root_ca;
  const pki::Certificate expired = issued({"hook"}, -1, 9).root_ca;
  for (const Case& each : {
           Case{"ok", Severity::none, service, {.bundle = {expired, valid}}},
           Case{"expired", Severity::problem, service, {.bundle = {expired}}},
           Case{"expiring", Severity::warning, service, {.bundle = {issued({"hook"}, 5, 90).root_ca}}},
           Case{"empty", Severity::problem, service, {}},
           Case{"unreadable", Severity::problem, service, {.defect = "rubbish"}},
           Case{"system-roots", Severity::none, url, {}},
           Case{"unverified", Severity::none, service, {.defect = std::string(skips_verification)}},
           Case{"local", Severity::none, {}, {}},
       }) {
    const AuditedBundle found = audit(each.row, each.config, today);
    CHECK(found.state == each.state);
    CHECK_MESSAGE(found.severity() == each.severity, each.state);
  }
}

}  // namespace
}  // namespace webhook_init::rotation
