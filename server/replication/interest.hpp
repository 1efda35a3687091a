// Which entities a client may see.
#pragma once

#include "server/replication/sorted_places.hpp"
#include "sim/world/world.hpp"

namespace tickd {

/// The square that a player sees. For a spectator, whose `player` is none, everything.
Box view_of(const World& world, PlayerId player);

class Interest {
 public:
  Interest(const World& world, std::size_t entities_max);

  /// Call it once for each update, before `collect`.
  void prepare(std::size_t viewers);
  /// Fills `out` with what `player` sees now, once each, starting with the room's own state.
  void collect(PlayerId player, FoundStack& out) const;

 private:
  struct OfType {
    /// Whether it has any field for clients. If not, they never hear of it.
    bool shown = false;
    /// Whether `places` is current.
    bool sorted = false;
    SortedPlaces places;
  };

  void filter(PlayerId player, const PlayerState& state, std::size_t first, FoundStack& out) const;
  void keep_nearest(PlayerId player, FoundStack& out) const;
  bool seen_everywhere(const Pool& pool) const;

  const World* world_;
  std::size_t entities_max_;
  std::vector<OfType> types_;
};

}  // namespace tickd
