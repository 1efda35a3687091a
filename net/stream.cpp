#include "net/stream.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <array>
#include <system_error>
#include <tickd/error.hpp>

namespace tickd {
namespace {

/// Stale updates should wait in our queue, where they can be skipped, and not in the kernel's.
constexpr int kUnsentBytesMax = 8 << 10;
/// A buffer that one large update grew is given back, so that it does not stay with every connection.
constexpr std::size_t kIdleBufferBytesMax = 64 << 10;

std::string error_text(int error) { return std::generic_category().message(error); }

template <class Value>
void set_option(const Descriptor& socket, int level, int name, const Value& value) {
  // A socket that cannot be tuned has already failed, and its first read says so.
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

void trim(std::string& buffer) {
  if (buffer.empty() && buffer.capacity() > kIdleBufferBytesMax) buffer.shrink_to_fit();
}

}  // namespace

Stream::Stream(Reactor& reactor, std::vector<Address> addresses) : reactor_(&reactor), untried_(std::move(addresses)) {
  connect_to_next(EADDRNOTAVAIL);
}

Stream::Stream(Reactor& reactor, Descriptor accepted) : socket_(std::move(accepted)), reactor_(&reactor) {
  if (!start_reading()) throw Error(error_text(errno));
}

Stream::~Stream() {
  if (reminder_) reactor_->forget_reminder(*this);
  if (socket_) reactor_->unwatch(socket_.get());
}

void Stream::connect_to_next(int last_error) {
  for (; !untried_.empty(); last_error = errno) {
    socket_ = start_connecting(untried_.front());
    untried_.erase(untried_.begin());
    if (socket_ && reactor_->watch(socket_.get(), EPOLLOUT, *this)) return;
  }
  end(error_text(last_error));
  wanted_ = reminder_ = true;
  reactor_->remind(*this);
}

void Stream::finish_connecting() {
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  reactor_->unwatch(socket_.get());
  if (error != 0 || !start_reading()) return connect_to_next(error != 0 ? error : errno);
  if (on_ready_) on_ready_();
}

bool Stream::start_reading() {
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket_, IPPROTO_TCP, TCP_NOTSENT_LOWAT, kUnsentBytesMax);
  return open_ = reactor_->watch(socket_.get(), EPOLLIN | EPOLLRDHUP, *this);
}

void Stream::on_events(std::uint32_t events) {
  if (events == 0) {
    reminder_ = false;
  } else if (open_) {
    readable_ = true;
    peer_done_ = peer_done_ || events != EPOLLIN;
  } else {
    return finish_connecting();
  }
  if (std::exchange(wanted_, false) && on_ready_) on_ready_();
}

void Stream::end(std::string why) {
  if (!ended_) ended_ = std::make_unique<std::string>(std::move(why));
}

Stream::Layers& Stream::layers() {
  if (!layers_) layers_ = std::make_unique<Layers>();
  return *layers_;
}

void Stream::use_tls(const TlsContext& context, const std::string& host) {
  layers().tls = std::make_unique<TlsFilter>(context, host);
  layers_->awaits_tls_hello = host.empty();
}

void Stream::serve_websocket(const WebSite& site, std::size_t frame_bytes_max) {
  layers().websocket.emplace(site, frame_bytes_max);
}

void Stream::request_websocket(const std::string& host, const std::string& path) {
  Layers& all = layers();
  all.websocket.emplace(host, path, all.framed);
}

template <class Work>
void Stream::with_tls(const Work& work) {
  if (layers_->tls_failed) return;
  try {
    work();
  } catch (const Error& error) {
    layers_->tls_failed = true;
    ended_ = std::make_unique<std::string>(error.what());
  }
}

void Stream::read() {
  if (ended_) return;
  wanted_ = true;
  if (readable_ && !std::exchange(reminder_, true)) reactor_->remind(*this);
}

std::string_view Stream::take() {
  thread_local std::array<char, kReadBytes> buffer;
  last_read_bytes_ = 0;
  if (!readable_ || ended_) return {};
  const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
  // The end of the connection is seen only by a read that finds nothing before it.
  readable_ = size == kReadBytes || (size > 0 && peer_done_);
  if (size <= 0) {
    if (size == 0 || errno != EAGAIN) end(size == 0 ? "the other end closed the connection" : error_text(errno));
    return {};
  }
  last_read_bytes_ = static_cast<std::size_t>(size);
  const std::string_view bytes(buffer.data(), last_read_bytes_);
  return layers_ ? unwrap(bytes) : bytes;
}

std::string_view Stream::unwrap(std::string_view bytes) {
  thread_local std::string decrypted;
  thread_local std::string unframed;
  Layers& all = *layers_;
  constexpr std::string_view kTlsStart = "\x16\x03";
  if (std::exchange(all.awaits_tls_hello, false) && !kTlsStart.starts_with(bytes.substr(0, kTlsStart.size()))) {
    // Its reason can then reach it in the clear.
    all.tls.reset();
    all.lacks_tls = true;
  }
  if (all.tls) {
    decrypted.clear();
    with_tls([&] { all.tls->decrypt(bytes, decrypted, all.encrypted); });
    bytes = decrypted;
  }
  if (!all.websocket) return bytes;
  unframed.clear();
  all.websocket->unwrap(bytes, unframed, all.framed);
  return unframed;
}

std::string& Stream::wrap() {
  Layers& all = *layers_;
  if (all.websocket) all.websocket->wrap(outbox_, all.framed);
  std::string& plain = all.websocket ? all.framed : outbox_;
  if (all.tls) with_tls([&] { all.tls->encrypt(plain, all.encrypted); });
  trim(outbox_);
  trim(plain);
  return all.tls ? all.encrypted : plain;
}

void Stream::flush() {
  if (!open_) return;
  std::string& wire = layers_ ? wrap() : outbox_;
  if (wire.empty()) return;
  const ssize_t written = send(socket_.get(), wire.data(), wire.size(), MSG_NOSIGNAL);
  if (written > 0) {
    wire.erase(0, static_cast<std::size_t>(written));
    written_bytes_ += static_cast<std::size_t>(written);
  } else if (errno != EAGAIN) {
    // This ends nothing by itself: the peer's last words may still be unread, and the read will fail too.
    wire.clear();
  }
  trim(wire);
}

void Stream::end_writing() {
  if (layers_ && layers_->websocket) layers_->websocket->close(layers_->framed);
  flush();
  shutdown(socket_.get(), SHUT_WR);
}

void Stream::time_out_upgrade() {
  if (layers_ && layers_->websocket) layers_->websocket->time_out(layers_->framed);
}

void Stream::abandon() { set_option(socket_, SOL_SOCKET, SO_LINGER, linger{1, 0}); }

}  // namespace tickd
