#include "server/replication/entity_encoder.hpp"

namespace tickd {

EntityEncoder::EntityEncoder(const World& world, std::size_t type, Audience audience)
    : world_(&world),
      pool_(&world.pool(type)),
      plan_(*pool_->definition().type, audience),
      guards_its_past_(!plan_.moving.empty() &&
                       (audience == Audience::owner || pool_->definition().visible_to != nullptr)),
      baseline_offset_(sizeof(Track) + plan_.moving.size() * sizeof(Motion)),
      wanted_(pool_->capacity(), sizeof(bool)),
      record_wanted_(pool_->capacity(), sizeof(bool)),
      changes_(pool_->capacity(), sizeof(Change)),
      hashes_(pool_->capacity(), sizeof(std::uint32_t)),
      tracks_(pool_->capacity(),
              baseline_offset_ + (plan_.type->size + alignof(Track) - 1) / alignof(Track) * alignof(Track)) {}

void EntityEncoder::encode(std::uint32_t update, bool with_hashes, std::size_t job, std::size_t jobs, Pieces& pieces) {
  const auto* const flags = static_cast<const char*>(wanted_[0]);
  const std::size_t end = pool_->slots().size() * (job + 1) / jobs;
  for (std::size_t index = pool_->slots().size() * job / jobs; index < end; ++index) {
    if (flags[index] == 0) {
      const void* next = std::memchr(flags + index, 1, end - index);
      if (next == nullptr) return;
      index = static_cast<std::size_t>(static_cast<const char*>(next) - flags);
    }
    detail::as<bool>(wanted_[index]) = false;
    const Id id = pool_->id_at(static_cast<std::uint32_t>(index));
    try {
      encode_one(id, update, with_hashes, pieces);
    } catch (const Error& error) {
      throw Error("tick " + std::to_string(world_->tick()) + ", " + world_->name_of(id) +
                  " cannot be sent: " + error.what());
    }
  }
}

void EntityEncoder::encode_one(Id id, std::uint32_t update, bool with_hash, Pieces& pieces) {
  auto& track = detail::as<Track>(tracks_[id.index()]);
  const Baseline baseline{static_cast<Motion*>(advance(&track, sizeof track)), advance(&track, baseline_offset_)};
  if (track.update + 1 == update && track.generation == id.generation()) {
    const std::size_t start = pieces.size();
    BitWriter bits(pieces);
    const bool changed = tickd::put_change(plan_, pool_->live(id), baseline, bits);
    const std::size_t size = changed ? 8 * (pieces.size() - start) + bits.held_count() : 0;
    const bool is_long = size > BitWriter::kPutMax;
    constexpr std::uint64_t kBitsMask = (std::uint64_t{1} << BitWriter::kPutMax) - 1;
    detail::as<Change>(changes_[id.index()]) = {(is_long ? start : bits.held()) & kBitsMask,
                                                static_cast<std::uint8_t>(is_long ? UINT8_MAX : size)};
    track.long_change_bits = static_cast<std::uint32_t>(size);
    if (is_long) bits.flush();
  } else {
    start_baseline(plan_, pool_->live(id), baseline);
  }
  track.pieces = &pieces;
  track.update = update;
  track.generation = id.generation();
  if (!std::exchange(detail::as<bool>(record_wanted_[id.index()]), false) && !with_hash) return;
  track.record_start = pieces.size();
  tickd::put_record(pieces, plan_, id, baseline);
  track.record_size = static_cast<std::uint32_t>(pieces.size() - track.record_start);
  if (with_hash)
    detail::as<std::uint32_t>(hashes_[id.index()]) = detail::fnv32(std::string_view(pieces).substr(track.record_start));
}

void EntityEncoder::put_record(std::uint32_t index, bool at_rest, std::string& out) const {
  auto& track = detail::as<Track>(tracks_[index]);
  if (!at_rest) {
    out.append(*track.pieces, track.record_start, track.record_size);
    return;
  }
  const auto* moving = static_cast<const Motion*>(advance(&track, sizeof track));
  std::vector<Motion> still(moving, moving + plan_.moving.size());
  for (Motion& motion : still) motion.velocity = 0;
  tickd::put_record(out, plan_, pool_->id_at(index), {still.data(), advance(&track, baseline_offset_)});
}

}  // namespace tickd
