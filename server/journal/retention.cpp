#include "server/journal/retention.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "server/journal/file_name.hpp"
#include "server/journal/records.hpp"
#include "server/log/log.hpp"

namespace tickd {
namespace {

using Days = std::chrono::duration<double, std::ratio<86'400>>;

/// No draft that is still wanted goes unwritten for this long.
constexpr std::chrono::hours kDraftAgeMax{1};

struct NamedFile {
  FileName name;
  FileInfo info;
};

struct OlderFirst {
  bool operator()(const NamedFile& a, const NamedFile& b) const {
    return std::tie(b.info.age, a.name.match, a.name.part) < std::tie(a.info.age, b.name.match, b.name.part);
  }
};

using FilesByAge = std::multiset<NamedFile, OlderFirst>;

struct Survey {
  /// Of the files that count towards the limit on size.
  std::uint64_t total_bytes = 0;
  std::set<std::string> live_matches;
  bool has_expired_file = false;
};

bool is_over(const NamedFile& file) {
  return file.name.suffix == kFinishedSuffix || file.name.suffix == kDamagedSuffix;
}

bool has_expired(const NamedFile& file, const JournalSettings& limits) {
  if (file.name.suffix == kDraftSuffix) return file.info.age > kDraftAgeMax;
  return is_over(file) && file.info.age > Days(limits.keep_days);
}

bool starts_as_own_file(Disk& disk, const std::string& path) {
  const std::string start = disk.read_start(path, kJournalMagic.size());
  // A crash or a full disk may have cut the file short.
  if (kJournalMagic.starts_with(start)) return true;
  // A power cut may have left zeros at the start of a draft, or of what is kept as damaged.
  return !path.ends_with(kFinishedSuffix) && start.find_first_not_of('\0') == std::string::npos;
}

/// Visits the files that have one of tickd's names.
void for_each_named_file(Disk& disk, const DataFolder& folder, const std::function<void(const NamedFile&)>& visit) {
  disk.for_each_file(folder.path(), [&](FileInfo info) {
    if (const std::optional<FileName> name = FileName::parse(info.name)) visit({*name, std::move(info)});
  });
}

Survey survey_folder(Disk& disk, const DataFolder& folder, const JournalSettings& limits) {
  Survey survey;
  for_each_named_file(disk, folder, [&](const NamedFile& file) {
    const bool is_live = file.name.suffix == kLiveSuffix;
    if (is_live) survey.live_matches.insert(file.name.match);
    if (is_live || is_over(file)) survey.total_bytes += file.info.bytes;
    if (has_expired(file, limits)) survey.has_expired_file = true;
  });
  return survey;
}

/// Lists the files that have expired, enough of the oldest others to meet the limit on size, and those of live matches.
/// The rest are left out, since a week's journals may be too many to hold in memory.
FilesByAge list_candidates(Disk& disk, const DataFolder& folder, const JournalSettings& limits, const Survey& survey) {
  const std::uint64_t excess_bytes = survey.total_bytes - std::min(survey.total_bytes, limits.keep_bytes_max);
  FilesByAge candidates;
  FilesByAge oldest;
  std::uint64_t oldest_bytes = 0;
  for_each_named_file(disk, folder, [&](const NamedFile& file) {
    const bool match_is_live = file.name.suffix == kLiveSuffix || survey.live_matches.contains(file.name.match);
    if (match_is_live || has_expired(file, limits)) {
      candidates.insert(file);
    } else if (is_over(file)) {
      oldest.insert(file);
      oldest_bytes += file.info.bytes;
      while (!oldest.empty() && oldest_bytes - oldest.rbegin()->info.bytes >= excess_bytes) {
        oldest_bytes -= oldest.rbegin()->info.bytes;
        oldest.erase(std::prev(oldest.end()));
      }
    }
  });
  candidates.merge(oldest);
  return candidates;
}

/// A part stays live if it could not be renamed. Only a later part tells a restart that the match has moved on from
/// it, so the last part of such a match must stay too.
std::map<std::string, std::uint64_t> last_parts_of_live_matches(const FilesByAge& files) {
  std::map<std::string, std::uint64_t> last_parts;
  for (const NamedFile& file : files) {
    if (file.name.suffix == kLiveSuffix) last_parts[file.name.match] = 0;
  }
  for (const NamedFile& file : files) {
    const auto last = last_parts.find(file.name.match);
    if (last != last_parts.end() && file.info.name.ends_with(kFinishedSuffix))
      last->second = std::max(last->second, file.name.part);
  }
  return last_parts;
}

}  // namespace

void delete_own_file(Disk& disk, const std::string& path, std::string_view why) {
  try {
    if (!starts_as_own_file(disk, path)) return;
    disk.remove(path);
    log::info("deleted {}: {}", path, why);
  } catch (const Error& error) {
    log::limited(LogLevel::warn, "retention: {}", error.what());
  }
}

void apply_retention(Disk& disk, const DataFolder& folder, const JournalSettings& limits) {
  const Survey survey = survey_folder(disk, folder, limits);
  if (!survey.has_expired_file && survey.total_bytes <= limits.keep_bytes_max) return;
  const FilesByAge files = list_candidates(disk, folder, limits, survey);
  const std::map<std::string, std::uint64_t> last_parts = last_parts_of_live_matches(files);

  std::uint64_t total_bytes = survey.total_bytes;
  for (const NamedFile& file : files) {
    const std::string path = folder.path_of(file.info.name);
    const bool too_old = has_expired(file, limits);
    if (file.name.suffix == kDraftSuffix && too_old) delete_own_file(disk, path, "it is an abandoned draft");
    if (!is_over(file)) continue;
    const auto last = last_parts.find(file.name.match);
    if (last != last_parts.end() && last->second == file.name.part) continue;

    if (!too_old && total_bytes <= limits.keep_bytes_max) continue;
    delete_own_file(disk, path,
                    too_old ? "it is older than journal.keep_days" : "the journals are over journal.keep_bytes_max");
    // A file that stays, as somebody else's does, must not cost newer journals their place.
    total_bytes -= std::min(total_bytes, file.info.bytes);
  }
}

}  // namespace tickd
