#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tickd {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  /// "host:port", with an IPv6 host in brackets.
  std::string text() const;
};

/// Reads what `text` writes. Throws `Error`.
Address parse_address(std::string_view text);

}  // namespace tickd
