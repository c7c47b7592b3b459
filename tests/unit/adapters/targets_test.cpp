#include "adapters/targets/bundle_field.hpp"
#include "adapters/targets/last_applied.hpp"
#include "adapters/targets/lint.hpp"
#include "support/from_yaml.hpp"
#include "support/helpers.hpp"

namespace webhook_init::adapters {
namespace {

using namespace test;

TEST_CASE("a selector term of ours leaves with the file, and one from the cloud stays") {
  const auto file = [](const std::string& terms) {
    return from_yaml("webhooks: [{name: a, namespaceSelector: {matchExpressions: [" + terms + "]}}]");
  };
  json::value live = merged_configuration(json::object(), file("{key: ours, operator: Exists}"), {});
  const std::string terms = "/webhooks/0/namespaceSelector/matchExpressions";
  live.at_pointer(terms).as_array().push_back(from_yaml("{key: cloud, operator: Exists}"));
  CHECK(!differs(live, merged_configuration(live, file("{key: ours, operator: Exists}"), {})));
  const json::value merged = merged_configuration(live, file(""), {});
  CHECK(differs(live, merged));
  CHECK(merged.at_pointer(terms) == from_yaml("[{key: cloud, operator: Exists}]"));
}

TEST_CASE("a webhook is said to block its own pods only when that is sure") {
  const auto warns = [](const std::string& more, const std::optional<StringMap>& labels = {}) {
    const json::value object = from_yaml(
        "webhooks: [{clientConfig: {service: {}}, rules: [{apiGroups: ['*'], apiVersions: "
        "[v1], operations: [CREATE], resources: [pods]}], " +
        more + "}]");
    return !lint(rotation::Kind::validating, object, 0, {.ns = "ns"},
                 labels ? NamespaceLabels{{"ns", *labels}} : NamespaceLabels())
                .empty();
  };
  const std::string opt_out = "namespaceSelector: {matchExpressions: [{key: skip, operator: DoesNotExist}]}";
  CHECK(warns("failurePolicy: Fail"));
  CHECK(!warns("failurePolicy: Ignore"));
  CHECK(
      !warns("namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, "
             "values: [ns]}]}"));
  CHECK(!warns(opt_out));
  CHECK(warns(opt_out, StringMap{}));
  CHECK(!warns(opt_out, StringMap{{"skip", ""}}));
}

TEST_CASE("each kind of target has its caBundle at one path in managedFields") {
  const json::value object = from_yaml("webhooks: [{name: a}, {name: b}]");
  const auto path = [&](rotation::Kind kind) { return join(bundle_field(kind, object, 1), " "); };
  CHECK(path(rotation::Kind::mutating) == R"(f:webhooks k:{"name":"b"} f:clientConfig f:caBundle)");
  CHECK(path(rotation::Kind::crd) == "f:spec f:conversion f:webhook f:clientConfig f:caBundle");
  CHECK(path(rotation::Kind::apiservice) == "f:spec f:caBundle");
}

TEST_CASE("applying a file keeps the caBundles that running pods depend on") {
  const auto webhook = [](const std::string& name, const std::string& service, const std::string& bundle) {
    return "{name: " + name + ", clientConfig: {service: {namespace: ns, name: " + service + "}" +
           (bundle.empty() ? "" : ", caBundle: " + bundle) + "}},";
  };
  const json::value live =
      from_yaml("webhooks: [" + webhook("a", "hook", "ours") + webhook("b", "other", "theirs") + "]");
  const rotation::Spec spec{.certificate = {.names = {"hook.ns.svc"}, .essential_names = {"hook.ns.svc"}}};
  const auto bundle = [&](const std::string& wanted) {
    return string_at(merged_configuration(live, from_yaml("webhooks: [" + wanted + "]"), spec),
                     "/webhooks/0/clientConfig/caBundle");
  };
  CHECK(bundle(webhook("a", "hook", "")) == "ours");
  CHECK(bundle(webhook("a", "hook", "file")) == "ours");
  CHECK(bundle(webhook("new", "hook", "")) == "ours");
  CHECK(bundle(webhook("b", "hook", "")) == "ours");
  CHECK(bundle(webhook("b", "other", "")) == "theirs");
  CHECK(bundle(webhook("b", "other", "file")) == "file");
  CHECK(bundle(webhook("new", "third", "")).empty());
}

}  // namespace
}  // namespace webhook_init::adapters
