#include "adapters/targets/exposure.hpp"

#include <algorithm>

#include "manifests/object_refs.hpp"
#include "rotation/annotations.hpp"
#include "rotation/object_ownership.hpp"

namespace webhook_init::adapters {
namespace {

json::array service_amendments(const json::value& live, const json::value& wanted) {
  json::array operations;
  if (object_at(live, "/spec/selector") != object_at(wanted, "/spec/selector")) {
    operations.push_back(kube::set("/spec/selector", object_at(wanted, "/spec/selector")));
  }
  json::array ports = array_at(live, "/spec/ports");
  const json::value& ours = array_at(wanted, "/spec/ports").at(0);
  auto* const same = std::ranges::find_if(ports, [&](const json::value& port) {
    return integer_at(port, "/port") == integer_at(ours, "/port") && string_at(port, "/protocol") == "TCP";
  });
  if (same != ports.end()) {
    same->as_object()["targetPort"] = ours.at("targetPort");
  } else {
    // A Service with several ports needs a name for each.
    for (json::value& port : ports)
      port.as_object().emplace("name", fmt::format("port-{}", integer_at(port, "/port").value_or(0)));
    const bool taken = std::ranges::any_of(
        ports, [&](const json::value& port) { return port.at("name") == ours.at("name"); });
    ports.push_back(ours);
    if (taken) ports.back().at("name") = "webhook";
  }
  if (ports != array_at(live, "/spec/ports")) operations.push_back(kube::set("/spec/ports", ports));
  return operations;
}

}  // namespace

kube::Difference compare_service(kube::Client& client, const json::value& wanted) {
  kube::Difference difference = kube::compare(
      client, manifests::named_in(kube::services, wanted), annotations::as_managed(wanted.as_object()),
      [&](const json::value& live) { return service_amendments(live, wanted); });
  if (difference.live && !rotation::is_managed(*difference.live)) {
    difference.warning = Finding{
        reason::service_changed,
        fmt::format(
            "webhook-init did not create it, and --expose has changed it. Its selector was {}, and its ports "
            "were {}",
            json::serialize(object_at(*difference.live, "/spec/selector")),
            json::serialize(array_at(*difference.live, "/spec/ports")))};
  }
  return difference;
}

kube::Difference compare_network_policy(kube::Client& client, const json::value& wanted) {
  const kube::Amend amend = [&](const json::value& live) -> json::array {
    if (kube::satisfies(object_at(live, "/spec"), object_at(wanted, "/spec")) &&
        object_at(live, "/spec/podSelector") == object_at(wanted, "/spec/podSelector")) {
      return {};
    }
    if (!rotation::is_managed(live)) {
      throw Error(
          reason::not_owned,
          "it is someone else's, so it is left alone. Admit the port there and drop --network-policy, or "
          "delete it");
    }
    return json::array(1, kube::set("/spec", object_at(wanted, "/spec")));
  };
  return kube::compare(client, manifests::named_in(kube::network_policies, wanted),
                       annotations::as_managed(wanted.as_object()), amend);
}

}  // namespace webhook_init::adapters
