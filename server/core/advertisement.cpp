#include "server/core/advertisement.hpp"

#include <filesystem>

#include "protocol/text/text.hpp"

namespace tickd {

void check_advertised_addresses(const Settings& settings, const Address& listen) {
  for (const auto& [key, address] : {std::pair{"advertise", settings.advertise},
                                     {"cluster.advertise_web", settings.cluster.advertise_web},
                                     {"cluster.advertise_admin", settings.cluster.advertise_admin}}) {
    if (!address.empty() && parse_address(address).is_wildcard())
      throw UsageError(std::string(key) + ": nobody can connect to " + quote(address) +
                       "; give this server's own host");
  }
  // Agones gives the address once the server starts.
  if (settings.advertise.empty() && settings.agones.sidecar.empty() && listen.is_wildcard())
    throw UsageError("a server of a cluster that listens on " + listen.host +
                     " needs --advertise, with the address at which clients reach it");
}

ServerEntry advertisement_of(const Settings& settings, const Platform& platform, Storage* storage) {
  check_advertised_addresses(settings, platform.listen_address);
  const Address own = settings.advertise.empty() ? platform.listen_address : parse_address(settings.advertise);
  const auto address_of = [&](std::string_view given, const std::optional<Address>& bound) {
    return !bound ? "" : given.empty() ? Address{own.host, bound->port}.text() : std::string(given);
  };
  ServerEntry self{.id = storage != nullptr ? storage->archive().server_id() : hex(secret_number()),
                   .address = own.text(),
                   .web = address_of(settings.cluster.advertise_web, platform.web_address),
                   .admin = address_of(settings.cluster.advertise_admin, platform.admin_address),
                   .fate = ServerEntry::Fate::end,
                   .lease_ms = static_cast<std::uint64_t>(settings.cluster.lease_seconds * 1000)};
  if (storage == nullptr) return self;
  self.data_dir = std::filesystem::absolute(settings.data_dir.view());
  // Agones never starts a server again, so there would be nothing to wait for.
  if (settings.agones.sidecar.empty()) self.fate = ServerEntry::Fate::wait;
  if (settings.cluster.shared_storage) self.fate = ServerEntry::Fate::fail_over;
  return self;
}

}  // namespace tickd
