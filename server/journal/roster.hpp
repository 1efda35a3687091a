#pragma once

#include <map>

#include "protocol/codec/bytes.hpp"
#include "server/access/secrets.hpp"
#include "sim/world/input_batch.hpp"
#include "sim/world/world.hpp"

namespace tickd {

/// What a restart must know about a room's seats. It follows from the inputs, so writing and replaying both keep
/// it up the same way.
struct Roster {
  struct Entry {
    SecretDigest resume_digest{};
    std::uint64_t last_input = 0;
    bool away = false;
  };

  std::uint32_t players_joined = 0;
  std::map<PlayerId, Entry> seats;

  void note_join(PlayerId player, const SecretDigest& resume_digest) {
    players_joined = std::max(players_joined, static_cast<std::uint32_t>(player));
    seats[player] = {resume_digest};
  }

  /// After the tick that took these inputs.
  void note_tick(const InputBatch& batch, const World& world) {
    for (const InputBatch::Input& input : batch.inputs()) {
      const auto seat = seats.find(input.player);
      if (seat == seats.end()) continue;
      if (input.message == detail::kDropped || input.message == detail::kReturned)
        seat->second.away = input.message == detail::kDropped;
      seat->second.last_input += input.message >= detail::kRoomMessageCount ? 1 : 0;
    }
    if (seats.size() == world.players().ids().size()) return;
    std::erase_if(seats, [&](const auto& seat) { return world.players().find(seat.first) == nullptr; });
  }

  static void put_digest(std::string& out, const SecretDigest& digest) { out.append(digest.begin(), digest.end()); }
  static SecretDigest take_digest(Reader& in) {
    SecretDigest digest{};
    std::memcpy(digest.data(), in.take(digest.size()).data(), digest.size());
    return digest;
  }

  void put(std::string& out) const {
    put_varint(out, players_joined);
    put_varint(out, seats.size());
    for (const auto& [player, seat] : seats) {
      put_varint(out, static_cast<std::uint32_t>(player));
      put_digest(out, seat.resume_digest);
      put_varint(out, seat.last_input);
      put_varint(out, seat.away ? 1 : 0);
    }
  }

  static Roster take(Reader& in) {
    Roster roster{static_cast<std::uint32_t>(in.count(UINT32_MAX, "the number of joins")), {}};
    for (std::uint64_t left = in.varint(); left > 0; --left) {
      const PlayerId player{static_cast<std::uint32_t>(in.count(roster.players_joined, "a player"))};
      roster.seats[player] = {take_digest(in), in.varint(), in.varint() != 0};
    }
    return roster;
  }
};

}  // namespace tickd
