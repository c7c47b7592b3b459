#include "base/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace webhook_init {
namespace {

Descriptor open_to_read(const std::filesystem::path& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw Error(reason::file_inaccessible, "cannot read {}: {}", path.string(), last_system_error());
  return file;
}

/// False at the end of the file.
bool append_block(std::string& content, int descriptor, const std::string& source) {
  std::array<char, 16384> block{};
  const ssize_t length = read(descriptor, block.data(), block.size());
  if (length < 0) throw Error(reason::file_inaccessible, "cannot read {}: {}", source, last_system_error());
  content.append(block.data(), length);
  return length > 0;
}

std::string read_all(int descriptor, const std::string& source) {
  std::string content;
  while (append_block(content, descriptor, source)) {
    if (content.size() > limits::input_file_bytes) {
      throw Error(reason::limit_exceeded,
                  "{} is larger than the limit of {} MiB; check that it is the file you meant", source,
                  limits::input_file_bytes / limits::mebibyte);
    }
  }
  return content;
}

void check_output(bool written) {
  if (!written)
    throw Error(reason::file_inaccessible, "cannot write to standard output: {}", last_system_error());
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

LargeFile::LargeFile(const std::string& path, std::size_t limit) {
  const Descriptor file = path == "-" ? Descriptor(dup(STDIN_FILENO)) : open_to_read(path);
  std::size_t capacity = 0;
  for (ssize_t length = 1; length > 0 && size_ <= limit; size_ += length) {
    if (size_ == capacity) {
      capacity += std::max<std::size_t>(capacity / 8, 4096);
      char* grown = static_cast<char*>(std::realloc(bytes_.get(), capacity));
      if (grown == nullptr) throw std::bad_alloc();
      std::ignore = bytes_.release();
      bytes_.reset(grown);
    }
    length = read(file.get(), bytes_.get() + size_, capacity - size_);
    if (length < 0)
      throw Error(reason::file_inaccessible, "cannot read {}: {}", path == "-" ? "standard input" : path,
                  last_system_error());
  }
}

void replace_files(const std::filesystem::path& directory, const std::vector<File>& files) {
  const auto staged = [&](const File& file) { return directory / ('.' + file.name + ".new"); };
  try {
    std::filesystem::create_directories(directory);
    for (const File& file : files) {
      std::ofstream stream(staged(file), std::ios::binary);
      stream << file.content;
      stream.close();
      if (!stream) throw std::system_error(errno, std::generic_category());
      std::filesystem::permissions(staged(file), static_cast<std::filesystem::perms>(file.mode));
    }
    for (const File& file : files) std::filesystem::rename(staged(file), directory / file.name);
  } catch (const std::system_error& error) {
    std::error_code absent;
    for (const File& file : files) std::filesystem::remove(staged(file), absent);
    throw Error(reason::file_inaccessible, "cannot write to {}: {}", directory.string(),
                error.code().message());
  }
}

std::string last_system_error() { return std::generic_category().message(errno); }

std::string read_bytes(const std::filesystem::path& path) { return read_all(open_to_read(path).get(), path); }

std::string read_standard_input() { return read_all(STDIN_FILENO, "standard input"); }

void write_standard_output(std::string_view text) {
  check_output(text.empty() || std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void flush_standard_output() { check_output(std::fflush(stdout) == 0); }

std::string read_file(const std::filesystem::path& path) {
  return decode_text(read_bytes(path), path.string());
}

bool file_mentions(const std::filesystem::path& path, std::string_view phrase) {
  const Descriptor file = open_to_read(path);
  for (std::string window; append_block(window, file.get(), path);) {
    std::erase(window, '\0');
    if (contains(lower(window), phrase)) return true;
    // The phrase may lie across two blocks.
    window.erase(0, window.size() - std::min(window.size(), phrase.size()));
  }
  return false;
}

void count_input(std::size_t& total, std::size_t size, std::string_view source) {
  total += size;
  if (total <= limits::input_bytes) return;
  throw Error(reason::limit_exceeded,
              "{} brings the input past the limit of {} MiB for all files together; name fewer files", source,
              limits::input_bytes / limits::mebibyte);
}

}  // namespace webhook_init
