#pragma once

#include "protocol/schema/bot.hpp"
#include "sim/setup/blueprint.hpp"
#include "sim/world/input_batch.hpp"

namespace tickd {

/// Bots that play with no network. They all join in the first tick, and their inputs depend only on the seed.
class BotPlayers {
 public:
  BotPlayers(const Blueprint& blueprint, std::size_t count, std::uint64_t seed);

  /// Valid until the next call. Call it for each tick in turn.
  const InputBatch& inputs_for(Tick tick);

 private:
  const Blueprint* blueprint_;
  std::vector<Bot> bots_;
  InputBatch batch_;
};

}  // namespace tickd
