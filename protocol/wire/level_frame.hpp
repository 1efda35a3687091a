// A level's geometry, as clients that ask for it are sent it.
#pragma once

#include <span>
#include <string>
#include <tickd/level_geometry.hpp>

namespace tickd {

/// Walls whose runs take more than this are left out.
inline constexpr std::size_t kLevelRunBytesMax = std::size_t{1} << 20U;

/// Appends a whole frame.
void put_level_frame(std::string& out, const LevelGeometry& level);
/// Throws `Error` if it is malformed.
LevelGeometry read_level_frame(std::string_view payload);

}  // namespace tickd
