#include "net/sockets.hpp"

#include <sys/epoll.h>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <tickd/error.hpp>

#include "protocol/text/text.hpp"

namespace tickd {
namespace {

using asio::ip::tcp;

tcp::endpoint endpoint_of(const Address& address) { return {asio::ip::make_address(address.host), address.port}; }

Peer peer_at(const tcp::endpoint& endpoint) {
  asio::ip::address address = endpoint.address();
  if (address.is_v6() && address.to_v6().is_v4_mapped())
    address = asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
  Peer peer{{address.to_string(), endpoint.port()}, address.to_string(), address.is_loopback()};
  if (address.is_v6()) {
    auto bytes = address.to_v6().to_bytes();
    std::fill(bytes.begin() + 8, bytes.end(), 0);
    peer.network = asio::ip::address_v6(bytes).to_string();
  }
  return peer;
}

}  // namespace

struct Listener::State {
  asio::io_context io{1};
  tcp::acceptor acceptor{io};
};

Listener::Listener(Reactor& reactor, const Address& address) : reactor_(&reactor), state_(std::make_unique<State>()) {
  const tcp::endpoint endpoint = endpoint_of(resolve(address).front());
  tcp::acceptor& acceptor = state_->acceptor;
  try {
    acceptor.open(endpoint.protocol());
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false));
    acceptor.bind(endpoint);
    acceptor.listen();
    acceptor.non_blocking(true);
    if (!reactor.watch(acceptor.native_handle(), EPOLLIN, *this))
      throw std::system_error(errno, std::generic_category());
  } catch (const std::system_error& error) {
    throw Error("cannot listen on " + address.text() + ": " + error.code().message());
  }
}

Listener::~Listener() { reactor_->unwatch(state_->acceptor.native_handle()); }

Peer Listener::local() const { return peer_at(state_->acceptor.local_endpoint()); }

std::optional<Listener::Accepted> Listener::accept() {
  if (!called_) return std::nullopt;
  tcp::endpoint remote;
  auto size = static_cast<socklen_t>(remote.capacity());
  Descriptor socket(accept4(state_->acceptor.native_handle(), remote.data(), &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (socket) return Accepted{std::move(socket), peer_at(remote)};
  if (errno != EAGAIN && errno != ECONNABORTED) throw Error(std::generic_category().message(errno));
  called_ = errno != EAGAIN;
  return std::nullopt;
}

Descriptor start_connecting(const Address& address) {
  const tcp::endpoint endpoint = endpoint_of(address);
  Descriptor made(socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!made || connect(made.get(), endpoint.data(), static_cast<socklen_t>(endpoint.size())) == 0 ||
      errno == EINPROGRESS)
    return made;
  return Descriptor();
}

std::vector<Address> resolve(const Address& address) {
  std::error_code error;
  asio::ip::make_address(address.host, error);
  if (!error) return {address};
  asio::io_context io;
  std::vector<Address> found;
  for (const auto& entry : tcp::resolver(io).resolve(address.host, "0", tcp::resolver::numeric_service, error)) {
    found.push_back({entry.endpoint().address().to_string(), address.port});
  }
  if (found.empty()) throw Error("cannot find the host " + quote(address.host) + ": " + error.message());
  return found;
}

bool is_loopback(const std::string& host) {
  std::error_code error;
  const asio::ip::address address = asio::ip::make_address(host, error);
  return error ? lower_case(host) == "localhost" : peer_at({address, 0}).loopback;
}

}  // namespace tickd
