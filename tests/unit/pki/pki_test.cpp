#include <random>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "pki/subject.hpp"
#include "support/certificates.hpp"

namespace webhook_init::pki {
namespace {

using namespace test;

TEST_CASE("names take one form, or are refused") {
  for (const auto& [text, wanted] : {std::pair{"Hook.NS.svc.", "hook.ns.svc"},
                                     {"*.example.com", "*.example.com"},
                                     {"[::0:1]", "::1"},
                                     {"FD00:0::1", "fd00::1"},
                                     {"10.0.0.1", "10.0.0.1"}}) {
    CHECK(canonical_name(text) == wanted);
  }
  for (const std::string text : {"", ".", "a..b", "-a", "a b", "a,DNS:b", "a:443", "https://a", "*", "a.*.b",
                                 "10.0.0.256", "bücher.example", "[a]"}) {
    CHECK_MESSAGE(!canonical_name(text), text);
  }
  CHECK(!canonical_name(std::string(64, 'a')));
  CHECK(!canonical_name(std::string("::1\0x", 5)));
}

TEST_CASE("a certificate of each key type reads back, and verifies only under its own CA and in its time") {
  const Certificate other = issued({"hook"}).root_ca;
  for (const std::string type : {"ecdsa-p256", "ecdsa-p384", "ecdsa-p521", "ed25519", "rsa-2048"}) {
    const auto [key_pair, root_ca] =
        issue_self_signed({{"hook", "::1", "*.example.com"}, type, today, in_days(9)});
    const Chain& chain = key_pair.chain;
    CHECK(ParsedKeyPair::parse(to_pem(chain.certificates()), key_pair.key.pem()).key_pair());
    CHECK(ParsedKeyPair::parse(to_pem(chain.certificates()), key_pair.key.encoded_as("pkcs1").pem())
              .key_pair());
    CHECK(key_pair.key.pem().starts_with("-----BEGIN PRIVATE KEY-----\n"));
    CHECK(chain.leaf().key_type() == type);
    CHECK(chain.leaf().names() == Names{"hook", "::1", "*.example.com"});
    CHECK(chain.leaf().covers("a.example.com"));
    CHECK(!chain.leaf().covers("a.b.example.com"));
    CHECK(chain.leaf().subject() != root_ca.subject());
    CHECK(chain.trusted_until({other, root_ca}, today - backdating) == in_days(9));
    CHECK(chain.root_cas_in({other, root_ca}, in_days(9)) == Bundle{root_ca});
    CHECK(!chain.trusted_until({root_ca}, today - backdating - std::chrono::seconds(1)));
    CHECK(!chain.trusted_until({root_ca}, in_days(9) + std::chrono::seconds(1)));
    CHECK(!chain.trusted_until({other}, today));
  }
}

TEST_CASE("a subject is read as RFC 4514 writes it") {
  for (const auto& [text, wanted] : {std::pair{"CN=web,O=Example", "CN=web,O=Example"},
                                     {"cn = web , dc=com", "CN=web,DC=com"},
                                     {R"(CN=a\, b\+c\ )", R"(CN=a\, b\+c\ )"},
                                     {"O=\u00e9", R"(O=\C3\A9)"},
                                     {"O=a+O=b,2.5.4.6=Germany", "O=b+O=a,C=Germany"},
                                     {"1.2.3.4=a", "1.2.3.4=a"},
                                     {"", ""}}) {
    CHECK(canonical_subject(text) == wanted);
    CHECK(canonical_subject(wanted) == wanted);
  }
  for (const std::string text : {"web", "CN=", "CN=a,", "/CN=a", "Colour=red", R"(CN=\FF)"})
    CHECK_MESSAGE(!canonical_subject(text), text);
}

TEST_CASE("a certificate follows its own profile, and each other setting is noticed") {
  const Profile profile{.subject = "",
                        .usages = Items{"client-auth"},
                        .uris = Items{"urn:a"},
                        .emails = Items(),
                        .key_encoding = "pkcs1"};
  const auto [key_pair, root_ca] =
      issue_self_signed({.key_type = "ecdsa-p256", .now = today, .end = in_days(9), .profile = profile});
  CHECK(deviation(key_pair, profile).empty());
  CHECK(key_pair.chain.leaf().is_from_webhook_init());
  CHECK(key_pair.chain.trusted_until({root_ca}, today));
  // As a server presents it.
  CHECK(!Chain(key_pair.chain.certificates()).trusted_until({root_ca}, today));
  CHECK(deviation(key_pair, {.is_ca = true}) == "--is-ca");
  CHECK(deviation(key_pair, {.subject = "CN=a"}) == "--subject");
  CHECK(deviation(key_pair, {.usages = Items{"client-auth", "server-auth"}}) == "--usage");
  CHECK(deviation(key_pair, {.uris = Items()}) == "--uri");
  CHECK(deviation(key_pair, {.emails = Items{"a@example.com"}}) == "--email");
  CHECK(deviation(key_pair, {.key_encoding = "pkcs8"}) == "--key-encoding");
}

TEST_CASE("a parsed key pair says what is wrong with it") {
  const KeyPair one = issued({"hook"}).key_pair;
  const std::string pem = one.chain.leaf().pem();
  CHECK(ParsedKeyPair::parse("", "\n").empty());
  CHECK(ParsedKeyPair::parse("garbage", one.key.pem()).problem == has("not a certificate"));
  CHECK(ParsedKeyPair::parse(pem, "").problem == has("not a private key"));
  CHECK(ParsedKeyPair::parse(
            pem, "-----BEGIN ENCRYPTED PRIVATE KEY-----\nAAAA\n-----END ENCRYPTED PRIVATE KEY-----\n")
            .problem == has("encrypted"));
  const ParsedKeyPair mismatched = ParsedKeyPair::parse(pem, issued({"hook"}).key_pair.key.pem());
  CHECK(mismatched.problem == has("does not match"));
  CHECK(mismatched.fingerprint() == one.chain.leaf().fingerprint());
  CHECK(!mismatched.key_pair());
}

TEST_CASE("a leaf cannot serve as a CA") {
  CHECK(error_of([] { Authority::from(issued({"hook"}).key_pair, {}, today); }) == has("is not a CA"));
}

TEST_CASE("a bundle keeps each readable certificate once, and is damaged where Go would stumble") {
  const Certificate a = issued({"a"}).root_ca;
  const Certificate b = issued({"b"}).root_ca;
  const std::string unended = a.pem().substr(0, a.pem().size() - 1);
  struct Case {
    std::string text;
    Bundle certificates;
    bool damaged;
  };
  for (const Case& each :
       {Case{"", {}, false}, Case{"\n", {}, true}, Case{a.pem() + b.pem() + a.pem(), {a, b}, false},
        Case{"# ours\n" + a.pem() + "\nsubject=b\n" + b.pem(), {a, b}, false},
        Case{join(split(a.pem(), '\n'), "\r\n"), {a}, false}, Case{unended, {a}, false},
        Case{"  " + join(split(a.pem(), '\n'), "\n  "), {a}, true}, Case{unended + b.pem(), {a, b}, true},
        Case{"\xEF\xBB\xBF" + a.pem(), {a}, true},
        Case{a.pem().substr(0, 200) + '\n' + b.pem(), {b}, true}}) {
    const ParsedBundle parsed = parse_bundle(each.text);
    CHECK_MESSAGE(parsed.certificates == each.certificates, each.text);
    CHECK_MESSAGE(parsed.damaged == each.damaged, each.text);
  }
  std::string endless;
  for (std::size_t count = 0; count <= limits::parsed_certificates; ++count) endless += "-----BEGIN X-----\n";
  CHECK(error_of([&] { parse_bundle(endless); }) == has("over the limit"));
}

TEST_CASE("a caBundle trusts only the blocks that Go finds") {
  const Certificate a = issued({"a"}).root_ca;
  const Certificate b = issued({"b"}).root_ca;
  const std::string unended = a.pem().substr(0, a.pem().size() - 1);
  CHECK(parse_bundle(b.pem() + unended).trusted == Bundle{b, a});
  CHECK(parse_bundle(' ' + a.pem() + b.pem()).trusted == Bundle{b});
  CHECK(parse_bundle(' ' + a.pem() + a.pem()).trusted == Bundle{a});
  CHECK(parse_bundle(unended + b.pem()).trusted.empty());
}

TEST_CASE("property: damage before a certificate never costs it, and what is read writes back unchanged") {
  const std::string victim = issued({"a"}).root_ca.pem();
  const Certificate kept = issued({"b"}).root_ca;
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string text = victim.substr(0, random() % 2 == 0 ? victim.size() : 1 + random() % victim.size());
    text[random() % text.size()] = static_cast<char>(random());
    const Bundle read = parse_bundle(text + kept.pem()).certificates;
    REQUIRE_MESSAGE(contains(read, kept), round);
    const ParsedBundle again = parse_bundle(to_pem(read));
    REQUIRE_MESSAGE((again.certificates == read && !again.damaged), round);
  }
}

TEST_CASE("property: a canonical name is its own canonical name") {
  constexpr std::string_view alphabet = "aF019.:-*[]_";
  std::mt19937 random(2);
  for (int round = 0; round < 20'000; ++round) {
    std::string text(1 + random() % 8, ' ');
    for (char& c : text) c = alphabet[random() % alphabet.size()];
    if (const auto name = canonical_name(text)) REQUIRE_MESSAGE(canonical_name(*name) == name, text);
  }
}

}  // namespace
}  // namespace webhook_init::pki
