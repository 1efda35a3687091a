// What tickd itself tells a room. Handle those that matter, as `void on(const tickd::Joined&, tickd::Room&)`.
#pragma once

#include <tickd/message.hpp>

namespace tickd {

/// The first thing that a room hears.
struct Started {
  TICKD_FIELDS(Started)
};

/// To refuse the player, call `room.kick` from the handler.
struct Joined {
  PlayerId player{};
  /// As the client gave it, or as its token did.
  String<32> name;
  TICKD_FIELDS(Joined, player, name)
};

/// After the handler, whatever the player still owns is despawned.
struct Left {
  PlayerId player{};
  TICKD_FIELDS(Left, player)
};

/// The connection broke. The seat and the avatar are held until `Returned` or `Left`.
struct Dropped {
  PlayerId player{};
  TICKD_FIELDS(Dropped, player)
};

struct Returned {
  PlayerId player{};
  TICKD_FIELDS(Returned, player)
};

namespace detail {
using RoomMessages = Types<Started, Joined, Left, Dropped, Returned>;
enum RoomMessage : std::uint16_t { kStarted, kJoined, kLeft, kDropped, kReturned, kRoomMessageCount };
}  // namespace detail

}  // namespace tickd
