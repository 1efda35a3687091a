// Signed join tokens (JWT). No error quotes a token or a key.
#pragma once

#include <string>

#include "config/settings.hpp"

namespace tickd {

struct TokenClaims {
  /// Empty allows any room.
  std::string room{};
  /// The `sub` claim, which replaces the name that the client gives.
  std::string name{};
  bool spectate = false;
};

/// A shared secret for HS256, and a PEM key otherwise: the public one to check, the private one to mint.
class TokenKey {
 public:
  enum class Use : std::uint8_t { check, mint };

  /// Throws `Error` if the file cannot serve for this.
  TokenKey(TokenAlgorithm algorithm, const std::string& file, Use use);

  std::string mint(const TokenClaims& claims, std::int64_t expires_unix_seconds) const;
  /// Throws `Refusal`. The algorithm is this key's, whatever the token says.
  TokenClaims check(std::string_view token, std::int64_t now_unix_seconds) const;

 private:
  bool signature_fits(std::string_view signed_part, std::string_view signature) const;
  void check_pem(const std::string& file, Use use) const;
  const char* algorithm_name() const;

  TokenAlgorithm algorithm_;
  std::string key_;
};

std::int64_t unix_seconds_now();

}  // namespace tickd
