#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "base/file.hpp"

namespace webhook_init {

/// A directory whose files change together. As in a Secret volume, each is a link through `..data`, which
/// points at a hidden directory with the real files.
class AtomicDirectory {
 public:
  /// Creates it if need be, unless `read_only`. Throws an Error if `names` could not be written there.
  AtomicDirectory(std::filesystem::path path, const std::vector<std::string>& names, Deadline& deadline,
                  bool read_only);

  const std::filesystem::path& path() const { return path_; }

  /// Keeps other runs out for as long as this object lives.
  void lock();
  /// Empty if there is no such file.
  std::string read(const std::string& name) const;
  /// Whether someone else put it there: ours are links.
  bool is_plain_file(const std::string& name) const;
  /// Returns whether the files were not already right. Also clears what a killed run left.
  bool write(const std::vector<File>& files);

 private:
  bool holds(const File& file) const;
  void adopt(const std::vector<File>& files) const;
  std::string stage(const std::vector<File>& files) const;
  void link(const std::string& name, const std::string& target) const;
  void sweep(const std::vector<File>& files) const;

  std::filesystem::path path_;
  Deadline& deadline_;
  bool read_only_;
  Descriptor lock_;
};

}  // namespace webhook_init
