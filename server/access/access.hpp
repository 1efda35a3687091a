// Who may connect, and who may join what.
#pragma once

#include "net/tls.hpp"
#include "protocol/wire/frames.hpp"
#include "server/access/address_quota.hpp"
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

  /// Throws `Refusal` if the connection is one too many.
  AddressQuota::Share admit(const Peer& peer);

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
  AddressQuota connections_;
};

}  // namespace tickd
