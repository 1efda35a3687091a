// A disk in memory, on which a test can fail any operation, kill the process, or cut the power:
//
//   disk->before_operation = [&](std::string_view operation, const std::string& path) {
//     if (operation == "sync") throw Error("cannot sync: Input/output error");
//   };
//   ...
//   disk->power_cut(random);
//   server.reset();
//   disk->restart();
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <tickd/error.hpp>
#include <tickd/random.hpp>

#include "server/journal/disk.hpp"

namespace tickd {

/// Any thread may use it. Paths are compared as text, and folders do not nest.
class FakeDisk final : public Disk {
 public:
  static constexpr std::size_t kPageBytes = 4096;

  /// It is given the name of the `Disk` method, with "append" for `try_append` too, and no lock is held. If it crashes
  /// the disk, the operation does nothing. If it throws, so does the operation: an append after half of its bytes.
  std::function<void(std::string_view operation, const std::string& path)> before_operation;

  /// The process dies. Its locks are released, its open files are dead for good, and until `restart` every operation
  /// does nothing. What it wrote is kept, though a later power cut can still lose what it did not sync.
  void crash() {
    const std::lock_guard guard(mutex_);
    running_ = false;
    ++process_;
  }

  /// A crash that also loses some of what was not synced: any pages, the end of a file, and changes of name.
  void power_cut(Random& random) {
    crash();
    const std::lock_guard guard(mutex_);
    files_.clear();
    for (const std::shared_ptr<Node>& node : nodes_) {
      node->path = node->possible_paths[random.below(static_cast<std::uint32_t>(node->possible_paths.size()))];
      lose_unsynced_data(*node, random);
      if (!node->path.empty()) give_path(node, std::string(node->path));
    }
    for (const std::shared_ptr<Node>& node : nodes_) node->possible_paths = {node->path};
    forget_deleted_nodes();
  }

  void restart() {
    const std::lock_guard guard(mutex_);
    running_ = true;
  }

  /// Makes every file older.
  void pass_time(std::chrono::duration<double> time) {
    const std::lock_guard guard(mutex_);
    now_ += time;
  }

  /// Deletes a folder and its files for good, as somebody else might while they are open.
  void delete_folder(const std::string& folder) {
    const std::lock_guard guard(mutex_);
    folders_.erase(folder);
    std::erase_if(files_, [&](const auto& file) { return folder_of(file.first) == folder; });
    for (const std::shared_ptr<Node>& node : nodes_) {
      if (!was_in(*node, folder)) continue;
      node->path.clear();
      node->possible_paths = {""};
    }
    forget_deleted_nodes();
  }

  void make_folder(const std::string& folder) override {
    if (const auto guard = begin("make_folder", folder)) folders_.insert(folder);
  }

  File lock(const std::string& path) override {
    const auto guard = begin("lock", path);
    if (!guard) return dead_file();
    const std::shared_ptr<Node> node = find_or_make(path);
    const std::shared_ptr<Handle> holder = node->lock_holder.lock();
    if (holder && holder->process == process_) return nullptr;
    auto handle = std::make_shared<Handle>(node, process_);
    node->lock_holder = handle;
    return handle;
  }

  void for_each_file(const std::string& folder, const std::function<void(FileInfo)>& visit) override {
    const auto guard = begin("for_each_file", folder);
    if (!guard) return;
    if (!folders_.contains(folder)) throw_missing(folder);
    for (const auto& [path, node] : files_) {
      if (folder_of(path) == folder) visit({path.substr(folder.size() + 1), node->bytes.size(), now_ - node->written});
    }
  }

  bool exists(const std::string& path) override {
    const auto guard = begin("exists", path);
    return guard && (files_.contains(path) || folders_.contains(path));
  }

  bool is_at(const File& file, const std::string& path) override {
    const auto guard = begin("is_at", file);
    // A dead process finds nothing amiss, so it sets about no repairs.
    return !guard || handle_of(file).node->path == path;
  }

  std::string read(const std::string& path, std::size_t bytes_max) override {
    const auto guard = begin("read", path);
    if (!guard) return "";
    const std::string& bytes = find(path)->bytes;
    if (bytes.size() > bytes_max) throw Error("'" + path + "' is larger than the limit");
    return bytes;
  }

  std::string read_start(const std::string& path, std::size_t bytes_wanted) override {
    const auto guard = begin("read_start", path);
    if (!guard) return "";
    return find(path)->bytes.substr(0, bytes_wanted);
  }

  File open(const std::string& path, std::size_t size) override {
    const auto guard = begin("open", path);
    if (!guard) return dead_file();
    const std::shared_ptr<Node> node = find_or_make(path);
    node->bytes.resize(std::min(node->bytes.size(), size));
    node->synced_bytes = std::min(node->synced_bytes, size);
    return std::make_shared<Handle>(node, process_);
  }

  void append(const File& file, std::string_view bytes) override {
    try {
      if (const auto guard = begin("append", file)) write_to(*handle_of(file).node, bytes);
    } catch (const Error&) {
      if (const auto guard = lock_if_alive(file)) write_to(*handle_of(file).node, bytes.substr(0, bytes.size() / 2));
      throw;
    }
  }

