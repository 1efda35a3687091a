// Who may connect, and who may join what.
#pragma once

#include <unordered_map>

#include "net/network.hpp"
#include "protocol/wire/frames.hpp"
#include "server/access/join_tokens.hpp"

namespace tickd {

class Access {
 public:
  /// Loads the keys. Throws `UsageError`.
  explicit Access(const AccessSettings& settings);

  /// Loads them again, and keeps the old ones if that fails.
  void reload();
  bool checks_tokens() const { return keys_.tokens.has_value(); }
  /// Null without TLS.
  const TlsContext* tls() const { return keys_.tls ? &*keys_.tls : nullptr; }

  /// Counts a connection until `release`. Throws `Refusal`, and does not count it, if it is one too many.
  void admit(const Peer& peer);
  void release(const Peer& peer);

  /// Applies the token's claims to a new player's or spectator's hello. Throws `Refusal`.
  void authorise(Hello& hello) const;

 private:
  struct Keys {
    std::optional<TokenKey> tokens;
    std::optional<TlsContext> tls;
  };
  Keys load_keys() const;

  const AccessSettings* settings_;
  Keys keys_;
  std::size_t connections_ = 0;
  std::unordered_map<std::string, std::size_t> connections_by_network_;
};

}  // namespace tickd
