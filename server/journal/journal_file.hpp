#pragma once

#include <map>

#include "server/journal/header.hpp"
#include "server/journal/records.hpp"

namespace tickd {

/// A journal that has been read and checked, up to its last good record.
struct JournalFile {
  /// The inputs of consecutive ticks.
  struct Run {
    Tick first;
    Tick count;
    std::string_view inputs;
  };

  /// Throws `Error` unless the bytes are a journal, or the start of one that has its header.
  explicit JournalFile(std::string whole);
  JournalFile(const JournalFile&) = delete;
  JournalFile& operator=(const JournalFile&) = delete;

  /// Whether a crash left half a record at the end.
  bool torn() const { return good_bytes < bytes.size(); }

  std::string bytes;
  std::size_t good_bytes = 0;
  std::uint64_t chain = 0;
  Header header;
  /// 0 in a match's first file. A later one starts with a checkpoint.
  Tick first_tick = 0;
  Tick last_tick = 0;
  std::vector<Run> runs;
  std::map<Tick, std::uint64_t> hashes;
  /// The compressed pieces of each whole checkpoint.
  std::map<Tick, std::vector<std::string_view>> checkpoints;
  std::optional<Ending> ending;
};

/// The file holds nothing of a match: it was cut off before its header, or its first checkpoint, was whole.
class EmptyJournal : public Error {
 public:
  using Error::Error;
};

}  // namespace tickd
