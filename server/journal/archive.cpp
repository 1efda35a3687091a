#include "server/journal/archive.hpp"

#include "protocol/text/text.hpp"
#include "server/journal/retention.hpp"
#include "server/log/log.hpp"

namespace tickd {
namespace {

/// More requests than any lost ticks can have made.
constexpr std::uint64_t kRequestsSkipped = std::uint64_t{1} << 32U;

std::vector<std::string> notes_on(const Recovered& recovered) {
  std::vector<std::string> notes = recovered.state.doubts;
  const std::vector<std::string>& additions = recovered.content->additions;
  // Rules that hear of reloads get all of the new content before their first tick.
  if (!additions.empty() && !recovered.content->blueprint->notice_number(type_of<Reloaded>))
    notes.push_back("it keeps the content that it began with, and gains " + join(additions, ", "));
  return notes;
}

}  // namespace

std::string new_match_id() {
  const auto now =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  return hex(static_cast<std::uint64_t>(now.count())).substr(4) + hex(secret_number()).substr(4);
}

Archive::Archive(const Settings& settings, std::shared_ptr<const Blueprint> blueprint, std::shared_ptr<Disk> disk,
                 Background& threads, WallClock wall_clock)
    : blueprint_(std::move(blueprint)), common_{settings.journal, {std::move(disk)}, &threads, std::move(wall_clock)} {
  common_.destination.folder = std::make_shared<DataFolder>(common_.destination.disk, std::string(settings.data_dir));
  // The first call reads the whole program, which no room should wait for.
  this_build();
}

std::string Archive::crash_file(const std::string& match) const {
  return folder().path_of(match + std::string(kCrashSuffix));
}

std::unique_ptr<Journal> Archive::start(std::shared_ptr<const Blueprint> blueprint, Header header) const {
  return std::make_unique<Journal>(common_, std::move(blueprint), std::move(header));
}

std::vector<LiveFile> Archive::find_live() {
  struct Parts {
    std::map<std::uint64_t, LiveFile> live;
    std::uint64_t last = 0;
  };
  using MatchAndRoom = std::pair<std::string, std::string>;
  std::map<MatchAndRoom, Parts> parts_by_match;
  std::vector<std::string> drafts;
  disk().for_each_file(folder().path(), [&](const FileInfo& file) {
    const std::optional<FileName> name = FileName::parse(file.name);
    const std::string path = folder().path_of(file.name);
    if (!name) {
      if (file.name.ends_with(kLiveSuffix))
        log::write(LogLevel::error, fmt::format("cannot restore {}: its name is not the one that it was given", path));
    } else if (name->suffix == kDraftSuffix) {
      drafts.push_back(path);
    } else if (name->suffix == kLiveSuffix) {
      parts_by_match[{name->match, name->room}].live[name->part] = {path, name->match, file.age};
    }
  });
  for (const std::string& path : drafts) delete_own_file(disk(), path, "it is an abandoned draft");

  // The names alone say which part is the last, so that is known even if it cannot be read. The folder is read again
  // for them, since the matches that are over may be too many to hold in memory.
  disk().for_each_file(folder().path(), [&](const FileInfo& file) {
    const std::optional<FileName> name = FileName::parse(file.name);
    if (!name || name->suffix == kDraftSuffix || name->suffix == kDamagedSuffix) return;
    const auto found = parts_by_match.find({name->match, name->room});
    if (found != parts_by_match.end()) found->second.last = std::max(found->second.last, name->part);
  });

  std::vector<LiveFile> live;
  for (const auto& [match_and_room, parts] : parts_by_match) {
    for (const auto& [part, file] : parts.live) {
      if (part < parts.last) {
        retire_superseded(file.path);
      } else {
        live.push_back(file);
      }
    }
  }
  return live;
}

void Archive::retire_superseded(const std::string& path) const {
  try {
    // The later part's name must reach the disk first, or a power cut could leave neither of them live.
    disk().sync_folder_of(path);
  } catch (const Error& error) {
    log::write(LogLevel::error, error.what());
    return;
  }
  rename_live(path, kFinishedSuffix);
}

void Archive::rename_live(const std::string& path, std::string_view suffix) const {
  try {
    disk().rename(path, path.substr(0, path.size() - kLiveSuffix.size()) + std::string(suffix));
  } catch (const Error& error) {
    // The file stays live, so the next start tries again.
    log::write(LogLevel::error, error.what());
  }
}

void Archive::set_aside(const LiveFile& live) { rename_live(live.path, kSetAsideSuffix); }
void Archive::finish(const LiveFile& live) { rename_live(live.path, kFinishedSuffix); }

std::optional<RestoredMatch> Archive::restore(const LiveFile& live, TaskMaster& tasks, Probe* probe,
                                              const RecoveryOptions& options) {
  std::optional<JournalFile> file;
  try {
    file.emplace(disk().read(live.path, kJournalBytesMax));
  } catch (const EmptyJournal& empty) {
    log::warn("{} holds no match: {}", live.path, empty.what());
    rename_live(live.path, kDamagedSuffix);
    return std::nullopt;
  }
  if (file->header.game != blueprint_->game().name) throw Error("it is of the game " + quote(file->header.game));
  if (live.path != common_.destination.path(file->header, kLiveSuffix))
    throw Error("its name is not the one that it was given");
  if (file->ending) {
    rename_live(live.path, kFinishedSuffix);
    return std::nullopt;
  }

  if (file->has_hole) {
    log::warn("{} has a hole at byte {}, as a power cut leaves, so it ends at tick {}", live.path, file->good_bytes,
              file->last_tick);
  } else if (file->torn()) {
    log::warn("{} has a torn tail, so it ends at tick {}", live.path, file->last_tick);
  }
  if (file->attempt) {
    log::warn("tick {} of room {} never ended, so its inputs are dropped; `replay` runs them from part {} of match {}",
              file->attempt->first, quote(file->header.room), file->header.part, live.match);
  }
  return resume(*file, recover(*file, stored_blueprint(file->header), options, tasks, probe));
}

std::shared_ptr<const StoredBlueprint> Archive::stored_blueprint(const Header& header) {
  std::unique_lock lock(stored_blueprints_mutex_);
  if (auto known = stored_blueprints_[*header.blueprint].lock()) return known;
  // This runs the game's setup, which must not hold up the restoring of other rooms if it hangs.
  lock.unlock();
  auto made = std::make_shared<const StoredBlueprint>(*header.blueprint, blueprint_->game(), blueprint_->settings());
  const std::uint32_t tick_rate = made->blueprint->sim().tick_rate;
  if (tick_rate != blueprint_->sim().tick_rate)
    throw Error("it was played with a sim.tick_rate of " + std::to_string(tick_rate));
  lock.lock();
  std::weak_ptr<const StoredBlueprint>& entry = stored_blueprints_[*header.blueprint];
  if (auto made_meanwhile = entry.lock()) return made_meanwhile;
  entry = made;
  return made;
}

Archive::Source Archive::source_in(const JournalFile& file) {
  return {&file.header, file.host, file.last_tick + file.ticks_beyond_hole, file.has_hole, file.format};
}

std::pair<RestoredMatch, Header> Archive::take_up(const Source& source, Recovered recovered) {
  Header header = *source.header;
  RestoredMatch match;
  // This pointer keeps the whole stored blueprint alive, for the next room that has the same.
  match.blueprint = std::shared_ptr<const Blueprint>(recovered.content, recovered.content->blueprint.get());
  match.options = stored_blueprint(header)->room_options(header);
  match.image = std::move(recovered.state.image);
  match.roster = std::move(recovered.state.roster);
  match.notes = notes_on(recovered);
  for (const std::string& note : match.notes) log::limited(LogLevel::warn, "room {}: {}", quote(header.room), note);
  match.host = source.host;
  std::erase_if(match.host.leaving, [&](PlayerId player) { return !match.roster.seats.contains(player); });
  match.ticks_lost = source.last_recorded - std::min(source.last_recorded, match.image.tick);
  match.build_changed = header.build != this_build() || recovered.build != this_build();
  // The lost ticks may have made requests, whose keys must not come round again for other ones.
  if (match.ticks_lost != 0 || source.may_have_lost_ticks) match.image.requests_made += kRequestsSkipped;

  header.blueprint = recovered.packed_content;
  if (match.build_changed || source.format != kJournalFormat) {
    header.build = this_build();
    header.options = pack_options(match.options.game);
    header.blueprint = std::make_shared<const std::string>(pack_blueprint(*match.blueprint));
  }
  return {std::move(match), std::move(header)};
}

RestoredMatch Archive::resume(const JournalFile& file, Recovered recovered) {
  Source source = source_in(file);
  source.may_have_lost_ticks = file.has_hole || recovered.is_from_store;
  auto [match, header] = take_up(source, std::move(recovered));
  // A file is one build's unbroken work, so that it can be verified with that build, and an attempt stays its last
  // tick.
  const bool went_back = match.ticks_lost != 0 || source.may_have_lost_ticks;
  const bool has_begun_tick = file.attempt || file.contents.contains(file.last_tick);
  const bool same_file = !match.build_changed && file.format == kJournalFormat && !went_back && !has_begun_tick;
  if (file.has_hole) keep_damaged_copy(file);
  match.journal =
      std::make_unique<Journal>(common_, match.blueprint, std::move(header),
                                Journal::Resumption{&file, &match.image, &match.roster, &match.host, same_file});
  return std::move(match);
}

/// The file itself is about to be cut at its hole.
void Archive::keep_damaged_copy(const JournalFile& file) const {
  const std::string path = common_.destination.path(file.header, kDamagedSuffix);
  try {
    const File copy = disk().open(path, 0);
    disk().append(copy, file.bytes);
    disk().sync(copy);
    log::warn("the file as it was found is kept as {}", path);
  } catch (const Error& error) {
    log::warn("cannot keep the damaged file as {}: {}", path, error.what());
  }
}

void Archive::prune() {
  if (is_pending(pruning_)) return;
  pruning_ = common_.threads->run([destination = common_.destination, limits = common_.settings] {
    try {
      // If another server has taken the folder, nothing in it is this one's to delete.
      destination.folder->reclaim();
      apply_retention(*destination.disk, *destination.folder, limits);
      destination.folder->make_owed_renames();
    } catch (const Error& error) {
      log::limited(LogLevel::error, "cannot tidy the data directory: {}", error.what());
    }
  });
}

}  // namespace tickd
