// The few file operations that a journal needs, behind an interface so that tests can make each one fail.
#pragma once

#include <memory>
#include <string>

namespace tickd {

/// An open file, which a sync on another thread may keep open for a while.
using File = std::shared_ptr<const int>;

/// Each method throws `Error` with the system's reason.
class Disk {
 public:
  virtual ~Disk() = default;

  /// For appending, after cutting it to `size`. It is made if it does not exist.
  virtual File open(const std::string& path, std::size_t size);
  /// On an error, some of the bytes may have been written.
  virtual void append(const File& file, std::string_view bytes);
  virtual void sync(const File& file);
  virtual void rename(const std::string& from, const std::string& to);
  /// Makes the names in a file's folder survive a power cut.
  virtual void sync_folder_of(const std::string& path);
};

/// Throws `Error` if the descriptor is -1.
File adopt_file(int descriptor, const std::string& path);

}  // namespace tickd
