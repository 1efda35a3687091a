#pragma once

#include <string>
#include <tickd/level.hpp>

namespace tickd {

/// Reads a Moving AI map from normalised text. Throws `Error` with the line and the cause.
Level parse_moving_ai(std::string_view text);

/// Errors name the file too.
Level load_level(const std::string& path);

}  // namespace tickd
