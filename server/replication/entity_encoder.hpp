// Encodes, once for each update, the entities of one type that somebody sees, as one audience sees them.
//
// Viewers touch entities in no order, so what they read and write is in small arrays that stay in the cache.
// The bulky state is only ever swept in index order.
#pragma once

#include "protocol/wire/state_writer.hpp"
#include "sim/world/world.hpp"

namespace tickd {

class EntityEncoder {
 public:
  /// One job's share of the bytes of an update.
  using Pieces = std::string;

  EntityEncoder(const World& world, std::size_t type, Audience audience);

  /// Any number of threads may ask. `want_record` is for a client that does not hold the entity yet.
  void want(std::uint32_t index) { raise(wanted_, index); }
  void want_record(std::uint32_t index) {
    want(index);
    raise(record_wanted_, index);
  }

  /// Encodes this job's share of what was asked for. Updates are numbered from 2, with no gaps.
  void encode(std::uint32_t update, bool with_hashes, std::size_t job, std::size_t jobs, Pieces& pieces);

  void put_change(std::uint32_t index, ChangeList& changes) const {
    const Change& change = detail::as<Change>(changes_[index]);
    if (change.size == 0) return changes.unchanged();
    if (change.size <= BitWriter::kPutMax) return changes.changed().put(change.bits, change.size);
    const Track& track = detail::as<Track>(tracks_[index]);
    changes.changed().put_bits(track.pieces->data() + change.bits, track.long_change_bits);
  }

  /// A record's velocity tells where the entity was an update ago, when it may have been hidden from this client.
  /// So such an entity first enters `at_rest`, and enters again with its velocity in the next update.
  bool guards_its_past() const { return guards_its_past_; }
  void put_record(std::uint32_t index, bool at_rest, std::string& out) const;
  std::uint32_t record_hash(std::uint32_t index, bool at_rest) const {
    if (!at_rest) return detail::as<std::uint32_t>(hashes_[index]);
    std::string record;
    put_record(index, true, record);
    return detail::fnv32(record);
  }

 private:
  /// No bits if the entity did as predicted. If there are too many, `bits` is their place in the pieces.
  struct Change {
    std::uint64_t bits : 56;
    std::uint64_t size : 8;
  };

  /// Followed in memory by the entity's motion and its baseline copy.
  struct alignas(std::max_align_t) Track {
    const Pieces* pieces;
    std::size_t record_start;
    std::uint32_t record_size;
    std::uint32_t long_change_bits;
    std::uint32_t generation;
    std::uint32_t update;
  };

  static void raise(const ZeroedArray& flags, std::uint32_t index) {
    // Reading first keeps jobs from taking the cache line from each other.
    const std::atomic_ref flag(detail::as<bool>(flags[index]));
    if (!flag.load(std::memory_order_relaxed)) flag.store(true, std::memory_order_relaxed);
  }
  void encode_one(Id id, std::uint32_t update, bool with_hash, Pieces& pieces);

  const World* world_;
  const Pool* pool_;
  RecordPlan plan_;
  bool guards_its_past_;
  std::size_t baseline_offset_;
  ZeroedArray wanted_;
  ZeroedArray record_wanted_;
  ZeroedArray changes_;
  ZeroedArray hashes_;
  ZeroedArray tracks_;
};

}  // namespace tickd
