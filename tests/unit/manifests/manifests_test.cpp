#include "manifests/configurations.hpp"

#include "base/limits.hpp"
#include "base/log.hpp"
#include "base/yaml.hpp"
#include "manifests/documents.hpp"
#include "manifests/inputs.hpp"
#include "support/helpers.hpp"
#include "unit/manifests/expected.hpp"

namespace webhook_init::manifests {
namespace {

using namespace test;

const std::string type =
    "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n";
const std::string entry = R"(
- name: pods.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: webhook-service, namespace: system, path: /check}
)";
const std::string older_source =
    "package a\n// +kubebuilder:webhook:type=mutating,name=a.b.c,path=/old,groups=g,resources=r,verbs=*\n";
const Server behind_service{.service = "hook", .service_namespace = "ops"};
const Server at_url{.url = "https://laptop:9443"};

std::string manifest(const std::string& name = "one") {
  return type + "metadata: {name: " + name + "}\nwebhooks:" + entry;
}

std::string names_in(const std::vector<json::value>& objects) {
  std::vector<std::string> names;
  names.reserve(objects.size());
  for (const json::value& object : objects) names.push_back(string_at(object, "/metadata/name"));
  return join(names);
}

std::vector<json::value> read(const std::string& text) {
  YamlTotals totals;
  return read_configurations(text, "in", totals);
}

std::string manifest_refusal(const Paths& paths) {
  return error_of([&] { load(paths); });
}

}  // namespace

