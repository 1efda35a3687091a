#include "server/access/access.hpp"

#include "config/configuration.hpp"
#include "protocol/text/text.hpp"
#include "server/access/refusal.hpp"
#include "server/log/log.hpp"

namespace tickd {

Access::Access(const AccessSettings& settings)
    : settings_(&settings), keys_(load_keys()), connections_(settings, "connections") {}

Access::Keys Access::load_keys() const {
  Keys keys;
  try {
    if (settings_->token_algorithm != TokenAlgorithm::off) {
      keys.tokens.emplace(settings_->token_algorithm, std::string(settings_->token_key_file), TokenKey::Use::check);
    }
    if (!settings_->tls_key_file.empty()) {
      keys.tls =
          TlsContext::for_server(std::string(settings_->tls_certificate_file), std::string(settings_->tls_key_file));
    }
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return keys;
}

void Access::reload() {
  try {
    keys_ = load_keys();
    log::info("reloaded the certificate and keys that are configured");
  } catch (const Error& error) {
    log::write(LogLevel::error, std::string("kept the old certificate and keys: ") + error.what());
  }
}

AddressQuota::Share Access::admit(const Peer& peer) {
  if (connections_.total() >= settings_->connections_max) {
    throw Refusal(CloseCode::full, "the server has no space for another connection");
  }
  return connections_.take(peer);
}

void Access::authorise(Hello& hello) const {
  const TokenClaims claims = keys_.tokens ? keys_.tokens->check(hello.token, unix_seconds_now()) : TokenClaims{};
  if (hello.spectate && !claims.spectate && !settings_->spectators) {
    throw Refusal(CloseCode::unauthorised,
                  "spectating needs a token that allows it, or the server's access.spectators");
  }
  if (!claims.name.empty()) hello.player_name = claims.name;
  if (claims.room.empty()) return;
  if (claims.room.size() > kNameBytesMax || (!hello.room.empty() && hello.room != claims.room)) {
    throw Refusal(CloseCode::unauthorised, "the token is not for the room " + quote(hello.room));
  }
  hello.room = claims.room;
}

}  // namespace tickd
