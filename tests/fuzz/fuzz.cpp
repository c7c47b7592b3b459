// One libFuzzer program for all our parsers; FUZZ_TARGET picks one. An Error is a fine answer to any input.

#include <cstdint>
#include <cstdlib>
#include <map>

#include "base/duration.hpp"
#include "base/log.hpp"
#include "base/yaml.hpp"
#include "commands/flags/values.hpp"
#include "commands/job_flags.hpp"
#include "convert/conversion.hpp"
#include "convert/job_values.hpp"
#include "kube/auth/kubeconfig.hpp"
#include "manifests/documents.hpp"
#include "manifests/markers/markers.hpp"
#include "pki/key_pair.hpp"

namespace webhook_init {
namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

template <typename Action>
void refusable(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    expect(*error.what() != '\0');
  }
}

void markers(const std::string& text) {
  const manifests::MarkerResult result = manifests::read_markers({{"a.go", text, true}});
  to_yaml(manifests::configurations(result.sources, {.service = "s", .service_namespace = "n"}, ""));
}

void documents(const std::string& text) {
  YamlTotals totals;
  const manifests::Sources sources{.configurations = manifests::read_configurations(text, "a.yaml", totals)};
  to_yaml(manifests::configurations(sources, {.url = "https://a:1"}, ""));
}

std::string converted(const std::string& text, const json::value& values = convert::default_values()) {
  std::vector<convert::Document> documents;
  convert::split_documents(text, "a.yaml", documents);
  const convert::Options options{.jobs = {"image", values, commands::parse_refresh_flags}};
  std::string out;
  convert::Conversion({documents, "demo"}, options).write([&](std::string_view piece) { out += piece; });
  return out;
}

void conversions(const std::string& text) {
  const std::string once = converted(text);
  // Issuers alone leave nothing.
  refusable([&] { expect(converted(once) == once); });
}

void values(const std::string& text) {
  json::value merged = convert::default_values();
  for (const json::value& given : parse_yaml(text, "values.yaml", Scalars::typed))
    convert::merge_values(merged, given);
  const std::string project = R"(
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: i}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: c}
spec: {secretName: s, dnsNames: [h.demo.svc], issuerRef: {name: i}}
)";
  expect(converted(project, merged).find("kind: Job") != std::string::npos);
}

void durations(const std::string& text) {
  const auto length = parse_duration(text);
  if (!length) return;
  const auto rounded = parse_duration(format_duration(*length));
  expect(*length >= Duration::zero() && rounded && *rounded <= *length);
}

void names(const std::string& text) {
  if (const auto name = pki::canonical_name(text)) expect(pki::canonical_name(*name) == name);
  refusable([&] { commands::selector("-", {text}); });
  refusable([&] { commands::parse_labels("-", {text}); });
  refusable([&] { commands::parse_annotations("-", {text}); });
  refusable([&] { commands::kind_and_name("-", text); });
  refusable([&] { commands::https_url("-", text); });
  refusable([&] { commands::host_and_port("-", text); });
  expect(commands::file_name("-", text).find('/') == std::string::npos);
}

void kubeconfig(const std::string& text) {
  kube::auth::Kubeconfig config;
  config.add(text, "/directory/config");
  config.context_namespace("");
  config.rest_config("");
}

void bundles(const std::string& text) {
  const pki::Bundle read = pki::parse_bundle(text).certificates;
  const pki::ParsedBundle again = pki::parse_bundle(pki::to_pem(read));
  expect(again.certificates == read && !again.damaged);
  if (const auto chain = pki::ParsedKeyPair::parse(text, text).chain) {
    chain->trusted_until(read, chain->leaf().validity().start);
    chain->leaf().subject();
    chain->leaf().key_type();
  }
}

}  // namespace
}  // namespace webhook_init

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace webhook_init;
  static const auto target = [] {
    log::configure({.level = log::Level::silent});
    const std::map<std::string, void (*)(const std::string&)> targets{
        {"markers", markers},         {"documents", documents},
        {"durations", durations},     {"names", names},
        {"kubeconfig", kubeconfig},   {"bundles", bundles},
        {"conversions", conversions}, {"values", values}};
    const char* name = std::getenv("FUZZ_TARGET");
    return targets.at(name == nullptr ? "" : name);
  }();
  refusable([&] { target(std::string(data, data + size)); });
  return 0;
}
