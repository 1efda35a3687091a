// How an archive takes up a match from another server of a cluster.
#include "protocol/text/text.hpp"
#include "server/journal/archive.hpp"
#include "sim/world/sendable.hpp"

namespace tickd {

std::string Archive::server_id() const {
  constexpr std::size_t kIdBytes = 16;
  const std::string path = folder().path_of("server-id");
  std::string id = disk().exists(path) ? disk().read(path, kIdBytes) : "";
  if (id.size() == kIdBytes) return id;
  id = hex(secret_number());
  const File file = disk().open(path, 0);
  disk().append(file, id);
  disk().sync(file);
  disk().sync_folder_of(path);
  return id;
}

std::optional<FileName> Archive::last_part_in(const std::string& folder, const std::string& match) const {
  std::optional<FileName> last;
  disk().for_each_file(folder, [&](const FileInfo& file) {
    const std::optional<FileName> name = FileName::parse(file.name);
    const bool is_part =
        name && name->match == match && (name->suffix == kLiveSuffix || name->suffix == kFinishedSuffix);
    if (is_part && (!last || name->part > last->part)) last = name;
  });
  return last;
}

RestoredMatch Archive::start_next_part(const Source& source, Recovered recovered) {
  auto [match, header] = take_up(source, std::move(recovered));
  // The match may have been here before, and a restart goes by the highest number.
  header.part = 1 + std::max(header.part, last_part_in(folder().path(), header.match).value_or(FileName{}).part);
  match.journal =
      std::make_unique<Journal>(common_, match.blueprint, std::move(header), match.image, match.roster, match.host);
  return std::move(match);
}

RestoredMatch Archive::adopt(const CommitPoint& commit, const HostState& host, TaskMaster& tasks) {
  const std::shared_ptr<const StoredBlueprint> content = stored_blueprint(commit.header);
  Recovered recovered{content, commit.header.blueprint, commit.header.build,
                      read_checkpoint(commit.checkpoint, commit.format, *content)};
  // The other server can still play on, so this is the moment to find out that this build could not.
  const World trial(*content->blueprint, {commit.header.seed, content->room_options(commit.header).game},
                    recovered.state.image);
  check_tick(trial, &tasks);
  return start_next_part({&commit.header, host, commit.tick, /*may_have_lost_ticks=*/false, commit.format},
                         std::move(recovered));
}

std::optional<RestoredMatch> Archive::adopt(const std::string& other_folder, const std::string& match,
                                            TaskMaster& tasks, Probe* probe, const RecoveryOptions& options) {
  const std::optional<FileName> name = last_part_in(other_folder, match);
  if (!name) throw EmptyJournal(quote(other_folder) + " has no journal of it");
  JournalFile file(disk().read(other_folder + '/' + name->text(), kJournalBytesMax));
  // A server that finds that it has lost a match ends its part as continued.
  if (file.ending && *file.ending != Ending::continued) return std::nullopt;
  Source source = source_in(file);
  // Ticks may have been played that its machine never passed on to the shared storage.
  source.may_have_lost_ticks = true;
  return start_next_part(source, recover(file, stored_blueprint(file.header), options, tasks, probe));
}

void Archive::discard(RestoredMatch adopted) {
  const std::string path = adopted.journal->live_path();
  adopted.journal.reset();
  disk().remove(path);
}

}  // namespace tickd
