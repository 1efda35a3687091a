// Which entities a client may see.
#pragma once

#include "server/replication/sorted_places.hpp"
#include "sim/world/world.hpp"

namespace tickd {

/// Where a client looks from, in one tick.
struct Viewpoint {
  /// For a spectator, whose `player` is none, `state` is null and the view is everything.
  Viewpoint(const World& world, PlayerId of);

  PlayerId player;
  const PlayerState* state;
  Vec2 centre;
  Box view;
};

class Interest {
 public:
  Interest(const World& world, std::size_t entities_max);

  /// Call it once for each update, before `collect`.
  void prepare(std::size_t viewers);
  /// Fills `out` with what is seen now, once each, starting with the room's own state.
  void collect(const Viewpoint& from, IdList& out, FoundStack& scratch) const;

 private:
  struct OfType {
    /// Whether it has any field for clients. If not, they never hear of it.
    bool shown = false;
    /// Whether `places` is current.
    bool sorted = false;
    SortedPlaces places;
  };

  void filter(const Viewpoint& from, std::size_t first, IdList& out) const;
  void keep_nearest(const Viewpoint& from, IdList& out) const;
  bool seen_everywhere(const Pool& pool) const;

  const World* world_;
  std::size_t entities_max_;
  std::vector<OfType> types_;
};

}  // namespace tickd
