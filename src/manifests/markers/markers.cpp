#include "manifests/markers/markers.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "base/error.hpp"
#include "manifests/markers/go_source.hpp"
#include "manifests/markers/webhook_marker.hpp"
#include "manifests/schema.hpp"

namespace webhook_init::manifests {
namespace {

constexpr std::size_t npos = std::string_view::npos;

struct Marker {
  /// `FILE:LINE`.
  std::string place;
  bool names_configuration;
  std::string arguments;
};

/// The arguments, if the comment is the marker `name`, which ends at the last colon before the first `=`.
std::optional<std::string> arguments_of(const Comment& comment, std::string_view name) {
  const std::string_view text = comment.text;
  const std::size_t equals = text.find('=');
  const bool matches =
      text.substr(0, equals) == name || (equals != npos && text.substr(0, text.rfind(':', equals)) == name);
  if (comment.in_block || !matches) return std::nullopt;
  return std::string(text.substr(std::min(name.size() + 1, text.size())));
}

/// Slashes after `//` are how people switch a marker off, so those pass in silence.
bool resembles_marker(const Comment& comment) {
  const std::size_t start = comment.text.find_first_not_of(comment.in_block ? "+ \t*/" : "+ \t");
  return start != npos && lower(comment.text).substr(start).starts_with(marker_phrase) &&
         (comment.text.starts_with('+') || comment.text.find('=') != npos);
}

bool has_key_beyond(const Marker& marker, std::span<const Key> keys, std::span<const Key> other_keys) {
  return std::ranges::any_of(keys, [&](const Key& key) {
    return std::ranges::find(other_keys, key.name, &Key::name) == other_keys.end() &&
           mentions(marker.arguments, key.name);
  });
}

/// Moves out the lines of the older form. A line with only shared keys goes by the company it keeps.
std::vector<Marker> take_older(std::vector<Marker>& markers) {
  const auto is_current = [](const Marker& marker) {
    return marker.names_configuration || has_key_beyond(marker, webhook_keys, older_keys);
  };
  const auto is_older = [&](const Marker& marker) {
    return !is_current(marker) && has_key_beyond(marker, older_keys, webhook_keys);
  };
  std::vector<Marker> older;
  if (std::ranges::none_of(markers, is_older)) return older;
  std::ranges::remove_copy_if(markers, std::back_inserter(older), is_current);
  std::erase_if(markers, std::not_fn(is_current));
  return older;
}

template <typename Action>
void at_place(const Marker& marker, Action action) {
  try {
    action();
  } catch (const Error& failure) {
    throw Error(reason::input_invalid, "{}: {}", marker.place, failure.what());
  }
}

/// What is gathered for one kind.
struct ConfigurationBuilder {
  std::string_view kind;
  std::string_view default_name;
  std::string name;
  /// Where each directory names the configuration.
  StringMap named_at;
  std::multimap<std::string, json::value> webhooks;
};

class Reader {
 public:
  void read(const SourceFile& file) {
    if (file.text.find('\0') != npos)
      throw Error(reason::input_invalid, "{} is not UTF-8 text; save it as UTF-8", file.path);
    const std::size_t name_start = file.path.rfind('/') + 1;
    directory_ = file.path.substr(0, name_start);
    const std::vector<CommentGroup> groups =
        with_context(file.path, [&] { return comment_groups(file.text, marker_bytes_); });
    const bool built = !file.from_directory || is_built(file.path.substr(name_start), groups);
    for (const CommentGroup& group : groups) {
      std::vector<Marker> markers = markers_in(group, file.path);
      if (built) {
        read_group(std::move(markers), group.placement);
      } else {
        skip(markers, "Go leaves this file out of the build; name the file itself to read it");
      }
    }
  }

  MarkerResult finish() && {
    for (const ConfigurationBuilder* builder : {&mutating_, &validating_}) {
      json::array webhooks;
      for (const auto& named : builder->webhooks) webhooks.push_back(named.second);
      if (webhooks.empty()) continue;
      const std::string_view name = builder->name.empty() ? builder->default_name : builder->name;
      result_.sources.configurations.emplace_back(json::object{{"apiVersion", api_version},
                                                               {"kind", builder->kind},
                                                               {"metadata", json::object{{"name", name}}},
                                                               {"webhooks", std::move(webhooks)}});
    }
    return std::move(result_);
  }

 private:
  ConfigurationBuilder& builder_for(bool mutating) { return mutating ? mutating_ : validating_; }

  void skip(const std::vector<Marker>& markers, std::string_view reason) {
    for (const Marker& marker : markers) {
      result_.warnings.push_back(
          fmt::format("{}: marker skipped, as by controller-gen: {}", marker.place, reason));
    }
  }

