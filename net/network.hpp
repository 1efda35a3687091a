// Sockets and signals, over Asio, which only network.cpp includes. Nothing here blocks unless it says so.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "net/tls.hpp"
#include "protocol/text/address.hpp"

namespace tickd {

/// Runs the callbacks of its streams, on the thread that calls it. It outlives them.
class Reactor {
 public:
  Reactor();
  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;
  ~Reactor();

  /// Runs the callbacks that are ready, first waiting up to `wait` for one.
  void poll(std::chrono::nanoseconds wait = {});
  /// From now on, these signals reach `handler` through `poll`.
  void on_signals(const std::vector<int>& signals, std::function<void(int)> handler);

 private:
  friend class Listener;
  friend class Stream;
  struct State;
  std::unique_ptr<State> state_;
};

/// A TCP connection, with or without TLS. `outbox` and `flush` may be used from another thread while its reactor
/// is not being polled.
class Stream {
 public:
  static constexpr std::size_t kReadBytes = 4096;

  /// Starts to connect, trying each of `addresses` in turn. What is flushed meanwhile waits.
  Stream(Reactor& reactor, const std::vector<Address>& addresses);
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) = delete;
  ~Stream();

  void use_tls(const TlsContext& context, const std::string& host = "");
  /// Called from `poll` when a connect or a read has finished, well or not.
  void on_ready(std::function<void()> callback);

  /// Starts fetching its memory into the cache.
  void warm_up() const;
  /// Asks for one read of up to `kReadBytes`, unless one is under way or not yet taken.
  void read();
  /// What that read brought, valid until the next call.
  std::string_view take();
  /// How many bytes that read took from the socket, those of TLS included.
  std::size_t last_read_bytes() const;
  /// As `take`, for a read that is made at once.
  std::string_view read_now();

  std::string& outbox();
  /// Writes as much as the kernel takes now.
  void flush();
  /// The bytes that the kernel has not taken yet.
  std::size_t backlog_bytes() const;
  /// Tells the peer that nothing more will come, and goes on reading.
  void end_writing();
  /// Makes the kernel forget what it has not delivered when this stream goes, rather than keep trying.
  void abandon();

  /// Why nothing more can be read, or empty.
  const std::string& ended() const;
  /// Whether TLS ended it, which trying again will not mend.
  bool tls_failed() const;
  /// On a server: the client began without TLS, so the stream is now plain, and fit only for saying goodbye.
  bool peer_lacks_tls() const;

 private:
  friend class Listener;
  struct State;
  explicit Stream(std::shared_ptr<State> state);

  /// Shared with the operation that is under way, which uses its buffer.
  std::shared_ptr<State> state_;
};

struct Peer {
  Address address;
  /// The address for IPv4, and its /64 network for IPv6, since one subscriber has all of that.
  std::string network;
  bool loopback = false;
};

class Listener {
 public:
  struct Accepted {
    Stream stream;
    Peer peer;
  };

  /// Throws `Error`, naming the address and the cause.
  Listener(Reactor& reactor, const Address& address);
  ~Listener();

  /// With the port that the system chose, if it was 0.
  Peer local() const;
  /// Nothing if nobody waits. Throws `Error` if the system cannot take one now, as when descriptors run out.
  std::optional<Accepted> accept();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The numeric addresses of a host. It may block, and throws `Error`.
std::vector<Address> resolve(const Address& address);

/// Raises the limit on open files as far as the process may, and returns it.
std::size_t raise_descriptor_limit();

}  // namespace tickd
