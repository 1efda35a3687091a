// Finding addresses, listening and connecting, through Asio, which only sockets.cpp includes.
#pragma once

#include <optional>

#include "net/descriptor.hpp"
#include "net/reactor.hpp"
#include "protocol/text/address.hpp"

namespace tickd {

struct Peer {
  Address address;
  /// The address for IPv4, and its /64 network for IPv6, since one subscriber has all of that.
  std::string network;
  bool loopback = false;
};

class Listener final : Watched {
 public:
  struct Accepted {
    Descriptor socket;
    Peer peer;
  };

  /// Throws `Error`, naming the address and the cause.
  Listener(Reactor& reactor, const Address& address);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// With the port that the system chose, if it was 0.
  Peer local() const;
  /// Whether a connection may be waiting, as of the last poll.
  bool called() const { return called_; }
  /// Nothing if nobody waits. Throws `Error` if the system cannot take one now, as when descriptors run out.
  std::optional<Accepted> accept();

 private:
  struct State;

  void on_events(std::uint32_t /*events*/) override { called_ = true; }

  Reactor* reactor_;
  std::unique_ptr<State> state_;
  bool called_ = false;
};

/// A socket that has begun to connect to a numeric address, or none, with `errno` set.
Descriptor start_connecting(const Address& address);

/// The numeric addresses of a host. It may block, and throws `Error`.
std::vector<Address> resolve(const Address& address);

/// Whether a host is "localhost" or a numeric loopback address. Nothing is looked up.
bool is_loopback(const std::string& host);

}  // namespace tickd
