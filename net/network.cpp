#include "net/network.hpp"

#include <netinet/tcp.h>
#include <sys/resource.h>

#include <asio/connect.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <asio/signal_set.hpp>
#include <tickd/error.hpp>

#include "net/prefetch.hpp"
#include "protocol/text/text.hpp"

namespace tickd {
namespace {

using asio::ip::tcp;

/// Stale updates should wait in our queue, where they can be skipped, and not in the kernel's.
constexpr int kUnsentBytesMax = 8 << 10;
/// A buffer that one large update grew is given back, so that it does not stay with every connection.
constexpr std::size_t kIdleBufferBytesMax = 64 << 10;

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

struct Reactor::State {
  void await_signal() {
    signals->async_wait([this](std::error_code error, int signal) {
      if (error) return;
      on_signal(signal);
      await_signal();
    });
  }

  asio::io_context io{1};
  asio::executor_work_guard<asio::io_context::executor_type> never_idle{io.get_executor()};
  std::unique_ptr<asio::signal_set> signals;
  std::function<void(int)> on_signal;
};

Reactor::Reactor() : state_(std::make_unique<State>()) {}
Reactor::~Reactor() = default;

void Reactor::poll(std::chrono::nanoseconds wait) {
  if (wait.count() > 0) state_->io.run_one_for(wait);
  state_->io.poll();
}

void Reactor::on_signals(const std::vector<int>& signals, std::function<void(int)> handler) {
  state_->signals = std::make_unique<asio::signal_set>(state_->io);
  for (const int signal : signals) state_->signals->add(signal);
  state_->on_signal = std::move(handler);
  state_->await_signal();
}

struct Stream::State {
  explicit State(asio::io_context& io) : socket(io) {}

  void opened() {
    std::error_code ignored;  // a socket that cannot be tuned has already failed, and its first read says so
    socket.non_blocking(true, ignored);
    socket.set_option(tcp::no_delay(true), ignored);
    setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kUnsentBytesMax, sizeof kUnsentBytesMax);
    open = true;
  }

  void end(std::error_code error) {
    if (ended.empty()) ended = error == asio::error::eof ? "the other end closed the connection" : error.message();
  }

  template <class Work>
  void with_tls(const Work& work) {
    if (tls_failed) return;
    try {
      work();
    } catch (const Error& error) {
      tls_failed = true;
      ended = error.what();
    }
  }

