#include "manifests/exemption.hpp"

#include "base/text.hpp"
#include "base/yaml.hpp"
#include "manifests/chart_files.hpp"

namespace webhook_init::manifests {

std::string repository_of(const std::string& image) {
  const std::string name = image.substr(0, image.find('@'));
  // A colon before the last slash is that of a registry's port.
  return name.substr(0, name.find(':', name.rfind('/') + 1));
}

json::object exemption(const Exempted& exempted) {
  static const json::value source =
      parse_yaml(chart_files::exemption, "exemption.yaml", Scalars::typed).front();
  const json::object inputs{{"jobAccounts", to_json(exempted.accounts)},
                            {"podAccounts", json::array()},
                            {"repositories", json::array(1, json::string(repository_of(exempted.image)))},
                            {"secrets", to_json(exempted.secrets)}};
  return {{"name", source.at("name")},
          {"expression",
           with_placeholders(string_at(source, "/expression"), {{"INPUTS", json::serialize(inputs)}})}};
}

bool is_exemption(const json::value& condition) {
  return string_at(condition, "/name") == "not-webhook-init";
}

bool exempts_every_installation(const json::value& condition) {
  return is_exemption(condition) && contains(string_at(condition, "/expression"), "resource('repairs')");
}

}  // namespace webhook_init::manifests