TEST_CASE("values stay strings, typed fields get their types, and what the server sets goes") {
  const auto found = read(type + R"(
metadata:
  name: 1.10
  labels: {a: no, b: 010, c: }
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
  ownerReferences: [{apiVersion: v1, kind: Namespace, name: ops, uid: 7, controller: true}]
  creationTimestamp: null
  resourceVersion: "5"
  uid: x
  generation: 2
  managedFields: [{manager: kubectl}]
webhooks:
- name: a.b.c
  timeoutSeconds: 5
  objectSelector:
  clientConfig: {service: {name: y, namespace: 0x1, port: 8443}}
  rules: [{apiGroups: [""], apiVersions: [1.10], resources: ["*"]}]
)");
  CHECK(found.at(0) == yaml(type + R"(
metadata:
  name: "1.10"
  labels: {a: "no", b: "010", c: ""}
  annotations: {}
  ownerReferences: [{apiVersion: v1, kind: Namespace, name: ops, uid: "7", controller: true}]
webhooks:
- name: a.b.c
  timeoutSeconds: 5
  clientConfig: {service: {name: "y", namespace: "0x1", port: 8443}}
  rules: [{apiGroups: [""], apiVersions: ["1.10"], resources: ["*"]}]
)"));
}

TEST_CASE("documents, JSON and lists give the same configuration") {
  const std::string object = json::serialize(yaml(manifest()));
  for (const std::string& text : {
           "\xEF\xBB\xBF---\r\n# nothing\r\n---\r\n" + manifest() + "---\n",
           object,
           "apiVersion: v1\nkind: List\nitems:\n- " + object,
           "apiVersion: admissionregistration.k8s.io/v1\nkind: "
           "ValidatingWebhookConfigurationList\nitems:\n- " +
               json::serialize(yaml(manifest().substr(type.size()))),
       }) {
    CAPTURE(text);
    CHECK(read(text) == std::vector<json::value>(1, yaml(manifest())));
  }
}

TEST_CASE("a wrong manifest is refused by file and object") {
  const std::vector<std::pair<std::string, const char*>> cases{
      {manifest() + "---\nkind: Service\nmetadata: {name: s}",
       "in, document 2 (Service/s): --apply takes only"},
      {"kind: List\nitems: [{kind: Pod}]", "in, document 1, item 1: --apply takes only"},
      {"kind: List\nitems: x", "in, document 1: a List needs a list named items"},
      {"just words", "in, document 1: it has no kind"},
      {"kind: MutatingWebhookConfiguration", "apiVersion must be admissionregistration.k8s.io/v1"},
      {"kind: MutatingWebhookConfiguration\napiVersion: admissionregistration.k8s.io/v1beta1",
       "removed v1beta1"},
      {type, "in, document 1: metadata.name is missing"},
      {manifest("''"), "metadata.name is missing"},
      {type + "metadata: {name: a}\nwebhooks: {}",
       "(ValidatingWebhookConfiguration/a): webhooks must be a list"},
      {manifest() + entry, "two webhooks are named pods.example.com"},
      {manifest() + "- sideEffects: None", "webhooks[1].name is missing"},
      {manifest() + "- name: b", "webhook b has no clientConfig"},
      {manifest() + "  failurPolicy: Fail", "unknown field webhooks[0].failurPolicy"},
      {manifest() + "  timeoutSeconds: 5s", "webhooks[0].timeoutSeconds must be a whole number"},
      {manifest() + "  rules: [{resources: pods}]", "webhooks[0].rules[0].resources must be a list"},
      {manifest() + "  rules: [{apiGroups: [~]}]", "webhooks[0].rules[0].apiGroups[0] must be a string"},
      {manifest() + "  reinvocationPolicy: Never", "only mutating webhooks take"},
  };
  for (const auto& row : cases) CHECK(error_of([&] { read(row.first); }) == has(row.second));
}

TEST_CASE("a webhook's unknown fields can be passed on, with YAML's own types") {
  const auto passed_on = [](const std::string& text) {
    YamlTotals totals;
    return read_configurations(text, "in", totals, UnknownFields::pass_on);
  };
  const std::string newer =
      manifest() +
      "  retry: {count: 3, eager: true, name: '7'}\n  rules: [{apiVersions: [1.10], depth: 2}]\n";
  json::value expected = yaml(newer);
  expected.at_pointer("/webhooks/0/rules/0/apiVersions/0") = "1.10";
  CHECK(passed_on("---\n---\n" + manifest("other") + "---\n" + newer).at(1) == expected);

  json::object item = expected.as_object();
  item.erase("kind");
  CHECK(passed_on("kind: ValidatingWebhookConfigurationList\nitems:\n- " +
                  json::serialize(yaml(manifest("other"))) + "\n- " + json::serialize(item))
            .at(1) == expected);

  CHECK(error_of([&] { passed_on(manifest() + "failurePolicy: Ignore"); }) ==
        has("unknown field failurePolicy"));
}

TEST_CASE("a directory gives its manifests in order, each once") {
  const TempDirectory directory;
  directory.write("b.yml", manifest("b"));
  const std::string first = directory.write("a.JSON", json::serialize(yaml(manifest("a"))));
  for (const char* name :
       {"kustomization.yaml", "kustomizeconfig.yaml", "README.md", ".a.yaml", "sub/c.yaml"}) {
    directory.write(name, "not: a manifest");
  }
  CHECK(names_in(load({.apply = {directory.path(), first}}).configurations) == "a, b");

  directory.write("service.yaml", "kind: Service");
  CHECK(manifest_refusal({.apply = {directory.path()}}) ==
        has("service.yaml, document 1: --apply takes only"));
  CHECK(manifest_refusal({.apply = {directory.path()}}) == has("--expose"));
}

TEST_CASE("a tree gives the Go files that the go command sees") {
  const TempDirectory directory;
  const std::string source = directory.write("api/v1/a.go", older_source);
  for (const char* name : {"vendor/b.go", "testdata/b.go", "_old/b.go", ".git/b.go", "_b.go", "b.txt"}) {
    directory.write(name, older_source);
  }
  for (const std::string path : {directory.path(), directory.path() / "..."}) {
    const std::vector<Input> inputs = source_inputs({path, source});
    REQUIRE(inputs.size() == 1);
    CHECK(inputs[0].path == source);
  }
}

TEST_CASE("inputs that are absent, empty, repeated or too many are refused") {
  const TempDirectory directory;
  CHECK(load({}).configurations.empty());
  CHECK(manifest_refusal({.apply = {directory.path() / "absent"}}) == has("absent: No such file"));
  CHECK(manifest_refusal({.apply = {""}}) == has("a path is empty"));
  CHECK(manifest_refusal({.apply = {directory.write("empty.yaml", "---\n")}}) ==
        has("no webhook configuration in"));
  CHECK(manifest_refusal({.markers = {directory.write("a.go", "package a")}}) == has("check --markers"));
  CHECK(manifest_refusal(
            {.apply = {directory.write("a.yaml", manifest()), directory.write("b.yaml", manifest())}}) ==
        has("b.yaml: ValidatingWebhookConfiguration/one is already in"));

  std::vector<std::string> many;
  while (many.size() <= limits::input_files) many.push_back('/' + std::to_string(many.size()));
  CHECK(manifest_refusal({.apply = many}) == has("limit of 20000 files"));
}

TEST_CASE("a Go file without markers may be of any size") {
  const TempDirectory directory;
  directory.write("a.go", older_source);
  const std::string generated = "package a\nvar data = `" + std::string(10 * limits::mebibyte, 'x') + "`\n";
  directory.write("generated.go", generated);
  CHECK(names_in(load({.markers = {directory.path() / "..."}}).configurations) ==
        "mutating-webhook-configuration");

  directory.write("generated.go", generated + older_source);
  CHECK(manifest_refusal({.markers = {directory.path()}}) ==
        has("generated.go is larger than the limit of 8 MiB"));
}

TEST_CASE("a value that the API server refuses is listed as an invalid value") {
  const TempDirectory directory;
  log::configure({.level = log::Level::silent});
  const Sources sources = load({.apply = {directory.write("a.yaml", manifest() + "  failurePolicy: fail")}});
  log::configure({});
  CHECK(join(sources.invalid_values) ==
        has("a.yaml (ValidatingWebhookConfiguration/one), webhook pods.example.com: "
            "failurePolicy is \"fail\""));
}

TEST_CASE("only the placeholder is pointed at the server") {
  const std::string others = R"(
- {name: b, clientConfig: {service: {name: webhook-service, namespace: theirs}}}
- {name: c, clientConfig: {url: "https://elsewhere"}})";
  const Sources sources{.configurations = read(manifest() + others)};
  const std::vector<std::pair<Server, const char*>> cases{
      {{}, "service: {name: webhook-service, namespace: system, path: /check}"},
      {behind_service, "service: {name: hook, namespace: ops, path: /check}"},
      {at_url, "url: https://laptop:9443/check"},
  };
  for (const auto& row : cases) {
    json::value expected = sources.configurations.at(0);
    expected.at("webhooks").at(0).at("clientConfig") = yaml(row.second);
    CHECK(configurations(sources, row.first, "").at(0) == expected);
  }
}

