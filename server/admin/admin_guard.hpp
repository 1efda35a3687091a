// Who may use the admin routes.
#pragma once

#include <mutex>

#include "config/settings.hpp"
#include "server/access/secrets.hpp"
#include "server/admin/http.hpp"

namespace tickd {

/// Becomes a response with this status.
class HttpError : public Error {
 public:
  HttpError(int code, const std::string& text) : Error(text), status(code) {}

  int status;
};

/// None if the settings name no file. Throws `UsageError`.
std::optional<SecretDigest> read_admin_token(const AccessSettings& settings);

class AdminGuard {
 public:
  AdminGuard(const AccessSettings& settings, bool on_loopback)
      : settings_(&settings), on_loopback_(on_loopback), token_(read_admin_token(settings)) {}

  /// Reads the token again, and keeps the old one if that fails.
  void reload();
  /// Throws `HttpError`.
  void check(const HttpHead& request) const;

 private:
  const AccessSettings* settings_;
  bool on_loopback_;
  mutable std::mutex mutex_;
  std::optional<SecretDigest> token_;
};

}  // namespace tickd
