#pragma once

#include <memory>
#include <unordered_map>

#include "config/settings.hpp"
#include "net/network.hpp"
#include "server/access/refusal.hpp"

namespace tickd {

/// Limits how many of one thing each address holds. It outlives its shares.
class AddressQuota {
 public:
  /// Counts for as long as it lives.
  using Share = std::shared_ptr<void>;

  /// `things` is a plural, for the reason.
  AddressQuota(const AccessSettings& settings, const char* things) : settings_(&settings), things_(things) {}

  /// Throws `Refusal` if the address has its fill.
  Share take(const Peer& peer) {
    std::size_t& held = held_[peer.network];
    if (held >= settings_->connections_per_address_max && (!peer.loopback || settings_->limit_loopback)) {
      throw Refusal(CloseCode::full, std::string("there are too many ") + things_ + " from this address");
    }
    ++held;
    ++total_;
    return {this, [network = peer.network](AddressQuota* quota) {
              --quota->total_;
              if (--quota->held_[network] == 0) quota->held_.erase(network);
            }};
  }

  std::size_t total() const { return total_; }

 private:
  const AccessSettings* settings_;
  const char* things_;
  std::unordered_map<std::string, std::size_t> held_;
  std::size_t total_ = 0;
};

}  // namespace tickd
