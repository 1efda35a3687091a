#pragma once

#include "protocol/schema/dialect.hpp"
#include "sim/world/world.hpp"

namespace tickd {

/// Hands one tick's events to clients. Each is encoded once for each version that somebody takes.
class EventFanout {
 public:
  explicit EventFanout(const World& world) : world_(&world) {}

  void begin_tick();
  /// The frames for one client, valid until the next call. A spectator gets all but those told to a player.
  std::string_view frames_for(PlayerId player, const Dialect& dialect);

 private:
  struct Encoded {
    const Version* version;
    std::size_t start;
    std::size_t size;
    /// The same event in another version.
    std::uint32_t next;
  };

  std::string_view encoded(std::size_t event, const Version* version);

  const World* world_;
  /// By event, the first in `encoded_`.
  std::vector<std::uint32_t> first_;
  std::vector<Encoded> encoded_;
  std::string bytes_;
  std::string frames_;
};

}  // namespace tickd
