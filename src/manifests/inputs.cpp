#include "manifests/inputs.hpp"

#include <filesystem>
#include <set>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace webhook_init::manifests {
namespace {

namespace fs = std::filesystem;

/// What to take from a directory, by name. Hidden names are never taken: a mounted ConfigMap repeats its
/// files there.
struct Filter {
  bool (*takes_file)(const fs::path& name);
  bool (*enters_directory)(const fs::path& name);
};

bool is_manifest(const fs::path& name) {
  const std::string extension = lower(name.extension().string());
  return (extension == ".yaml" || extension == ".yml" || extension == ".json") &&
         name.stem() != "kustomization" && name.stem() != "kustomizeconfig";
}

bool is_go_file(const fs::path& name) { return name.extension() == ".go" && !name.string().starts_with('_'); }

bool is_go_directory(const fs::path& name) {
  return name != "vendor" && name != "testdata" && !name.string().starts_with('_');
}

void check_count(std::size_t count, const std::string& path) {
  if (count <= limits::input_files) return;
  throw Error(reason::limit_exceeded,
              "{} brings the input past the limit of {} files; name a narrower directory", path,
              limits::input_files);
}

std::set<std::string> files_in(const std::string& directory, Filter filter) {
  std::set<std::string> files;
  for (fs::recursive_directory_iterator entry(directory), end; entry != end; ++entry) {
    const fs::path name = entry->path().filename();
    const bool hidden = name.string().starts_with('.');
    if (hidden || !filter.enters_directory(name)) entry.disable_recursion_pending();
    if (!hidden && filter.takes_file(name) && !entry->is_directory())
      files.insert(entry->path().lexically_normal());
    check_count(files.size(), directory);
  }
  return files;
}

std::vector<Input> inputs_of(const std::vector<std::string>& paths, Filter filter) {
  std::vector<Input> inputs;
  std::set<std::string> seen;
  const auto add = [&](const std::string& path, bool from_directory) {
    if (seen.insert(fs::absolute(path).lexically_normal()).second) inputs.push_back({path, from_directory});
  };
  for (const std::string& path : paths) {
    if (path.empty())
      throw Error(reason::input_invalid,
                  "a path is empty; name a file, a directory, or - for standard input");
    try {
      if (path != "-" && fs::is_directory(path)) {
        for (const std::string& file : files_in(path, filter)) add(file, true);
      } else {
        add(path, false);
      }
    } catch (const fs::filesystem_error& failure) {
      throw Error(reason::input_invalid, "cannot read all of {}: {}", path, failure.code().message());
    }
    check_count(inputs.size(), path);
  }
  return inputs;
}

}  // namespace

std::string Input::name() const { return path == "-" ? "standard input" : path; }

std::string Input::bytes() const { return path == "-" ? read_standard_input() : read_bytes(path); }

std::optional<std::string> Input::text_with(std::string_view phrase) const {
  // A pipe can be read only once, and may never end.
  std::error_code left_to_the_read;
  if (path != "-" && fs::is_regular_file(path, left_to_the_read) && !file_mentions(path, phrase))
    return std::nullopt;
  return decode_text(bytes(), name());
}

std::vector<Input> manifest_inputs(const std::vector<std::string>& paths) {
  return inputs_of(paths, {is_manifest, [](const fs::path&) { return false; }});
}

std::vector<Input> source_inputs(const std::vector<std::string>& paths) {
  std::vector<std::string> roots = paths;
  for (std::string& root : roots) {
    if (root.ends_with("/...")) root.resize(root.rfind('/') + 1);
  }
  return inputs_of(roots, {is_go_file, is_go_directory});
}

}  // namespace webhook_init::manifests
