#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/limits.hpp"
#include "pki/certificate.hpp"

namespace webhook_init::pki {

/// Certificates in order, none twice.
using Bundle = std::vector<Certificate>;

struct ParsedBundle {
  /// Without those that the API server cannot parse, so that none is ever stored or published.
  Bundle certificates;
  /// Those of them that the API server finds, if this very text is a caBundle. It skips one that is indented.
  Bundle trusted;
  /// Holds a block that Go would not read as a certificate, or text and no block. Comments do no harm.
  bool damaged = false;
  /// Why the first certificate that the API server cannot parse was left out, with the remedy. Or empty.
  std::string refusal;
};

/// Throws an Error only past `most_blocks`.
ParsedBundle parse_bundle(std::string_view text, std::size_t most_blocks = limits::parsed_certificates);
/// Keeps those that the API server cannot parse: in a chain, each has its place.
Bundle parse_chain(std::string_view text);
std::string to_pem(const Bundle& bundle);

bool contains(const Bundle& bundle, const Certificate& certificate);
/// `bundle`, then those of `more` that it lacks.
Bundle merged(Bundle bundle, const Bundle& more);
Bundle without(Bundle bundle, const Bundle& unwanted);
Bundle unexpired(Bundle bundle, Time now);

}  // namespace webhook_init::pki
