#include "adapters/stores/secret_keys.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace webhook_init::adapters {
namespace {

const std::array known_key_names{rotation::standard_key_names, rotation::certgen_key_names,
                                 rotation::KeyNames{"server-cert.pem", "server-key.pem", "ca-cert.pem"}};

struct Part {
  std::string rotation::KeyNames::* name;
  Copies Placement::* copies;
  std::string_view flag;
  std::string_view description;

  const std::string& standard_name() const { return rotation::standard_key_names.*name; }
};

constexpr std::array secret_parts{
    Part{&rotation::KeyNames::certificate, &Placement::certificate, "--cert-name", "the certificate"},
    Part{&rotation::KeyNames::key, &Placement::key, "--key-name", "the private key"},
    Part{&rotation::KeyNames::ca_bundle, &Placement::ca_bundle, "--ca-name", "the CAs"}};

bool is_certificate(std::string_view text) {
  return text.find("-----BEGIN CERTIFICATE-----") != std::string::npos;
}
bool is_private_key(std::string_view text) { return text.find("PRIVATE KEY-----") != std::string::npos; }

struct Pair {
  std::string certificate;
  std::string key;
  pki::ParsedKeyPair parsed;

  bool is_from_webhook_init() const { return parsed.chain && parsed.chain->leaf().is_from_webhook_init(); }
};

Pair pair_at(const StringMap& data, const std::string& certificate, const std::string& key) {
  return {certificate, key, pki::ParsedKeyPair::parse(value_at(data, certificate), value_at(data, key))};
}

/// Every server's certificate whose private key is there too, but for the staged one.
std::vector<Pair> pairs_in(const StringMap& data) {
  constexpr std::size_t most_attempts = 64;
  std::size_t attempts = 0;
  std::vector<Pair> pairs;
  for (const auto& [key, key_text] : data) {
    if (key == rotation::next_key || !is_private_key(key_text)) continue;
    for (const auto& [certificate, text] : data) {
      if (certificate == key || certificate == rotation::next_certificate || !is_certificate(text)) continue;
      if (++attempts > most_attempts) return pairs;
      Pair pair = pair_at(data, certificate, key);
      if (pair.parsed.key && pair.parsed.chain && !pair.parsed.chain->leaf().may_sign())
        pairs.push_back(std::move(pair));
    }
  }
  return pairs;
}

/// The pair that the flags name, else ours, else the usual one, else any.
Pair current_pair(const StringMap& data, const rotation::KeyNames& named, const rotation::KeyNames& wanted,
                  bool written_by_us) {
  Pair best = pair_at(data, wanted.certificate, wanted.key);
  if (best.parsed.key && (best.is_from_webhook_init() || !named.certificate.empty() || !written_by_us))
    return best;
  const auto rank = [&](const Pair& pair) {
    return std::array{pair.parsed.key.has_value(), pair.certificate == named.certificate,
                      pair.is_from_webhook_init(), pair.certificate == wanted.certificate};
  };
  for (Pair& pair : pairs_in(data)) {
    if (rank(pair) > rank(best)) best = std::move(pair);
  }
  return best;
}

bool holds_issuer(std::string_view text, const pki::Chain& chain) {
  return std::ranges::any_of(pki::parse_bundle(text).certificates, [&](const pki::Certificate& ca) {
    return ca != chain.leaf() &&
           (pki::contains(chain.certificates(), ca) || chain.certificates().back().is_signed_by(ca));
  });
}

/// The wanted key, unless only another holds the CA of the current certificate, or else of the staged one.
std::string ca_bundle_source(const StringMap& data, const Pair& pair, const std::string& wanted) {
  const auto cas_in = [&](const std::string& name) {
    return pki::parse_bundle(value_at(data, name)).certificates;
  };
  std::vector<std::string> candidates{wanted};
  for (const auto& [name, text] : data) {
    // Another server's chain may hold the same intermediate.
    if (name != wanted && name != rotation::next_certificate && text != value_at(data, pair.certificate) &&
        is_certificate(text) && std::ranges::all_of(cas_in(name), &pki::Certificate::may_sign)) {
      candidates.push_back(name);
    }
  }
  if (candidates.size() == 1) return wanted;
  for (const auto& chain :
       {pair.parsed.chain, pki::ParsedKeyPair::parse(value_at(data, rotation::next_certificate), "").chain}) {
    for (const std::string& name : candidates) {
      if (chain && holds_issuer(value_at(data, name), *chain)) return name;
    }
  }
  return wanted;
}

/// `source`, and every key with the same PEM. Equal placeholders say nothing of what a key is for.
Copies copies_of(const StringMap& data, const std::string& source) {
  Copies copies{source, {source}};
  const std::string content = value_at(data, source);
  if (!is_certificate(content) && !is_private_key(content)) return copies;
  for (const auto& [name, text] : data) {
    if (text == content && name != rotation::next_certificate && name != rotation::next_key)
      copies.all.insert(name);
  }
  return copies;
}

/// The aliases of one part, but for names that this run needs for something else.
std::vector<std::string> aliases_for(const Part& part, const StringMap& aliases,
                                     const rotation::KeyNames& wanted) {
  std::set<std::string_view> taken{rotation::next_certificate, rotation::next_key};
  for (const Part& other : secret_parts) {
    if (other.name != part.name) taken.insert({wanted.*other.name, other.standard_name()});
  }
  std::vector<std::string> names;
  for (const auto& [alias, standard] : aliases) {
    if (standard == part.standard_name() && !taken.contains(alias)) names.push_back(alias);
  }
  return names;
}

/// `wanted`, with an alias in place of each key that no flag names and that the Secret lacks.
rotation::KeyNames stored_names(const StringMap& data, const rotation::KeyNames& named,
                                const rotation::KeyNames& wanted, const StringMap& aliases) {
  rotation::KeyNames names = wanted;
  for (const Part& part : secret_parts) {
    if (!(named.*part.name).empty()) continue;
    for (const std::string& alias : aliases_for(part, aliases, wanted)) {
      if (!data.contains(names.*part.name)) names.*part.name = alias;
    }
  }
  return names;
}

/// Following a flag that names another part's key would overwrite that part.
void refuse_crossed_names(const StringMap& data, const rotation::KeyNames& named, const StringMap& aliases,
                          const Placement& found) {
  for (const Part& part : secret_parts) {
    const std::string& name = named.*part.name;
    const bool is_new = trim(value_at(data, name)).empty();
    for (const Part& other : secret_parts) {
      // Every reader, and every run without this flag, would take it for that part.
      if (is_new && other.name != part.name && name == other.standard_name()) {
        throw Error(reason::input_invalid, "{} names {}, which is the usual name of {}", part.flag, name,
                    other.description)
            .with_remedy("Give another name, or omit {}", part.flag);
      }
      if (is_new) continue;
      const Copies& theirs = found.*other.copies;
      const bool shared = name != theirs.source && (found.*part.copies).all.contains(name);
      const bool is_theirs =
          (theirs.all.contains(name) && !shared) || value_at(aliases, name) == other.standard_name();
      if (other.name == part.name || !is_theirs) continue;
      throw Error(reason::input_invalid,
                  "{} names {}, which holds {}. Give another name, or omit {} to keep the Secret's own",
                  part.flag, name, other.description, part.flag);
    }
  }
}

}  // namespace

