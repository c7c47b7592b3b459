#include "sim/model.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace webhook_init::sim {
namespace {

constexpr Time first_day{std::chrono::days(21'000)};

}  // namespace

Model::Model()
    : targets{{.id = shared,
               .client_configs = {{.name = "hook", .host = hook},
                                  {.name = "extra", .host = extra},
                                  {.name = "two", .host = two},
                                  {.name = "laptop", .host = laptop_host},
                                  {.name = "bystander", .host = "other.ns.svc"}}},
              {.id = second, .client_configs = {{.name = "hook", .host = hook}}},
              {.id = converted, .client_configs = {{.host = extra}}},
              {.id = staging, .client_configs = {{.name = "hook", .host = staging_hook}}}},
      backends{{hook, Installation::home},
               {extra, Installation::home},
               {two, Installation::neighbour},
               {staging_hook, Installation::staging},
               {laptop_host, Installation::laptop}} {
  rotation::ClientConfig& bystander = target(shared).client_configs.back();
  bystander.bundle = {
      certificates.issue({{bystander.host}, "ecdsa-p256", first_day, first_day + 48h}).root_ca};
  for (rotation::Target& each : targets) bump_version(each);
}

Time Model::now() const { return first_day + leapt + std::chrono::floor<std::chrono::seconds>(elapsed); }

rotation::Target& Model::target(const rotation::TargetId& id) {
  return *std::ranges::find(targets, id, &rotation::Target::id);
}

Pod* Model::pod(int id) {
  const auto found = std::ranges::find(pods, id, &Pod::id);
  return found == pods.end() ? nullptr : &*found;
}

bool Model::leads_to(const std::string& host, Installation installation) const {
  const auto found = backends.find(host);
  return found != backends.end() && found->second == installation;
}

Installation Model::owner_of(const std::string& secret, Installation user) {
  return secret == neighbour_secret ? Installation::neighbour : user;
}

void Model::serve(Pod& pod, std::optional<pki::Chain> chain) {
  pod.chain = std::move(chain);
  pod.got_chain = ++serial;
}

bool Model::mount(Pod& pod) {
  const pki::ParsedKeyPair& current = secrets[pod.secret()].stored.current;
  if (!current.key) return false;
  log::info("pod {} loads {:.6}", pod.id, current.fingerprint());
  serve(pod, current.chain);
  return true;
}

void Model::end_within(Pod& pod, Duration grace) {
  pod.is_terminating = true;
  pod.ends_at = std::min(pod.ends_at.value_or(Duration::max()), elapsed + grace);
}

void Model::create(rotation::Target& target) {
  if (std::exchange(target.presence, rotation::Presence::present) == rotation::Presence::absent)
    target.created_at = now();
  bump_version(target);
}

void Model::put_secret(const std::string& name, Secret secret, bool changes_data) {
  Secret& live = secrets[name];
  secret.stored.resource_version = std::to_string(++serial);
  secret.stored.changed_at = changes_data ? now() : live.stored.changed_at;
  live = std::move(secret);
}

}  // namespace webhook_init::sim
