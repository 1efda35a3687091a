#pragma once

#include <algorithm>
#include <cstddef>

namespace tickd {

/// With many clients, each one's memory is cold by its next turn. This fetches it while others are being served.
inline void prefetch(const void* start, std::size_t bytes) {
  constexpr std::size_t kLineBytes = 64;
  constexpr std::size_t kBytesMax = 1024;
  for (std::size_t at = 0; at < std::min(bytes, kBytesMax); at += kLineBytes)
    __builtin_prefetch(static_cast<const char*>(start) + at);
}

}  // namespace tickd
