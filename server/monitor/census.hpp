#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tickd {

/// By `CloseCode`.
inline constexpr std::array<std::string_view, 16> kCloseCodeNames = {
    "lost",          "left",          "bad_data",     "mismatch", "timed_out", "too_slow",  "full",     "room_failed",
    "room_finished", "shutting_down", "unauthorised", "kicked",   "replaced",  "not_found", "too_fast", "restarting"};

struct Traffic {
  std::uint64_t received_bytes = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t skipped_updates = 0;
};

/// A server's counts at one moment.
struct Census {
  std::size_t workers = 0;
  std::size_t rooms = 0;
  std::size_t clients = 0;
  std::size_t players = 0;
  std::size_t entities = 0;
  std::size_t journals_failing = 0;
  double journal_lag_seconds = 0;

  // Since the start.
  std::uint64_t ticks = 0;
  std::uint64_t overruns = 0;
  std::uint64_t dropped_ticks = 0;
  std::uint64_t rooms_opened = 0;
  Traffic traffic;
  std::array<std::uint64_t, kCloseCodeNames.size()> closes{};
};

}  // namespace tickd