TEST_CASE("mutating ones come first, and older webhooks behind a Service spare the control plane") {
  const TempDirectory directory;
  const Sources sources = load(
      {.apply = {directory.write("a.yaml", manifest())}, .markers = {directory.write("a.go", older_source)}});
  const std::vector<json::value> result = configurations(sources, behind_service, "my-");
  REQUIRE(names_in(result) == "my-mutating-webhook-configuration, my-one");
  CHECK(result[0].at_pointer("/webhooks/0/namespaceSelector") ==
        yaml("matchExpressions: [{key: control-plane, operator: DoesNotExist}]"));
  CHECK(find_at(result[1], "/webhooks/0/namespaceSelector") == nullptr);
  CHECK(find_at(configurations(sources, at_url, "")[0], "/webhooks/0/namespaceSelector") == nullptr);
}

TEST_CASE("the Service and the NetworkPolicy") {
  CHECK(service(behind_service, {{"app", "1.10"}}, 9443) == yaml(R"(
apiVersion: v1
kind: Service
metadata: {name: hook, namespace: ops}
spec:
  selector: {app: "1.10"}
  ports: [{name: https, port: 443, protocol: TCP, targetPort: 9443}]
)"));
  CHECK(network_policy(behind_service, {{"app", "a"}}, {9443, 8080, 9443}) == yaml(R"(
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: hook, namespace: ops}
spec:
  podSelector: {matchLabels: {app: a}}
  policyTypes: [Ingress]
  ingress: [{ports: [{port: 9443, protocol: TCP}, {port: 8080, protocol: TCP}]}]
)"));
}

}  // namespace webhook_init::manifests
