#include "commands/command_table.hpp"
#include "commands/dispatch.hpp"
#include "support/helpers.hpp"

namespace webhook_init::commands {
namespace {

using namespace test;

struct NoNetwork final : http::Network {
  std::unique_ptr<http::Transport> open(const http::Endpoint& /*endpoint*/) override {
    throw std::logic_error("it connected to a cluster");
  }
  std::string presented_chain(const std::string& /*address*/, const std::string& /*server_name*/,
                              Duration /*connect_limit*/, Duration /*time_limit*/) override {
    throw std::logic_error("it probed a server");
  }
};

struct Mistake {
  std::string line;
  const char* complaint;
};

/// The UsageError of a command line whose words are separated by spaces.
std::string usage_error(const std::string& line) {
  NoNetwork network;
  ManualClock clock;
  const Words words = split(line, ' ');
  try {
    execute(command_named(words.front()), {words.begin() + 1, words.end()},
            {network, clock, {{"POD_NAMESPACE", "system"}}});
  } catch (const UsageError& error) {
    return error.what();
  }
  return "no error";
}

TEST_CASE("a wrong flag is named, before the directory or the cluster is touched") {
  const TempDirectory parent;
  const std::filesystem::path directory = parent.path() / "certs";
  // The first flag of each is the wrong one.
  for (const std::string line : {
           "run --no-such-flag",
           "run --force",
           "run --validity soon",
           "run --validity 0s",
           "run --validity -1h",
           "run --renew-before 2h --validity 1h",
           "run --key-type rsa-1024",
           "run --key-mode 0999",
           "run --issuer nobody",
           "run --service Upper",
           "run --namespace a.b",
           "run --host https://example.com",
           "run --host a,,b",
           "run --secret one --no-secret",
           "run --secret-label novalue",
           "run --secret-annotation webhook-init/format=2",
           "run --cert-name ../escape",
           "run --key-name tls.crt",
           "run --ca-name next.crt",
           "run --validating a/b",
           "run --selector a=b=c",
           "run --timeout 0s",
           "run --settle 2",
           "run --log-level loud",
           "run --log-format xml",
           "refresh --restart job/hook --force",
           "refresh --restart hook --force",
           "refresh --touch-pods a=b=c --force",
           "status --output yaml",
           "status --probe localhost",
       }) {
    CAPTURE(line);
    CHECK(usage_error(line + " --service=hook --cert-dir " + directory.string()) ==
          has(split(line, ' ').at(1).c_str()));
    CHECK(!std::filesystem::exists(directory));
  }
}

TEST_CASE("each issuer refuses the flags that it cannot honour") {
  for (const Mistake& mistake : {
           Mistake{"--issuer vault", "one of self-signed, ca, external, cert-manager"},
           Mistake{"--issuer ca", "--ca-secret"},
           Mistake{"--ca-secret authority", "--issuer ca"},
           Mistake{"--issuer ca --ca-secret hook-tls", "must differ"},
           Mistake{"--ca-file ca.crt", "--issuer external"},
           Mistake{"--issuer-ref Issuer/company", "--issuer cert-manager"},
           Mistake{"--issuer cert-manager --issuer-ref company", "KIND/NAME"},
           Mistake{"--issuer cert-manager --issuer-ref Secret/company", "Issuer/NAME or ClusterIssuer/NAME"},
           Mistake{"--issuer cert-manager --validity 30m", "at least 1h"},
           Mistake{"--issuer cert-manager --force", "--force"},
           Mistake{"--issuer external --force", "--force"},
           Mistake{"--issuer external --no-secret --cert-dir certs", "needs a Secret"},
       }) {
    CAPTURE(mistake.line);
    CHECK(usage_error("refresh --service hook " + mistake.line) == has(mistake.complaint));
  }
}

TEST_CASE("kube-webhook-certgen's commands name the wrong flag") {
  const std::string create = "create --namespace=n --secret-name=s --host=h";
  const std::string patch = "patch --namespace=n --secret-name=s --webhook-name=w";
  for (const Mistake& mistake : {
           Mistake{"create --namespace=n --secret-name=s", "--host"},
           Mistake{"create --namespace=n --host=h", "--secret-name"},
           Mistake{"patch --secret-name=s --webhook-name=w", "--namespace"},
           Mistake{create + " --key-name", "--key-name"},
           Mistake{create + " --webhook-name=w", "--webhook-name"},
           Mistake{create + " --cert-name=ca", "--cert-name"},
           Mistake{create + " -n x", "-n"},
           Mistake{create + " --log-level=loud", "--log-level"},
           Mistake{create + " --log-format=JSON", "--log-format"},
           Mistake{patch + " --host=h", "--host"},
           Mistake{patch + " --crds=a.example.com", "--crds"},
           Mistake{patch + " --patch-mutating=no", "--patch-mutating"},
           Mistake{patch + " --patch-mutating=false --patch-validating=0", "--patch-validating"},
           Mistake{patch + " --patch-failure-policy=fail", "--patch-failure-policy"},
           Mistake{patch + " --patch-mode=apply", "--patch-mode"},
           Mistake{patch + " --webhook-name= --apiservice-name=a --patch-failure-policy=Fail",
                   "--webhook-name"},
           Mistake{"version --host=h", "--host"},
       }) {
    CAPTURE(mistake.line);
    CHECK(usage_error(mistake.line) == has(mistake.complaint));
  }
}

TEST_CASE("no command declares a flag twice") {
  for (const Command& command : all_commands()) {
    std::set<std::string> names;
    for (const FlagGroup& group : command.flags()) {
      for (const Flag& flag : group.flags) CHECK_MESSAGE(names.insert(flag.name).second, flag.name);
    }
  }
}

}  // namespace
}  // namespace webhook_init::commands
