// A journal's checksummed records. docs/journal.md specifies every byte.
#pragma once

#include <optional>

#include "protocol/codec/bytes.hpp"

namespace tickd {

inline constexpr std::uint32_t kJournalFormat = 2;
inline constexpr std::size_t kJournalBytesMax = std::size_t{4} << 30U;

enum class RecordKind : std::uint8_t { header = 1, ticks = 2, hash = 3, checkpoint = 4, end = 5 };

/// Why a journal ends.
enum class Ending : std::uint8_t { finished, failed, continued };

/// The bytes that a journal starts with.
std::string journal_magic();

/// Each record's checksum covers the one before, through `chain`, so none can be lost or moved unnoticed.
void put_journal_record(std::string& out, std::uint64_t& chain, RecordKind kind, std::string_view payload);

class RecordReader {
 public:
  struct Record {
    RecordKind kind;
    std::string_view payload;
  };

  /// Throws `Error` if this is not a journal, or is one of a newer format.
  explicit RecordReader(std::string_view bytes);

  /// Nothing at the end, or at a tail that a crash tore. Throws `Error` at any other damage.
  std::optional<Record> next();

  std::size_t good_bytes() const { return position_; }
  std::uint64_t chain() const { return chain_; }

 private:
  std::string_view bytes_;
  std::size_t position_;
  std::uint64_t chain_ = 0;
};

std::string compress(std::string_view bytes);
/// Throws `Error`. Memory grows only as output really appears.
std::string decompress(std::string_view bytes, std::size_t bytes_max);

}  // namespace tickd
