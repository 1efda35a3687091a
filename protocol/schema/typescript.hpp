#pragma once

#include "protocol/schema/schema.hpp"

namespace tickd {

/// Declarations for the web client: an interface for each struct, and `Game`, which lists them.
std::string schema_to_typescript(const Schema& schema);

}  // namespace tickd