  std::vector<Marker> markers_in(const CommentGroup& group, const std::string& path) {
    std::vector<Marker> markers;
    for (const Comment& comment : group.comments) {
      const auto place = [&] { return fmt::format("{}:{}", path, comment.line); };
      if (const auto webhook = arguments_of(comment, "+kubebuilder:webhook")) {
        markers.push_back({place(), false, *webhook});
      } else if (const auto configuration = arguments_of(comment, "+kubebuilder:webhookconfiguration")) {
        markers.push_back({place(), true, *configuration});
      } else if (resembles_marker(comment)) {
        skip({{place()}}, "write it exactly as `// +kubebuilder:webhook:KEY=VALUE`");
      }
    }
    return markers;
  }

  void read_group(std::vector<Marker> markers, Placement placement) {
    read_older(take_older(markers));
    switch (placement) {
      case Placement::doc:
        return skip(markers, "it touches the declaration below; put an empty line between them");
      case Placement::inside:
        return skip(markers, "it is inside a declaration; move it to a line of its own at the top level");
      case Placement::free:
        for (const Marker& marker : markers) at_place(marker, [&] { read_current(marker); });
    }
  }

  void read_current(const Marker& marker) {
    if (!marker.names_configuration)
      return add(marked_webhook(parse_arguments(marker.arguments, webhook_keys)), marker);
    const json::value arguments = parse_arguments(marker.arguments, configuration_keys);
    require_keys(arguments, configuration_keys);
    ConfigurationBuilder& builder = builder_for(flag_at(arguments, "/mutating"));
    if (const auto [earlier, first] = builder.named_at.emplace(directory_, marker.place); !first) {
      throw Error(reason::input_invalid, "{} already names this package's {}; remove one", earlier->second,
                  builder.kind);
    }
    rename(builder, string_at(arguments, "/name"), marker);
  }

  void read_older(const std::vector<Marker>& lines) {
    json::value arguments = json::object();
    for (const Marker& line : lines) at_place(line, [&] { read_older_line(line, arguments.get_object()); });
    if (lines.empty()) return;
    at_place(lines.front(), [&] {
      if (const auto marked = older_marked_webhook(arguments)) {
        add(*marked, lines.front());
        result_.sources.older_webhooks.push_back(
            fmt::format("{}/{}", builder_for(marked->mutating).kind, string_at(arguments, "/name")));
      }
    });
  }

  void read_older_line(const Marker& line, json::object& group) {
    const json::value arguments = parse_arguments(line.arguments, older_keys);
    check_older_choices(arguments);
    for (const auto& [key, value] : arguments.get_object()) {
      const bool for_server = is_server_key(key);
      if ((for_server ? server_keys_ : group).emplace(key, value).first->value() != value) {
        throw Error(reason::input_invalid, "{} already has another value; {}", std::string_view(key),
                    for_server ? "remove one" : "put an empty line between webhooks");
      }
    }
    for (const bool mutating : {true, false}) {
      const std::string name = string_at(
          arguments, mutating ? "/mutating-webhook-config-name" : "/validating-webhook-config-name");
      if (!name.empty()) rename(builder_for(mutating), name, line);
    }
    result_.sources.defaults = server_defaults_from(server_keys_);
  }

  void rename(ConfigurationBuilder& builder, const std::string& name, const Marker& marker) {
    if (!builder.name.empty() && builder.name != name) {
      result_.warnings.push_back(fmt::format("{}: this replaces the name {}, since all markers share one {}",
                                             marker.place, builder.name, builder.kind));
    }
    builder.name = name;
  }

  void add(const MarkedWebhook& marked, const Marker& marker) {
    ConfigurationBuilder& builder = builder_for(marked.mutating);
    const std::string name = string_at(marked.webhook, "/name");
    std::vector<std::string> invalid_values = invalid_values_of(marked.webhook);
    if (builder.webhooks.contains(name))
      invalid_values.push_back(fmt::format("name {} is used twice; rename one", name));
    for (const std::string& invalid_value : invalid_values)
      result_.sources.invalid_values.push_back(marker.place + ": " + invalid_value);
    builder.webhooks.emplace(name, marked.webhook);
  }

  MarkerResult result_;
  ConfigurationBuilder mutating_{mutating_kind, "mutating-webhook-configuration"};
  ConfigurationBuilder validating_{validating_kind, "validating-webhook-configuration"};
  json::object server_keys_;
  std::string directory_;
  std::size_t marker_bytes_ = 0;
};

}  // namespace

MarkerResult read_markers(const std::vector<SourceFile>& files) {
  Reader reader;
  for (const SourceFile& file : files) reader.read(file);
  return std::move(reader).finish();
}

}  // namespace webhook_init::manifests
