#include "adapters/pods/pod_secrets.hpp"
#include "adapters/pods/rollout.hpp"
#include "adapters/pods/services.hpp"
#include "commands/flags/spec_flags.hpp"
#include "support/from_yaml.hpp"
#include "support/helpers.hpp"

namespace webhook_init::adapters {
namespace {

using namespace test;

TEST_CASE("a Service leads to each port of the pods that it selects") {
  const json::value service = from_yaml(
      "spec: {selector: {app: a}, ports: [{port: 1, protocol: TCP, targetPort: 11}, {port: 2, protocol: TCP, "
      "targetPort: tls}, {port: 3, protocol: UDP, targetPort: 33}, {port: 4, protocol: TCP, targetPort: "
      "absent}]}");
  const json::value pod = from_yaml(
      "{metadata: {labels: {app: a, more: b}}, status: {podIP: 'fd00::1'}, "
      "spec: {containers: [{}, {ports: [{name: tls, containerPort: 22}]}]}}");
  CHECK(selects(service, pod));
  CHECK(!selects(service, from_yaml("metadata: {labels: {app: b}}")));
  CHECK(!selects(from_yaml("spec: {}"), pod));
  CHECK(addresses_of(pod, service) == std::map<int, std::string>{{1, "[fd00::1]:11"}, {2, "[fd00::1]:22"}});
  CHECK(addresses_of(from_yaml("spec: {}"), service).empty());
}

TEST_CASE("a rollout is over when every pod is new and available") {
  const auto lack = [](const std::string& status) {
    const json::value workload =
        from_yaml("{metadata: {generation: 2}, spec: {replicas: 2}, status: {" + status + "}}");
    const rotation::WorkloadState state = rollout_of({kube::deployments, "ns", "web"}, workload);
    return state.stalled ? state.stalled->what() : state.unfinished.empty() ? "nothing" : state.unfinished;
  };
  CHECK(lack("observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2") ==
        has("not seen"));
  CHECK(lack("observedGeneration: 2, replicas: 3, updatedReplicas: 1, availableReplicas: 2") ==
        has("1 of 2 pods are updated"));
  CHECK(lack("observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2") ==
        has("old pods"));
  CHECK(lack("observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 1") ==
        has("available"));
  CHECK(lack("observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2") == "nothing");
}

TEST_CASE("a Deployment's pods are told from those of other controllers") {
  const auto belongs = [](const std::string& owner) {
    return controls_pod({kube::deployments, "ns", "web"},
                        from_yaml("metadata: {ownerReferences: [{controller: true, " + owner + "}]}"));
  };
  CHECK(belongs("kind: ReplicaSet, name: web-5d8f"));
  CHECK(!belongs("kind: ReplicaSet, name: web-canary-5d8f"));
  CHECK(!belongs("kind: Job, name: web-refresh"));
}

TEST_CASE("a rollout may stop every pod when its strategy allows as many unavailable as there are") {
  struct Row {
    kube::Resource resource;
    const char* fields;
    bool may_stop_all;
  };
  for (const Row& row : std::initializer_list<Row>{
           {kube::deployments, "spec: {replicas: 3, strategy: {type: Recreate}}", true},
           {kube::deployments,
            "spec: {replicas: 1, strategy: {rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}}", false},
           {kube::deployments,
            "spec: {replicas: 1, strategy: {rollingUpdate: {maxUnavailable: 1, maxSurge: 1}}}", true},
           {kube::deployments, "spec: {replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 99%}}}",
            false},
           {kube::stateful_sets, "spec: {replicas: 1}", true},
           {kube::stateful_sets, "spec: {replicas: 2}", false},
           {kube::daemon_sets,
            "{spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 51%}}}, status: "
            "{desiredNumberScheduled: 2}}",
            true},
       }) {
    INFO(std::string(row.fields));
    CHECK(rollout_of({row.resource, "ns", "web"}, from_yaml(row.fields)).may_stop_all_pods ==
          row.may_stop_all);
  }
}

TEST_CASE("a workload that would keep its old pods cannot be restarted") {
  const auto why = [](const std::string& spec) -> std::string {
    const auto state = rollout_of({kube::stateful_sets, "ns", "web"}, from_yaml("spec: " + spec));
    return state.unrollable ? state.unrollable->what() : "it can";
  };
  CHECK(why("{paused: true}") == has("it is paused"));
  CHECK(why("{updateStrategy: {type: OnDelete}}") == has("leaves old pods running"));
  CHECK(why("{updateStrategy: {rollingUpdate: {partition: 1}}}") == has("leaves old pods running"));
  CHECK(why("{updateStrategy: {rollingUpdate: {partition: 0}}}") == "it can");
}

std::string secrets_in(const std::string& pod_spec) {
  const auto secrets = secrets_of(from_yaml(pod_spec), "ns", "root.pem", commands::secret_of_run);
  return join({secrets.begin(), secrets.end()});
}

TEST_CASE("a pod uses each Secret that could give it a private key") {
  for (const auto& row : std::initializer_list<std::pair<std::string, std::string>>{
           {"volumes: [{secret: {secretName: a}}, {emptyDir: {}}]", "ns/a"},
           {"volumes: [{projected: {sources: [{secret: {name: a}}, {secret: {name: b}}]}}]", "ns/a, ns/b"},
           {"volumes: [{secret: {secretName: a, items: [{key: ca.crt}, {key: root.pem}]}}]", ""},
           {"volumes: [{secret: {secretName: a, items: [{key: ca.crt}, {key: tls.key}]}}]", "ns/a"},
           {"containers: [{env: [{name: K, valueFrom: {secretKeyRef: {name: a, key: tls.key}}}]}]", "ns/a"},
           {"containers: [{env: [{name: K, valueFrom: {secretKeyRef: {name: a, key: ca.crt}}}]}]", ""},
           {"initContainers: [{envFrom: [{secretRef: {name: a}}]}]", "ns/a"},
           {"containers: [{args: [--tls-secret=other/a, --ca-secret=b, --secret-namespace=c]}]", "other/a"},
           {"containers: [{args: [run, --cert-secret, a]}]", "ns/a"},
           {"containers: [{env: [{name: WEBHOOK_SECRET_NAME, value: a}]}]", "ns/a"},
       }) {
    INFO(row.first);
    CHECK(secrets_in(row.first) == row.second);
  }
}

TEST_CASE("a pod uses the Secret that its `run` would") {
  for (const auto& row : std::initializer_list<std::pair<std::string, std::string>>{
           {"args: [run, '--service=a,b']", "ns/a-tls"},
           {"args: [run, --service, a, --issuer, cert-manager]", "ns/a-cert-manager-tls"},
           {"args: [run, --service=a, --secret=b, --secret=c]", "ns/c"},
           {"args: [run, --service=a, -n, other]", "other/a-tls"},
           {"args: [run, --secret=a, --namespace=other, --secret-namespace=shared]", "shared/a"},
           {"args: [run, --service=a, --no-secret]", ""},
           {"args: [run, --service=a, --no-secret=false]", "ns/a-tls"},
           {"args: [run, --service=a, '--warning=give --secret b']", "ns/a-tls"},
           {"args: [run, --of-a-later-release, x, --secret=a, --another=2]", "ns/a"},
           {"args: [run, --cert-dir=certs]", ""},
           {"args: [run, --secret]", ""},
           {"args: [status, --secret=a]", ""},
           {"command: [tini, --, /webhook-init, run], args: [--secret=a]", "ns/a"},
           {"command: [sh, -c, 'webhook-init run --secret=\"a\"; echo done']", "ns/a"},
           {"args: [run, --secret=$(S), --namespace=$(NS), --host=$(IP)], env: [{name: S, value: a}, "
            "{name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}, "
            "{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]",
            "ns/a"},
       }) {
    INFO(row.first);
    CHECK(secrets_in("initContainers: [{" + row.first + "}]") == row.second);
  }
}

}  // namespace
}  // namespace webhook_init::adapters
