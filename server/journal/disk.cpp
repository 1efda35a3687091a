#include "server/journal/disk.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <system_error>
#include <tickd/error.hpp>

#include "files/text_file.hpp"
#include "protocol/text/text.hpp"

namespace tickd {
namespace {

struct SystemFile final : OpenFile {
  explicit SystemFile(int opened) : descriptor(opened) {}
  SystemFile(const SystemFile&) = delete;
  SystemFile& operator=(const SystemFile&) = delete;
  ~SystemFile() override { close(descriptor); }

  int descriptor;
};

int descriptor_of(const File& file) { return static_cast<const SystemFile&>(*file).descriptor; }

[[noreturn]] void throw_errno(std::string_view action, const std::string& path = "") {
  const std::string reason = std::generic_category().message(errno);
  const std::string object = path.empty() ? "" : ' ' + quote(path);
  throw Error("cannot " + std::string(action) + object + ": " + reason);
}

File open_with(const std::string& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0640);
  if (descriptor < 0) throw_errno("open", path);
  return std::make_shared<SystemFile>(descriptor);
}

/// Returns nothing if there is no such file.
std::optional<struct stat> status_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) return status;
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  throw_errno("look up", path);
}

void refuse_unless_regular(const std::string& path) {
  const std::optional<struct stat> status = status_of(path);
  if (status && !S_ISREG(status->st_mode)) throw Error("cannot read " + quote(path) + ": it is not a regular file");
}

}  // namespace

std::vector<FileInfo> Disk::list(const std::string& folder) {
  std::vector<FileInfo> files;
  for_each_file(folder, [&](FileInfo file) { files.push_back(std::move(file)); });
  return files;
}

void SystemDisk::make_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Error("cannot make the data directory " + quote(folder) + ": " + error.message());
}

File SystemDisk::lock(const std::string& path) {
  File file = open_with(path, O_WRONLY | O_CREAT | O_NONBLOCK);
  if (flock(descriptor_of(file), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) return nullptr;
  throw_errno("lock", path);
}

void SystemDisk::for_each_file(const std::string& folder, const std::function<void(FileInfo)>& visit) {
  std::error_code error;
  const auto now = std::chrono::system_clock::now();
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    FileInfo file{entry->path().filename()};
    // A file that cannot be looked up is still listed, so that whoever reads it learns what is wrong.
    struct stat status {};
    if (stat(entry->path().c_str(), &status) == 0) {
      file.bytes = static_cast<std::uint64_t>(status.st_size);
      const timespec& written = status.st_mtim;
      file.age =
          now.time_since_epoch() - std::chrono::seconds(written.tv_sec) - std::chrono::nanoseconds(written.tv_nsec);
    }
    visit(std::move(file));
  }
  if (error) throw Error("cannot list " + quote(folder) + ": " + error.message());
}

bool SystemDisk::exists(const std::string& path) { return status_of(path).has_value(); }

bool SystemDisk::is_at(const File& file, const std::string& path) {
  const std::optional<struct stat> named = status_of(path);
  if (!named) return false;
  struct stat opened {};
  if (fstat(descriptor_of(file), &opened) != 0) throw_errno("look up", path);
  return named->st_dev == opened.st_dev && named->st_ino == opened.st_ino;
}

std::string SystemDisk::read(const std::string& path, std::size_t bytes_max) {
  refuse_unless_regular(path);
  return read_file(path, bytes_max);
}

std::string SystemDisk::read_start(const std::string& path, std::size_t bytes_wanted) {
  refuse_unless_regular(path);
  return read_file_start(path, bytes_wanted);
}

File SystemDisk::open(const std::string& path, std::size_t size) {
  File file = open_with(path, O_WRONLY | O_CREAT | O_APPEND);
  const auto wanted = static_cast<off_t>(size);
  // A pipe or a device has no length, and cannot be cut.
  if (lseek(descriptor_of(file), 0, SEEK_END) <= wanted) return file;
  if (ftruncate(descriptor_of(file), wanted) != 0) throw_errno("cut", path);
  return file;
}

void SystemDisk::append(const File& file, std::string_view bytes) {
  if (!try_append(file, bytes)) throw_errno("write");
}

bool SystemDisk::try_append(const File& file, std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_of(file), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

void SystemDisk::sync(const File& file) {
  // EINVAL is from a pipe or a device, which has nothing to sync.
  if (fdatasync(descriptor_of(file)) != 0 && errno != EINVAL) throw_errno("sync");
}

void SystemDisk::rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw_errno("rename", from);
}

void SystemDisk::remove(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) throw_errno("delete", path);
}

void SystemDisk::sync_folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  const std::string folder = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  const File opened = open_with(folder, O_RDONLY | O_DIRECTORY);
  if (fsync(descriptor_of(opened)) != 0 && errno != EINVAL) throw_errno("sync", folder);
}

}  // namespace tickd
