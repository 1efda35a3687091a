#pragma once

#include "sim/world/world.hpp"

namespace tickd {

/// Covers everything that decides later ticks, and the events of this one. It reads values, not memory, so it is
/// the same on every platform. Call it between ticks.
std::uint64_t state_hash(const World& world);

}  // namespace tickd