rotation::KeyNames key_names_of(const StringMap& data, rotation::KeyNames named) {
  const auto holds_certificate = [&](const std::string& name) {
    return is_certificate(value_at(data, name));
  };
  // Role by role, since charts rename some keys and not others.
  const auto* pair = std::ranges::find_if(known_key_names, [&](const rotation::KeyNames& key_names) {
    return holds_certificate(key_names.certificate) && data.contains(key_names.key);
  });
  if (named.certificate.empty())
    named.certificate = (pair == known_key_names.end() ? rotation::standard_key_names : *pair).certificate;
  if (named.key.empty())
    named.key = (pair == known_key_names.end() ? rotation::standard_key_names : *pair).key;
  const auto* trust =
      std::ranges::find_if(known_key_names, holds_certificate, &rotation::KeyNames::ca_bundle);
  const bool found = trust != known_key_names.end() && holds_certificate(named.certificate);
  if (named.ca_bundle.empty()) named.ca_bundle = (found ? *trust : rotation::standard_key_names).ca_bundle;
  return named;
}

Placement placement_of(const StringMap& data, const rotation::KeyNames& named, const StringMap& aliases,
                       bool written_by_us) {
  const rotation::KeyNames wanted = key_names_of(data, named);
  const rotation::KeyNames stored = stored_names(data, named, wanted, aliases);
  Pair pair = current_pair(data, named, stored, written_by_us);
  Placement placement{copies_of(data, pair.certificate), copies_of(data, pair.key),
                      copies_of(data, ca_bundle_source(data, pair, stored.ca_bundle))};
  refuse_crossed_names(data, named, aliases, placement);
  // A name that no flag gave is filled only where that overwrites nothing.
  const auto is_blank = [&](const std::string& name) {
    return data.contains(name) && trim(value_at(data, name)).empty();
  };
  for (const Part& part : secret_parts) {
    Copies& copies = placement.*part.copies;
    const std::string& name = wanted.*part.name;
    if (!(named.*part.name).empty() || is_blank(name) || (!data.contains(name) && !written_by_us))
      copies.all.insert(name);
    for (const std::string& alias : aliases_for(part, aliases, wanted)) {
      if (is_blank(alias)) copies.all.insert(alias);
    }
  }
  // Half of a usual pair must never change without the other.
  for (const rotation::KeyNames& key_names : known_key_names) {
    if (!data.contains(key_names.certificate) || !data.contains(key_names.key)) continue;
    if (placement.key.all.contains(key_names.key)) placement.certificate.all.insert(key_names.certificate);
    if (placement.certificate.all.contains(key_names.certificate)) placement.key.all.insert(key_names.key);
  }
  // Where keys hold the whole pair in one PEM, the private key goes on in its own only.
  placement.key.all.erase(placement.certificate.source);
  placement.key.all.erase(placement.ca_bundle.source);
  for (const std::string& name : placement.key.all) {
    placement.certificate.all.erase(name);
    placement.ca_bundle.all.erase(name);
  }
  // A self-signed certificate is its own CA, but the two part ways at the first renewal.
  placement.certificate.all.erase(wanted.ca_bundle);
  placement.certificate.all.erase(placement.ca_bundle.source);
  for (const std::string& name : placement.certificate.all) placement.ca_bundle.all.erase(name);
  placement.current = std::move(pair.parsed);
  return placement;
}

StringMap aliases_of(const Placement& placement) {
  StringMap aliases;
  for (const Part& part : secret_parts) {
    for (const std::string& name : (placement.*part.copies).all) {
      if (name != part.standard_name()) aliases[name] = part.standard_name();
    }
  }
  return aliases;
}

bool holds_private_key(const StringMap& data, const rotation::KeyNames& named) {
  // No key is shorter, and few placeholders are as long.
  constexpr std::size_t shortest_key = 48;
  const std::string key_name = key_names_of(data, named).key;
  return std::ranges::any_of(data, [&](const auto& entry) {
    const auto& [name, text] = entry;
    const bool meant_for_key = name == key_name || name.ends_with(".key");
    return is_private_key(text) || (meant_for_key && trim(text).size() >= shortest_key);
  });
}

}  // namespace webhook_init::adapters
