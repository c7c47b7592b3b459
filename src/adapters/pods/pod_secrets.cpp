#include "adapters/pods/pod_secrets.hpp"

#include <algorithm>

#include "rotation/spec.hpp"

namespace webhook_init::adapters {
namespace {

using Words = std::vector<std::string>;

/// With the variables that the spec itself gives a value, as the kubelet expands them.
std::string expanded(std::string text, const json::value& container, const std::string& ns) {
  for (const json::value& variable : array_at(container, "/env")) {
    const bool is_namespace = string_at(variable, "/valueFrom/fieldRef/fieldPath") == "metadata.namespace";
    if (!is_namespace && find_at(variable, "/valueFrom") != nullptr) continue;
    const std::string reference = "$(" + string_at(variable, "/name") + ')';
    if (const std::size_t start = text.find(reference); start != std::string::npos)
      text.replace(start, reference.size(), is_namespace ? ns : string_at(variable, "/value"));
  }
  return text;
}

Words command_line(const json::value& container, const std::string& ns) {
  Words words;
  for (const std::string_view field : {"/command", "/args"}) {
    for (const std::string& word : strings_at(container, field))
      words.push_back(contains(word, "$(") ? expanded(word, container, ns) : word);
  }
  return words;
}

/// Split at spaces and equals signs, so that `--flag=value` and a shell's `-c` text read like any other.
Words split_words(const Words& command) {
  std::string text = join(command, " ");
  std::ranges::replace_if(
      text, [](char c) { return std::string_view("=\n\t\"';\\").find(c) != std::string_view::npos; }, ' ');
  Words words = split(text, ' ');
  std::erase(words, "");
  return words;
}

/// The words of a `run` command, which may be inside a shell's script. None for another command.
Words words_of_run(const Words& command) {
  Words words = std::ranges::count(command, "run") > 0 ? command : split_words(command);
  if (std::ranges::count(words, "run") == 0) return {};
  // It ends the flags of a wrapper such as tini, and not ours.
  std::erase(words, "--");
  return words;
}

/// Whether a flag or a variable of this name tells a server which Secret holds its key.
bool is_for_a_secret(std::string name) {
  std::ranges::replace(name, '_', '-');
  const Words parts = split(lower(name), '-');
  return contains(lower(name), "secret") && std::ranges::count(parts, "ca") == 0 &&
         !contains(lower(name), "namespace");
}

/// Those that a server reads through the API, as its flags or its environment name them.
void add_named(const json::value& container, const Words& words, const std::string& ns,
               std::set<std::string>& secrets) {
  const auto add = [&](const std::string& setting, const std::string& value) {
    if (is_for_a_secret(setting) && !value.empty() && !value.starts_with('-'))
      secrets.insert(contains(value, "/") ? value : ns + '/' + value);
  };
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (words[index - 1].starts_with('-')) add(words[index - 1], words[index]);
  }
  for (const json::value& variable : array_at(container, "/env"))
    add(string_at(variable, "/name"), string_at(variable, "/value"));
}

}  // namespace

std::set<std::string> secrets_of(const json::value& pod_spec, const std::string& ns,
                                 const std::string& ca_key, SecretOfRun secret_of_run) {
  std::set<std::string> secrets;
  const auto is_ca = [&](const json::value& selection) {
    const std::string key = string_at(selection, "/key");
    return key == ca_key || key == rotation::standard_key_names.ca_bundle;
  };
  const auto add = [&](const json::value& source, std::string_view name_field) {
    const json::array& items = array_at(source, "/items");
    const std::string name = string_at(source, name_field);
    const bool only_ca = items.empty() ? is_ca(source) : std::ranges::all_of(items, is_ca);
    if (!name.empty() && !only_ca) secrets.insert(ns + '/' + name);
  };
  for (const json::value& volume : array_at(pod_spec, "/volumes")) {
    add(object_at(volume, "/secret"), "/secretName");
    for (const json::value& source : array_at(volume, "/projected/sources"))
      add(object_at(source, "/secret"), "/name");
  }
  for (const std::string_view kind : {"/initContainers", "/containers"}) {
    for (const json::value& container : array_at(pod_spec, kind)) {
      for (const json::value& item : array_at(container, "/env"))
        add(object_at(item, "/valueFrom/secretKeyRef"), "/name");
      for (const json::value& item : array_at(container, "/envFrom"))
        add(object_at(item, "/secretRef"), "/name");
      const Words command = command_line(container, ns);
      const Words run = words_of_run(command);
      const std::string copied = run.empty() ? "" : secret_of_run(run, ns);
      secrets.insert(copied);
      if (copied.empty() && kind == "/containers") add_named(container, split_words(command), ns, secrets);
    }
  }
  secrets.erase("");
  return secrets;
}

}  // namespace webhook_init::adapters
