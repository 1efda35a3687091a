// A server's data directory: starts journals, restores the matches that were live, and deletes old files.
#pragma once

#include "server/journal/journal.hpp"
#include "sim/tasks/task_master.hpp"

namespace tickd {

/// A match as a restart finds it.
struct RestoredMatch {
  std::shared_ptr<const Blueprint> blueprint;
  RoomOptions options;
  WorldImage image;
  Roster roster;
  std::unique_ptr<Journal> journal;
};

/// Sorts by the time that it was made.
std::string new_match_id();

class Archive {
 public:
  /// Makes the directory if it is missing, and locks it. Throws `Error`.
  Archive(const Settings& settings, std::shared_ptr<const Blueprint> blueprint, std::shared_ptr<Disk> disk);

  /// Gives the matches that have just ended a moment to reach the disk.
  ~Archive() { syncer_.finish(std::chrono::seconds(2)); }

  std::unique_ptr<Journal> start(std::shared_ptr<const Blueprint> blueprint, Header header);
  /// Oldest first. What cannot be restored is logged, and its file is left as it is. So are
  /// those that are not reached before `interrupted`.
  std::vector<RestoredMatch> restore(TaskMaster& tasks, const std::function<bool()>& interrupted);
  /// Starts deleting, in the background, the finished journals that are past the limits on age or size.
  void prune();

  /// Where the crashes that a match causes are counted.
  std::string crash_file(const std::string& match) const;

 private:
  std::optional<RestoredMatch> restore_file(const std::string& path, TaskMaster& tasks);
  RestoredMatch rebuild(const JournalFile& file, TaskMaster& tasks);
  const StoredBlueprint& stored_blueprint(const Header& header);
  void retire(const std::string& path, std::string_view suffix) const;

  const Settings* settings_;
  std::shared_ptr<const Blueprint> blueprint_;

  File lock_;
  Background encoder_{1};
  /// Several, since a file system can commit their syncs together.
  Background syncer_{4};
  JournalCommon common_;
  std::future<void> pruning_;
  /// While restoring: by their packed bytes, since most rooms have the same.
  std::map<std::string, StoredBlueprint> stored_blueprints_;
};

}  // namespace tickd
