// Every file operation that journals and their archive make, behind an interface, so that a test can fail each one
// and cut the power.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tickd {

/// Only the disk that opened a file knows what is in this. Destroying it closes the file.
class OpenFile {
 public:
  virtual ~OpenFile() = default;
};

/// It is shared, because a sync on another thread may keep the file open for a while.
using File = std::shared_ptr<OpenFile>;

struct FileInfo {
  /// Without its folder.
  std::string name;
  std::uint64_t bytes = 0;
  /// The time since it was last written.
  std::chrono::duration<double> age{};
};

/// Any thread may call any method. Each throws `Error` with the system's reason.
class Disk {
 public:
  virtual ~Disk() = default;

  /// Makes its parents too. A folder that exists is left as it is.
  virtual void make_folder(const std::string& folder) = 0;
  /// Makes the file if it is missing, and holds its lock while it stays open. Returns null if somebody else holds it.
  virtual File lock(const std::string& path) = 0;
  /// Holds one file's details at a time, so it suits a folder of any size. `visit` must not use the disk.
  virtual void for_each_file(const std::string& folder, const std::function<void(FileInfo)>& visit) = 0;
  std::vector<FileInfo> list(const std::string& folder);
  virtual bool exists(const std::string& path) = 0;
  /// Whether the path still leads to this open file, which somebody may have deleted or replaced.
  virtual bool is_at(const File& file, const std::string& path) = 0;

  /// Refuses a file of more than `bytes_max`, and anything but a regular file, since reading a pipe may never end.
  virtual std::string read(const std::string& path, std::size_t bytes_max) = 0;
  /// As `read`, but only the first bytes of a file of any size.
  virtual std::string read_start(const std::string& path, std::size_t bytes_wanted) = 0;

  /// Opens a file for appending, after cutting it to `size`. It is made if it does not exist.
  virtual File open(const std::string& path, std::size_t size) = 0;
  /// On an error, some of the bytes may have been written.
  virtual void append(const File& file, std::string_view bytes) = 0;
  /// As `append`, but it returns whether it worked.
  virtual bool try_append(const File& file, std::string_view bytes) noexcept = 0;
  virtual void sync(const File& file) = 0;

  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// A file that is already gone is no error.
  virtual void remove(const std::string& path) = 0;
  /// Makes the names in a file's folder survive a power cut.
  virtual void sync_folder_of(const std::string& path) = 0;
};

class SystemDisk final : public Disk {
 public:
  void make_folder(const std::string& folder) override;
  File lock(const std::string& path) override;
  void for_each_file(const std::string& folder, const std::function<void(FileInfo)>& visit) override;
  bool exists(const std::string& path) override;
  bool is_at(const File& file, const std::string& path) override;
  std::string read(const std::string& path, std::size_t bytes_max) override;
  std::string read_start(const std::string& path, std::size_t bytes_wanted) override;
  File open(const std::string& path, std::size_t size) override;
  void append(const File& file, std::string_view bytes) override;
  /// A signal handler may call this.
  bool try_append(const File& file, std::string_view bytes) noexcept override;
  void sync(const File& file) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync_folder_of(const std::string& path) override;
};

}  // namespace tickd
