#include "rotation/requests.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

std::string short_hash(std::string_view text) { return sha256(text).substr(0, 16); }
std::string key_item(const pki::Chain& chain) { return "key:" + short_hash(chain.leaf().key_id()); }
std::string ca_item(const pki::Certificate& ca) { return "ca:" + short_fingerprint(ca); }

bool names_any(const RevocationRequest& request, const pki::Bundle& cas) {
  return std::ranges::any_of(cas, [&](const pki::Certificate& ca) { return request.contains(ca_item(ca)); });
}

}  // namespace

Spec with_stored_requests(Spec spec, const SecretState& stored) {
  const Record& record = stored.record;
  if (spec.restarts() && !record.revocation_request.empty() && !spec.revoke)
    spec.revoke = spec.resumes_revocation = true;
  if (!spec.request_id.empty() && std::ranges::count(record.request_ids, short_hash(spec.request_id)) > 0)
    spec.force = false;
  return spec;
}

RevocationRequest revocation_request(const State& state, const Spec& spec,
                                     const std::vector<std::string>& first_fingerprints) {
  RevocationRequest request = state.stored.record.revocation_request;
  pki::Bundle cas =
      pki::merged(older_cas(state, spec), unrecorded_cas(our_client_configs(state, spec), state, spec));
  for (const pki::ParsedKeyPair* pair : {&state.stored.current, &state.stored.next}) {
    if (!spec.force || !pair->chain ||
        std::ranges::count(first_fingerprints, pair->chain->leaf().fingerprint()) == 0)
      continue;
    request.insert(key_item(*pair->chain));
    cas = pki::merged(std::move(cas), pair->chain->root_cas_in(state.stored.ca_bundle, state.now));
  }
  for (const pki::Certificate& ca : cas) request.insert(ca_item(ca));
  return request;
}

bool is_compromised(const pki::ParsedKeyPair& pair, const RevocationRequest& request) {
  return pair.chain && !request.empty() && request.contains(key_item(*pair.chain));
}

bool is_to_be_revoked(const pki::Certificate& ca, const State& state, const Spec& spec) {
  return spec.begins_revocation() || (spec.revoke && names_any(state.stored.record.revocation_request, {ca}));
}

bool is_revocation_pending(const RevocationRequest& request, const State& state, const Spec& spec) {
  if (request.empty()) return false;
  const SecretState& stored = state.stored;
  pki::Bundle left = pki::merged(stored.ca_bundle, unstored_cas(state, spec));
  for (const ClientConfigRef& ref : trusting_client_configs(state, spec))
    left = pki::merged(std::move(left), revoked_in(ref, state));
  return is_compromised(stored.current, request) || is_compromised(stored.next, request) ||
         names_any(request, pki::unexpired(left, state.now));
}

bool needs_another_ca(const State& state) {
  const SecretState& stored = state.stored;
  const RevocationRequest& request = stored.record.revocation_request;
  return stored.current.chain && !is_compromised(stored.current, request) &&
         names_any(request, stored.current.chain->root_cas_in(stored.ca_bundle, state.now));
}

std::vector<std::string> request_ids(const SecretState& stored, const Spec& spec) {
  constexpr std::size_t remembered = 16;
  std::vector<std::string> ids = stored.record.request_ids;
  const std::string id = short_hash(spec.request_id);
  if (!spec.force || spec.request_id.empty() || std::ranges::count(ids, id) > 0) return ids;
  ids.push_back(id);
  if (ids.size() > remembered) ids.erase(ids.begin());
  return ids;
}

}  // namespace webhook_init::rotation
