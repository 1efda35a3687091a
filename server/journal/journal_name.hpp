#pragma once

#include <string>

#include "server/journal/header.hpp"

namespace tickd {

/// A journal that a restart would restore ends in the first, and one that is over in the second alone.
inline constexpr std::string_view kLiveSuffix = ".live.tickd";
inline constexpr std::string_view kJournalSuffix = ".tickd";
/// A file that is still being started, and holds nothing that is not in another.
inline constexpr std::string_view kDraftSuffix = ".draft";

/// "folder/room.match.part". Every byte of a name that is not a letter, a digit, '-' or '_' is written as %XX.
inline std::string journal_stem(const std::string& folder, const Header& header) {
  const auto escaped = [](std::string_view name) {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    std::string out;
    for (const char letter : name) {
      const auto byte = static_cast<unsigned char>(letter);
      const bool plain = byte < 0x80 && (std::isalnum(byte) != 0 || letter == '-' || letter == '_');
      out += plain ? std::string{letter} : std::string{'%', kDigits[byte >> 4U], kDigits[byte & 15U]};
    }
    return out;
  };
  return folder + '/' + escaped(header.room) + '.' + escaped(header.match) + '.' + std::to_string(header.part);
}

}  // namespace tickd
