#include "pki/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/url/parse.hpp>

#include "base/error.hpp"
#include "pki/extensions.hpp"
#include "pki/outputs.hpp"
#include "pki/subject.hpp"
#include "pki/usages.hpp"

namespace webhook_init::pki {
namespace {

Items alternative_names_of(const Certificate& certificate, int type) {
  const auto all = alternative_names(*certificate.get());
  Items found;
  for (int index = 0; index < sk_GENERAL_NAME_num(all.get()); ++index) {
    const GENERAL_NAME& item = *sk_GENERAL_NAME_value(all.get(), index);
    if (item.type == type) found.emplace(bytes_of(item.d.ia5));
  }
  return found;
}

bool is_uri(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  return url && url->scheme() != "webhook-init" && !url->encoded_host().ends_with('.') &&
         (url->encoded_host().empty() || canonical_name(url->host()));
}

bool is_email(std::string_view text) {
  const std::size_t at = text.find('@');
  return at > 0 && at != std::string_view::npos && canonical_name(text.substr(at + 1)) &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isgraph(c) != 0; });
}

bool is_secret_key(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  return parts.size() == 2 && parts.front().find_first_not_of('.') != std::string::npos &&
         !parts.back().empty();
}

}  // namespace

Profile filled_in(Profile first, const Profile& second) {
  each_setting([&](auto member, auto /*flag*/, auto /*field*/) {
    if (!(first.*member)) first.*member = second.*member;
  });
  return first;
}

std::string_view deviation(const KeyPair& key_pair, const Profile& profile) {
  const Certificate& leaf = key_pair.chain.leaf();
  if (profile.is_ca && !leaf.may_sign()) return "--is-ca";
  if (profile.subject && leaf.subject() != *profile.subject) return "--subject";
  if (profile.usages && usages_of(*leaf.get()) != usages_for(profile, "")) return "--usage";
  if (profile.uris && alternative_names_of(leaf, GEN_URI) != *profile.uris) return "--uri";
  if (profile.emails && alternative_names_of(leaf, GEN_EMAIL) != *profile.emails) return "--email";
  if (profile.key_encoding && !key_pair.key.is_encoded_as(*profile.key_encoding)) return "--key-encoding";
  return {};
}

Items usages_for(const Profile& profile, std::string_view key_type) {
  Items usages = profile.usages.value_or(Items{"digital-signature"});
  if (profile.is_ca) {
    usages.emplace(signs_certificates);
  } else if (!profile.usages) {
    usages.emplace("server-auth");
    if (key_type.starts_with("rsa")) usages.emplace("key-encipherment");
  }
  return usages;
}

void check_profile(const Profile& profile) {
  const auto check = [](std::string_view flag, const std::optional<Items>& items, const auto& is_valid,
                        const std::string& wanted) {
    for (const std::string& item : items.value_or(Items())) {
      if (!is_valid(item)) throw UsageError("{} '{}' is not {}", flag, item, wanted);
    }
  };
  const auto check_choice = [&](std::string_view flag, const std::optional<Items>& items,
                                const auto& choices) {
    check(
        flag, items, [&](const std::string& item) { return std::ranges::count(choices, item) > 0; },
        fmt::format("one of {}", fmt::join(choices, ", ")));
  };
  const auto one = [](const std::optional<std::string>& text) { return text ? Items{*text} : Items(); };
  check(
      "--subject", one(profile.subject),
      [](const std::string& text) { return canonical_subject(text) == text; },
      "a distinguished name, such as CN=web,O=Example");
  check_choice("--usage", profile.usages, usage_names());
  check("--uri", profile.uris, is_uri, "a URI, such as spiffe://example.com/web");
  check("--email", profile.emails, is_email, "an e-mail address in ASCII");
  check_choice("--key-encoding", one(profile.key_encoding), key_encodings);
  check_choice("--additional-output", profile.outputs, output_formats);
  check("--keystore-password", one(profile.keystore_password), is_secret_key, "SECRET/KEY");
  if (profile.is_ca && profile.subject == "")
    throw UsageError("a CA needs a subject, so --subject cannot be none");
}

}  // namespace webhook_init::pki