  tcp::socket socket;
  std::function<void()> on_ready;
  std::unique_ptr<TlsFilter> tls;
  bool open = false;
  bool reading = false;
  std::size_t last_read_bytes = 0;
  bool tls_failed = false;
  bool awaits_tls_hello = false;
  bool lacks_tls = false;
  std::size_t received_bytes = 0;
  std::string ended;
  std::string outbox;
  std::string encrypted;
  std::string decrypted;
  std::array<char, kReadBytes> received;
};

Stream::Stream(std::shared_ptr<State> state) : state_(std::move(state)) {}
Stream::Stream(Stream&& other) noexcept = default;

Stream::Stream(Reactor& reactor, const std::vector<Address>& addresses)
    : state_(std::make_shared<State>(reactor.state_->io)) {
  std::vector<tcp::endpoint> endpoints(addresses.size());
  std::transform(addresses.begin(), addresses.end(), endpoints.begin(), endpoint_of);
  asio::async_connect(state_->socket, endpoints,
                      [state = state_](std::error_code error, const tcp::endpoint& /*reached*/) {
                        // Asio reports a socket that could not even be opened as aborted.
                        if (error == asio::error::operation_aborted) error = asio::error::no_descriptors;
                        error ? state->end(error) : state->opened();
                        if (state->on_ready) state->on_ready();
                      });
}

Stream::~Stream() {
  if (!state_) return;
  state_->on_ready = nullptr;
  std::error_code ignored;
  state_->socket.close(ignored);
}

void Stream::use_tls(const TlsContext& context, const std::string& host) {
  state_->tls = std::make_unique<TlsFilter>(context, host);
  state_->awaits_tls_hello = host.empty();
}

void Stream::on_ready(std::function<void()> callback) { state_->on_ready = std::move(callback); }

void Stream::warm_up() const { prefetch(state_.get(), sizeof(State) - kReadBytes); }

void Stream::read() {
  if (!state_->open || state_->reading || state_->received_bytes != 0 || !state_->ended.empty()) return;
  state_->reading = true;
  state_->socket.async_read_some(asio::buffer(state_->received),
                                 [state = state_](std::error_code error, std::size_t size) {
                                   state->reading = false;
                                   state->received_bytes = size;
                                   if (error) state->end(error);
                                   if (state->on_ready) state->on_ready();
                                 });
}

std::string_view Stream::take() {
  State& state = *state_;
  const std::string_view bytes(state.received.data(), std::exchange(state.received_bytes, 0));
  state.last_read_bytes = bytes.size();
  if (!state.tls || bytes.empty()) return bytes;
  constexpr std::string_view kTlsStart = "\x16\x03";
  if (std::exchange(state.awaits_tls_hello, false) && !kTlsStart.starts_with(bytes.substr(0, kTlsStart.size()))) {
    // Its reason can then reach it in the clear.
    state.tls.reset();
    state.lacks_tls = true;
    return {};
  }
  state.decrypted.clear();
  state.with_tls([&] { state.tls->decrypt(bytes, state.decrypted, state.encrypted); });
  return state.decrypted;
}

std::size_t Stream::last_read_bytes() const { return state_->last_read_bytes; }

std::string_view Stream::read_now() {
  State& state = *state_;
  if (state.open && !state.reading && state.received_bytes == 0 && state.ended.empty()) {
    std::error_code error;
    state.received_bytes = state.socket.read_some(asio::buffer(state.received), error);
    if (error && error != asio::error::would_block) state.end(error);
  }
  return take();
}

std::string& Stream::outbox() { return state_->outbox; }

void Stream::flush() {
  State& state = *state_;
  if (!state.open) return;
  if (state.tls) state.with_tls([&] { state.tls->encrypt(state.outbox, state.encrypted); });
  std::string& wire = state.tls ? state.encrypted : state.outbox;
  if (wire.empty()) return;
  std::error_code error;
  const std::size_t written = state.socket.write_some(asio::buffer(wire), error);
  // A failed write ends nothing by itself: the peer's last words may still be unread, and the read will fail too.
  wire.erase(0, error && error != asio::error::would_block ? wire.size() : written);
  if (wire.empty() && wire.capacity() > kIdleBufferBytesMax) wire.shrink_to_fit();
}

std::size_t Stream::backlog_bytes() const { return state_->outbox.size() + state_->encrypted.size(); }

void Stream::end_writing() {
  std::error_code ignored;
  state_->socket.shutdown(tcp::socket::shutdown_send, ignored);
}

void Stream::abandon() {
  std::error_code ignored;
  state_->socket.set_option(tcp::socket::linger(true, 0), ignored);
}

const std::string& Stream::ended() const { return state_->ended; }
bool Stream::peer_lacks_tls() const { return state_->lacks_tls; }
bool Stream::tls_failed() const { return state_->tls_failed; }

struct Listener::State {
  asio::io_context* io;
  tcp::acceptor acceptor;
};

Listener::Listener(Reactor& reactor, const Address& address)
    : state_(std::make_unique<State>(State{&reactor.state_->io, tcp::acceptor(reactor.state_->io)})) {
  const tcp::endpoint endpoint = endpoint_of(resolve(address).front());
  tcp::acceptor& acceptor = state_->acceptor;
  try {
    acceptor.open(endpoint.protocol());
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false));
    acceptor.bind(endpoint);
    acceptor.listen();
    acceptor.non_blocking(true);
  } catch (const std::system_error& error) {
    throw Error("cannot listen on " + address.text() + ": " + error.code().message());
  }
}

Listener::~Listener() = default;

Peer Listener::local() const { return peer_at(state_->acceptor.local_endpoint()); }

std::optional<Listener::Accepted> Listener::accept() {
  tcp::socket socket(*state_->io);
  tcp::endpoint remote;
  std::error_code error;
  state_->acceptor.accept(socket, remote, error);
  if (error == asio::error::would_block || error == asio::error::connection_aborted) return std::nullopt;
  if (error) throw Error(error.message());
  auto stream = std::make_shared<Stream::State>(*state_->io);
  stream->socket = std::move(socket);
  stream->opened();
  return Accepted{Stream(std::move(stream)), peer_at(remote)};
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

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace tickd
