#pragma once

#include <nlohmann/json_fwd.hpp>

namespace tickd {

/// Only declared here, since the full header is slow to compile: include <nlohmann/json.hpp> to use a value.
using Json = nlohmann::ordered_json;

}  // namespace tickd
