#pragma once

#include "server/core/server.hpp"

namespace tickd {

/// Throws `UsageError` if a server of a cluster that listens there would advertise a wildcard address.
void check_advertised_addresses(const Settings& settings, const Address& listen);

/// What a server tells its cluster of itself. `storage` is null without a data directory. Throws `Error`.
ServerEntry advertisement_of(const Settings& settings, const Platform& platform, Storage* storage);

}  // namespace tickd
