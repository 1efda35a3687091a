#pragma once

#include <tickd/random.hpp>

#include "protocol/codec/codec.hpp"

namespace tickd {

/// Appends the bytes of a random valid value. A float with no declared range lies between -1 and 1.
/// Text is one of `phrases` if there are any, and otherwise letters.
void encode_random(const Shape& shape, Random& random, std::string& out,
                   std::span<const std::string_view> phrases = {});

}  // namespace tickd
