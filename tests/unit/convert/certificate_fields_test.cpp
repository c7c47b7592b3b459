#include "convert/certificate_fields.hpp"
#include "support/from_yaml.hpp"
#include "support/helpers.hpp"

namespace webhook_init::convert {
namespace {

using namespace test;

/// The flags and then the notes for a Certificate with these fields, or else the refusal.
std::string converted_fields(const std::string& fields, const FieldOptions& options = {}) {
  const Object certificate{
      .kind = "Certificate", .id = {"ns", "a"}, .value = from_yaml("spec: {" + fields + "}")};
  Notes notes;
  try {
    std::vector<std::string> lines =
        read_fields({.certificate = &certificate, .name = "job"}, options, notes).flags;
    for (const Finding& note : notes) lines.push_back(note.message);
    return join(lines, " ");
  } catch (const Refusal& refusal) {
    return std::string("refused: ") + refusal.what();
  }
}

TEST_CASE("a Certificate with no settings gets flags that state every default") {
  CHECK(converted_fields("secretName: tls, dnsNames: [a]") ==
        "--validity=365d --key-type=rsa-2048 --key-encoding=pkcs1 --usage=digital-signature,key-encipherment "
        "--subject=none --uri=none --email=none --additional-output=none");
}

TEST_CASE("each field of a Certificate becomes a flag, a warning or a refusal") {
  for (const auto& row : std::initializer_list<std::pair<std::string, const char*>>{
           {"duration: 2160h, renewBefore: 360h", "--validity=90d --renew-before=15d "},
           {"duration: 2400h, renewBeforePercentage: 25", "--validity=100d --renew-before=25d "},
           {"duration: 241h", "--validity=867600s "},
           {"privateKey: {algorithm: ECDSA, encoding: PKCS8}", "--key-type=ecdsa-p256 --key-encoding=pkcs8 "},
           {"privateKey: {size: 4096}", "--key-type=rsa-4096 "},
           {"usages: [signing, server auth, s/mime]",
            "--usage=digital-signature,email-protection,server-auth "},
           {"commonName: 'a, b', subject: {organizations: [c, d], countries: [DE]}",
            "--subject=CN=a\\, b,O=c+O=d,C=DE "},
           {"commonName: a, literalSubject: CN=b", "--subject=CN=b "},
           {"uris: ['spiffe://a'], emailAddresses: [a@b.c]", "--uri=spiffe://a --email=a@b.c "},
           {"additionalOutputFormats: [{type: DER}, {type: CombinedPEM}]",
            "--additional-output=der --additional-output=combined-pem"},
           {"keystores: {pkcs12: {create: true, passwordSecretRef: {name: a, key: b}}}",
            "--keystore-password=a/b --additional-output=pkcs12-legacy"},
           {"secretTemplate: {labels: {a: b}, annotations: {c: 'd,e'}}",
            "--secret-label=a=b --secret-annotation=c=d\\,e"},
           {"renewBefore: 1h", "Certificate ns/a: not kept: renewBefore"},
           {"privateKey: {rotationPolicy: Never}", "Certificate ns/a: not kept: rotationPolicy Never"},
           {"duration: 24h", "refused: Certificate ns/a: its duration of "},
           {"duration: soon", "refused: Certificate ns/a: its duration \"soon\" is no duration"},
           {"renewBeforePercentage: 100", "refused: Certificate ns/a: its renewBeforePercentage must be"},
           {"privateKey: {size: 1024}", "refused: Certificate ns/a: its key is rsa-1024"},
           {"keystores: {jks: {create: true}}", "refused: Certificate ns/a: it asks for a JKS keystore"},
           {"otherNames: [{oid: 1.2.3}]",
            "refused: Certificate ns/a: webhook-init has nothing like its field otherNames"},
       }) {
    CHECK(converted_fields(row.first) == has(row.second));
  }
}

TEST_CASE("the options change which usages and lifetimes are accepted") {
  CHECK(converted_fields("usages: [server auth, client auth]", {.server_only = true}) ==
        has("--usage=server-auth "));
  CHECK(converted_fields("usages: [client auth]", {.server_only = true}) == has("leave out server auth"));
  CHECK(converted_fields("duration: 24h", {.daily = false}) == has("--validity=1d "));
}

}  // namespace
}  // namespace webhook_init::convert
