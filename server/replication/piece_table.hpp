#pragma once

#include <atomic>

#include "protocol/names.hpp"
#include "sim/world/zeroed_array.hpp"

namespace tickd {

/// What viewers read and write for every entity that they see, with one *place* for each entity of each plan.
/// Viewers touch entities in no order, so these are small flat arrays that stay in the cache.
class PieceTable {
 public:
  /// No bits if the entity did as predicted. If there are too many, `bits` says where its encoder keeps them.
  struct Change {
    std::uint64_t bits : 56;
    std::uint64_t size : 8;
  };
  static constexpr std::uint8_t kLong = UINT8_MAX;

  explicit PieceTable(std::size_t places)
      : wanted_(places, 1),
        record_wanted_(places, 1),
        changes_(places, sizeof(Change)),
        hashes_(places, sizeof(std::uint32_t)) {}

  /// Flags, which any number of threads may raise.
  char* wanted() const { return static_cast<char*>(wanted_[0]); }
  /// For a client that does not hold the entity yet.
  char* record_wanted() const { return static_cast<char*>(record_wanted_[0]); }
  Change* changes() const { return static_cast<Change*>(changes_[0]); }
  std::uint32_t* hashes() const { return static_cast<std::uint32_t*>(hashes_[0]); }

  /// With `shared`, it reads first, which keeps jobs from taking the cache line from each other.
  static void raise(char& flag, bool shared) {
    const std::atomic_ref atomic(flag);
    if (!shared || atomic.load(std::memory_order_relaxed) == 0) atomic.store(1, std::memory_order_relaxed);
  }

 private:
  ZeroedArray wanted_;
  ZeroedArray record_wanted_;
  ZeroedArray changes_;
  ZeroedArray hashes_;
};

}  // namespace tickd
