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
  /// Whether it stands for every interface, so that a server can listen on it but no other machine can dial it.
  bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }
  /// What a client on the same machine dials: loopback instead of "any address".
  Address reachable() const { return is_wildcard() ? Address{"127.0.0.1", port} : *this; }
};

/// Reads what `text` writes. Throws `Error`.
Address parse_address(std::string_view text);

struct ServerUrl {
  Address address;
  bool websocket = false;
  bool tls = false;
  std::string path = "/";
  bool datagrams = false;
};

/// Reads HOST:PORT, or a ws://, wss://, tcp://, tls:// or udp:// URL. Throws `Error`.
ServerUrl parse_server_url(std::string_view text);

}  // namespace tickd
