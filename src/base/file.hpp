#pragma once

#include <sys/types.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace webhook_init {

/// Owns a file descriptor; negative means none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// All of a large file. It grows in place, where a string would for a moment take twice its size.
class LargeFile {
 public:
  /// Reads standard input if `path` is "-". It stops soon after `limit` bytes, so check the size.
  LargeFile(const std::string& path, std::size_t limit);

  std::string_view bytes() const { return {bytes_.get(), size_}; }

 private:
  std::unique_ptr<char, decltype(&std::free)> bytes_{nullptr, std::free};
  std::size_t size_ = 0;
};

struct File {
  std::string name;
  std::string content;
  mode_t mode;
};

/// As plain files, in a directory that it makes if need be. It replaces none until it has written them all.
void replace_files(const std::filesystem::path& directory, const std::vector<File>& files);

/// The text of `errno`.
std::string last_system_error();

/// Both throw an Error that names the source, also past `limits::input_file_bytes`.
std::string read_bytes(const std::filesystem::path& path);
std::string read_standard_input();

/// Buffered. Throws an Error if it cannot.
void write_standard_output(std::string_view text);
void flush_standard_output();

/// As `read_bytes`, through `decode_text`.
std::string read_file(const std::filesystem::path& path);

/// Whether a text file of any size and encoding holds the lower-case ASCII `phrase`, in either case.
bool file_mentions(const std::filesystem::path& path, std::string_view phrase);

/// Adds a file's `size` to `total`, and throws an Error that names `source` past `limits::input_bytes`.
void count_input(std::size_t& total, std::size_t size, std::string_view source);

}  // namespace webhook_init
