#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "config/settings.hpp"
#include "net/sockets.hpp"
#include "server/access/refusal.hpp"

namespace tickd {

/// Limits how many of one thing each address holds. It outlives its shares.
class AddressQuota {
 public:
  /// Counts for as long as it lives. Any thread may drop one, as a room's task does with a seat.
  using Share = std::shared_ptr<void>;

  /// `things` is a plural, for the reason.
  AddressQuota(const AccessSettings& settings, const char* things) : settings_(&settings), things_(things) {}

  /// Throws `Refusal` if the address has its fill.
  Share take(const Peer& peer) {
    const std::lock_guard lock(mutex_);
    std::size_t& held = held_[peer.network];
    if (held >= settings_->connections_per_address_max && (!peer.loopback || settings_->limit_loopback)) {
      throw Refusal(CloseCode::full, std::string("there are too many ") + things_ + " from this address");
    }
    ++held;
    ++total_;
    return {this, [network = peer.network](AddressQuota* quota) {
              const std::lock_guard releasing(quota->mutex_);
              --quota->total_;
              if (--quota->held_[network] == 0) quota->held_.erase(network);
            }};
  }

  std::size_t total() const {
    const std::lock_guard lock(mutex_);
    return total_;
  }

 private:
  const AccessSettings* settings_;
  const char* things_;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::size_t> held_;
  std::size_t total_ = 0;
};

}  // namespace tickd