  bool try_append(const File& file, std::string_view bytes) noexcept override {
    try {
      append(file, bytes);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void sync(const File& file) override {
    const auto guard = begin("sync", file);
    if (!guard) return;
    Node& node = *handle_of(file).node;
    node.synced_bytes = node.bytes.size();
  }

  void rename(const std::string& from, const std::string& to) override {
    const auto guard = begin("rename", from);
    if (!guard) return;
    const std::shared_ptr<Node> node = find(from);
    files_.erase(from);
    give_path(node, to);
  }

  void remove(const std::string& path) override {
    if (const auto guard = begin("remove", path)) unlink(path);
  }

  void sync_folder_of(const std::string& path) override {
    const auto guard = begin("sync_folder_of", path);
    if (!guard) return;
    const std::string folder = folder_of(path);
    if (!folders_.contains(folder)) throw_missing(folder);
    for (const std::shared_ptr<Node>& node : nodes_) {
      if (was_in(*node, folder)) node->possible_paths = {node->path};
    }
    forget_deleted_nodes();
  }

 private:
  struct Handle;
  using Guard = std::unique_lock<std::mutex>;

  /// A file, whatever its name. An empty path means that it has none.
  struct Node {
    std::string path;
    /// Each path that it has had since its folder was synced. A power cut leaves it with any one of them.
    std::vector<std::string> possible_paths{""};
    std::string bytes;
    std::size_t synced_bytes = 0;
    std::chrono::duration<double> written{};
    std::weak_ptr<Handle> lock_holder;
  };

  struct Handle final : OpenFile {
    Handle(std::shared_ptr<Node> opened, std::uint64_t opener) : node(std::move(opened)), process(opener) {}

    std::shared_ptr<Node> node;
    std::uint64_t process;
  };

  static const Handle& handle_of(const File& file) { return static_cast<const Handle&>(*file); }
  static File dead_file() { return std::make_shared<Handle>(nullptr, 0); }

  static std::string folder_of(const std::string& path) {
    const std::size_t slash = path.rfind('/');
    return slash == std::string::npos ? "." : path.substr(0, slash);
  }

  static bool was_in(const Node& node, const std::string& folder) {
    for (const std::string& path : node.possible_paths) {
      if (!path.empty() && folder_of(path) == folder) return true;
    }
    return false;
  }

  [[noreturn]] static void throw_missing(const std::string& path) {
    throw Error("cannot find '" + path + "': No such file or directory");
  }

  static void lose_unsynced_data(Node& node, Random& random) {
    const auto unsynced = static_cast<std::uint32_t>(node.bytes.size() - node.synced_bytes);
    if (random.chance(0.5F)) node.bytes.resize(node.synced_bytes + random.below(unsynced + 1));
    for (std::size_t from = node.synced_bytes; from < node.bytes.size();) {
      const std::size_t page_end = std::min((from / kPageBytes + 1) * kPageBytes, node.bytes.size());
      if (random.chance(0.3F)) node.bytes.replace(from, page_end - from, page_end - from, '\0');
      from = page_end;
    }
    node.synced_bytes = node.bytes.size();
  }

  /// These four return a guard that holds the mutex, or one that does not if the operation is to do nothing.
  Guard lock_if_running() {
    Guard guard(mutex_);
    if (!running_) guard.unlock();
    return guard;
  }

  Guard lock_if_alive(const File& file) {
    Guard guard(mutex_);
    if (handle_of(file).process != process_) guard.unlock();
    return guard;
  }

  Guard begin(std::string_view operation, const std::string& path) {
    if (!lock_if_running()) return {};
    if (before_operation) before_operation(operation, path);
    return lock_if_running();
  }

  Guard begin(std::string_view operation, const File& file) {
    Guard guard = lock_if_alive(file);
    if (!guard || !before_operation) return guard;
    const std::string path = handle_of(file).node->path;
    guard.unlock();
    before_operation(operation, path);
    return lock_if_alive(file);
  }

  std::shared_ptr<Node> find(const std::string& path) const {
    const auto found = files_.find(path);
    if (found == files_.end()) throw_missing(path);
    return found->second;
  }

  std::shared_ptr<Node> find_or_make(const std::string& path) {
    if (files_.contains(path)) return find(path);
    if (!folders_.contains(folder_of(path))) throw_missing(path);
    auto node = std::make_shared<Node>();
    node->written = now_;
    nodes_.push_back(node);
    give_path(node, path);
    return node;
  }

  void give_path(const std::shared_ptr<Node>& node, const std::string& path) {
    unlink(path);
    files_[path] = node;
    node->path = path;
    node->possible_paths.push_back(path);
  }

  void unlink(const std::string& path) {
    const auto found = files_.find(path);
    if (found == files_.end()) return;
    found->second->path.clear();
    found->second->possible_paths.emplace_back();
    files_.erase(found);
  }

  void write_to(Node& node, std::string_view bytes) const {
    node.bytes += bytes;
    node.written = now_;
  }

  void forget_deleted_nodes() {
    std::erase_if(nodes_, [](const auto& node) { return node->possible_paths == std::vector<std::string>{""}; });
  }

  std::mutex mutex_;
  bool running_ = true;
  /// Counts from 1, and goes up with each crash.
  std::uint64_t process_ = 1;
  std::chrono::duration<double> now_{};
  std::set<std::string> folders_{"."};
  std::map<std::string, std::shared_ptr<Node>> files_;
  /// Oldest first. It has the deleted files too, for as long as a power cut could bring them back.
  std::vector<std::shared_ptr<Node>> nodes_;
};

}  // namespace tickd
