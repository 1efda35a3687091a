#pragma once

#include <tickd/game.hpp>

namespace arena {

/// The largest connected part of a level, so that everything spawned can meet. Finding it visits every cell,
/// which is why it is a lazy resource.
class Floor {
 public:
  explicit Floor(const tickd::Level& level);

  /// The middle of a random cell.
  tickd::Vec2 anywhere(tickd::Random& random) const {
    return cells_[random.below(static_cast<std::uint32_t>(cells_.size()))];
  }

 private:
  std::vector<tickd::Vec2> cells_;
};

/// A walled hall with pillars.
tickd::Level make_hall();

}  // namespace arena
