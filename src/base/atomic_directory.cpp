#include "base/atomic_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "base/log.hpp"

namespace webhook_init {
namespace {

namespace fs = std::filesystem;

const std::string data_link = "..data";
/// Everything hidden that we make starts so, and nothing else is ever swept.
const std::string own_prefix = "..webhook-init-";
constexpr mode_t directory_mode = 0755;

/// While it lives, files get exactly the modes asked for.
class NoUmask {
 public:
  NoUmask() = default;
  NoUmask(const NoUmask&) = delete;
  NoUmask& operator=(const NoUmask&) = delete;
  ~NoUmask() { umask(previous_); }

 private:
  mode_t previous_ = umask(0);
};

void require(bool succeeded, const fs::path& path) {
  if (succeeded) return;
  throw Error(reason::file_inaccessible,
              "cannot write {}: {}. --cert-dir needs room, and user {} must be able to write there: mount an "
              "emptyDir, not a Secret, and set fsGroup if it is not open to all",
              path.string(), last_system_error(), geteuid());
}

std::string through_link(const std::string& name) { return data_link + '/' + name; }

std::string link_target(const fs::path& path) {
  std::error_code not_a_link;
  return fs::read_symlink(path, not_a_link);
}

bool is_file(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_regular_file(path, unreachable);
}

void make_directories(const fs::path& path) {
  if (path.empty() || access(path.c_str(), F_OK) == 0) return;
  make_directories(path.parent_path());
  require(mkdir(path.c_str(), directory_mode) == 0 || errno == EEXIST, path);
}

// No fsync: every run checks what it finds, and a run precedes every start of the server.
void write_file(const fs::path& path, const File& file) {
  const Descriptor output(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file.mode));
  // A default ACL overrides the mode given at creation.
  require(output && fchmod(output.get(), file.mode) == 0, path);
  for (std::string_view rest = file.content; !rest.empty();) {
    const ssize_t length = ::write(output.get(), rest.data(), rest.size());
    require(length > 0, path);
    rest.remove_prefix(length);
  }
}

}  // namespace

AtomicDirectory::AtomicDirectory(fs::path path, const std::vector<std::string>& names, Deadline& deadline,
                                 bool read_only)
    : path_(std::move(path)), deadline_(deadline), read_only_(read_only) {
  if (read_only_) return;
  const NoUmask exact_modes;
  make_directories(path_);
  require(access((path_ / ".").c_str(), R_OK | W_OK | X_OK) == 0, path_);
  for (const std::string& name : names) {
    if (fs::is_directory(fs::symlink_status(path_ / name))) {
      throw Error(reason::file_inaccessible, "{} is a directory, where a file must go; remove it",
                  (path_ / name).string());
    }
  }
}

void AtomicDirectory::lock() {
  if (lock_ || read_only_) return;
  Descriptor directory(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(static_cast<bool>(directory), path_);
  for (Wait wait(deadline_); flock(directory.get(), LOCK_EX | LOCK_NB) != 0;) {
    require(errno == EWOULDBLOCK, path_);
    wait.pause("another run to finish with " + path_.string());
  }
  lock_ = std::move(directory);
}

std::string AtomicDirectory::read(const std::string& name) const {
  return is_file(path_ / name) ? read_bytes(path_ / name) : std::string();
}

bool AtomicDirectory::is_plain_file(const std::string& name) const {
  std::error_code unreadable;
  return fs::is_regular_file(fs::symlink_status(path_ / name, unreadable)) &&
         access((path_ / name).c_str(), R_OK) == 0;
}

bool AtomicDirectory::holds(const File& file) const {
  const fs::path path = path_ / file.name;
  struct stat status{};
  return link_target(path) == through_link(file.name) && stat(path.c_str(), &status) == 0 &&
         (status.st_mode & ALLPERMS) == file.mode && std::cmp_equal(status.st_size, file.content.size()) &&
         access(path.c_str(), R_OK) == 0 && read(file.name) == file.content;
}

std::string AtomicDirectory::stage(const std::vector<File>& files) const {
  std::string name = fmt::format("{}{:08x}", own_prefix, std::random_device()());
  require(mkdir((path_ / name).c_str(), directory_mode) == 0, path_ / name);
  for (const File& file : files) write_file(path_ / name / file.name, file);
  return name;
}

void AtomicDirectory::link(const std::string& name, const std::string& target) const {
  if (link_target(path_ / name) == target) return;
  const fs::path temporary = path_ / (own_prefix + "link");
  unlink(temporary.c_str());
  require(symlink(target.c_str(), temporary.c_str()) == 0 &&
              rename(temporary.c_str(), (path_ / name).c_str()) == 0,
          path_ / name);
}

// Plain files can only be replaced one at a time. So their present content moves behind the link first.
void AtomicDirectory::adopt(const std::vector<File>& files) const {
  std::vector<File> present;
  bool plain = false;
  for (const File& file : files) {
    const fs::path path = path_ / file.name;
    if (!is_file(path) || access(path.c_str(), R_OK) != 0) continue;
    present.push_back({file.name, read(file.name), static_cast<mode_t>(fs::status(path).permissions())});
    plain = plain || link_target(path) != through_link(file.name);
  }
  if (plain) link(data_link, stage(present));
}

void AtomicDirectory::sweep(const std::vector<File>& files) const {
  const std::string current = link_target(path_ / data_link);
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    const bool renamed = link_target(entry) == through_link(name) && !is_file(entry) &&
                         std::ranges::find(files, name, &File::name) == files.end();
    if (!renamed && (!name.starts_with(own_prefix) || name == current)) continue;
    std::error_code failure;
    fs::remove_all(entry, failure);
    if (failure)
      log::warning(reason::cleanup_failed, "cannot clear {}: {}", entry.path().string(), failure.message());
  }
}

bool AtomicDirectory::write(const std::vector<File>& files) {
  lock();
  // A file that is no longer asked for may hold the private key.
  std::error_code absent;
  const bool right =
      std::ranges::all_of(files, [&](const File& file) { return holds(file); }) &&
      std::distance(fs::directory_iterator(path_ / data_link, absent), {}) <= std::ssize(files);
  if (read_only_) return !right;
  // Leftovers go first, as they may be what fills the disk.
  sweep(files);
  if (right) return false;
  const NoUmask exact_modes;
  try {
    const std::string staged = stage(files);
    adopt(files);
    for (const File& file : files) link(file.name, through_link(file.name));
    link(data_link, staged);
  } catch (const Error&) {
    sweep(files);
    throw;
  }
  sweep(files);
  return true;
}

}  // namespace webhook_init
