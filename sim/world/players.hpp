#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <tickd/vec2.hpp>
#include <vector>

namespace tickd {

struct PlayerState {
  Id avatar;
  /// The centre of the view while it does not follow an avatar.
  Vec2 camera;
  bool follows_avatar = true;
  std::vector<Id> owned;
};

/// The players in a room, in id order.
class Players {
 public:
  std::span<const PlayerId> ids() const { return ids_; }

  const PlayerState* find(PlayerId player) const {
    if (ids_.empty()) return nullptr;
    // Players are looked up in no order, so this search has no branch to mispredict.
    std::size_t place = 0;
    for (std::size_t size = ids_.size(); size > 1; size -= size / 2)
      place += size / 2 * static_cast<std::size_t>(ids_[place + size / 2] <= player);
    return ids_[place] == player ? &states_[place] : nullptr;
  }
  PlayerState* find(PlayerId player) { return const_cast<PlayerState*>(std::as_const(*this).find(player)); }

  PlayerState& add(PlayerId player) {
    const auto place = ids_.insert(std::lower_bound(ids_.begin(), ids_.end(), player), player);
    return *states_.emplace(states_.begin() + (place - ids_.begin()));
  }

  void remove(PlayerId player) {
    const auto place = std::lower_bound(ids_.begin(), ids_.end(), player);
    states_.erase(states_.begin() + (place - ids_.begin()));
    ids_.erase(place);
  }

 private:
  std::vector<PlayerId> ids_;
  std::vector<PlayerState> states_;
};

}  // namespace tickd
