// Encodes, once for each update, the entities of one type that somebody sees, as one audience sees them.
// Its state is bulky, and is only ever swept in index order.
#pragma once

#include "protocol/wire/state_writer.hpp"
#include "server/replication/piece_table.hpp"
#include "sim/world/world.hpp"

namespace tickd {

class EntityEncoder {
 public:
  /// One job's share of the bytes of an update.
  using Pieces = std::string;

  EntityEncoder(const World& world, std::size_t type, Audience audience, const PieceTable& table);

  /// From now on it has this many places in the table, from `first_place`.
  void move_to(std::uint32_t first_place, std::size_t places) {
    first_place_ = first_place;
    tracks_.grow_to(places);
  }

  /// Encodes this job's share of what was asked for. Updates are numbered from 2, with no gaps.
  void encode(std::uint32_t update, bool with_hashes, std::size_t job, std::size_t jobs, Pieces& pieces);

  /// The bytes of a change that is too long for the table, and how many bits they hold.
  std::pair<const char*, std::size_t> long_change(std::uint32_t place) const;

  /// A record's velocity tells where the entity was an update ago, when it may have been hidden from this client.
  /// So such an entity first enters `at_rest`, and enters again with its velocity in the next update.
  bool guards_its_past() const { return guards_its_past_; }
  void put_record(std::uint32_t place, bool at_rest, std::string& out) const;
  std::uint32_t record_hash_at_rest(std::uint32_t place) const;

 private:
  /// Followed in memory by the entity's motion and its baseline copy.
  struct alignas(std::max_align_t) Track {
    const Pieces* pieces;
    std::size_t record_start;
    std::uint32_t record_size;
    std::uint32_t long_change_bits;
    std::uint32_t generation;
    std::uint32_t update;
  };

  void encode_one(Id id, std::uint32_t update, bool with_hash, Pieces& pieces);

  const World* world_;
  const Pool* pool_;
  RecordPlan plan_;
  bool guards_its_past_;
  std::size_t baseline_offset_;
  const PieceTable* table_;
  std::uint32_t first_place_ = 0;
  ZeroedArray tracks_;
};

}  // namespace tickd
