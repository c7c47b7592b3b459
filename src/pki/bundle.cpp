#include "pki/bundle.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "pki/pem.hpp"

namespace webhook_init::pki {
namespace {

ParsedBundle decode(std::string_view text, std::size_t most_blocks) {
  const std::vector<PemBlock> blocks = read_pem(text);
  if (blocks.size() > most_blocks) {
    throw Error(reason::limit_exceeded,
                "a bundle holds {} PEM blocks, over the limit of {}; remove those that nothing needs",
                blocks.size(), most_blocks);
  }
  ParsedBundle parsed{.damaged = blocks.empty() && !text.empty()};
  for (const PemBlock& block : blocks) {
    const bool plain = block.label == "CERTIFICATE" && !block.has_headers;
    const auto certificate = plain ? Certificate::parse(block.der) : std::nullopt;
    if (!certificate || !block.well_formed) parsed.damaged = true;
    if (certificate && !contains(parsed.certificates, *certificate))
      parsed.certificates.push_back(*certificate);
    if (certificate && block.well_formed && !contains(parsed.trusted, *certificate))
      parsed.trusted.push_back(*certificate);
  }
  return parsed;
}

}  // namespace

ParsedBundle parse_bundle(std::string_view text, std::size_t most_blocks) {
  ParsedBundle parsed = decode(text, most_blocks);
  std::erase_if(parsed.certificates, [&](const Certificate& certificate) {
    const std::string why = certificate.why_unreadable();
    if (parsed.refusal.empty()) parsed.refusal = why;
    return !why.empty();
  });
  if (parsed.refusal.empty()) return parsed;
  parsed.damaged = true;
  std::erase_if(parsed.trusted,
                [&](const Certificate& each) { return !contains(parsed.certificates, each); });
  return parsed;
}

Bundle parse_chain(std::string_view text) { return decode(text, limits::parsed_certificates).certificates; }

std::string to_pem(const Bundle& bundle) {
  std::string text;
  for (const Certificate& certificate : bundle) text += certificate.pem();
  return text;
}

bool contains(const Bundle& bundle, const Certificate& certificate) {
  return std::ranges::find(bundle, certificate) != bundle.end();
}

Bundle merged(Bundle bundle, const Bundle& more) {
  for (const Certificate& certificate : more) {
    if (!contains(bundle, certificate)) bundle.push_back(certificate);
  }
  return bundle;
}

Bundle without(Bundle bundle, const Bundle& unwanted) {
  std::erase_if(bundle, [&](const Certificate& certificate) { return contains(unwanted, certificate); });
  return bundle;
}

Bundle unexpired(Bundle bundle, Time now) {
  std::erase_if(bundle, [&](const Certificate& certificate) { return certificate.validity().end < now; });
  return bundle;
}

}  // namespace webhook_init::pki
