#include "server/journal/disk.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>
#include <tickd/error.hpp>

#include "protocol/text/text.hpp"

namespace tickd {
namespace {

[[noreturn]] void fail(const std::string& what) {
  throw Error("cannot " + what + ": " + std::generic_category().message(errno));
}

}  // namespace

File adopt_file(int descriptor, const std::string& path) {
  if (descriptor < 0) fail("open " + quote(path));
  return {new int(descriptor), [](const int* held) {
            close(*held);
            delete held;
          }};
}

File Disk::open(const std::string& path, std::size_t size) {
  File file = adopt_file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640), path);
  if (lseek(*file, 0, SEEK_END) > static_cast<off_t>(size) && ftruncate(*file, static_cast<off_t>(size)) != 0)
    fail("cut " + quote(path));
  return file;
}

void Disk::append(const File& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(*file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write");
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
}

void Disk::sync(const File& file) {
  // EINVAL is from a pipe or a device, which has nothing to sync.
  if (fdatasync(*file) != 0 && errno != EINVAL) fail("sync");
}

void Disk::rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail("rename " + quote(from));
}

void Disk::sync_folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  const std::string folder = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  if (fsync(*adopt_file(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder)) != 0 && errno != EINVAL)
    fail("sync " + quote(folder));
}

}  // namespace tickd
