#include "net/epoll/datagram_port.hpp"

#include <asio/ip/udp.hpp>
#include <cstring>
#include <system_error>

#include "net/epoll/message_buffers.hpp"
#include "net/secrets.hpp"
#include "protocol/wire/datagram_frames.hpp"

namespace tickd {
namespace {

/// This holds a tick's inputs from some ten thousand clients.
constexpr int kPortBufferBytes = 8 << 20;
constexpr std::size_t kPortSocketsMax = 8;
/// Rooms that take their turns together need only one read between them.
constexpr Duration kPortReadInterval = std::chrono::milliseconds(1);
/// One read must end, however fast datagrams come.
constexpr std::size_t kBatchesPerReadMax = 256;
/// An inbox keeps space for this many datagrams of each connection. A tick usually brings one.
constexpr std::size_t kKeptPerConnectionMax = 4;
/// There is an index for each connection that `access.connections_max` can allow.
constexpr std::uint32_t kIdIndexMask = (1U << 20U) - 1;

/// The kernel overwrites the sizes in the headers that it fills, so those need this again.
void prepare_to_read(MessageBuffers& buffers, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) buffers.prepare(i, kDatagramBytesMax, sizeof buffers.messages[i].local);
}

std::unique_ptr<MessageBuffers> make_read_buffers() {
  auto buffers = std::make_unique<MessageBuffers>();
  prepare_to_read(*buffers, MessageBuffers::kCount);
  return buffers;
}

DatagramRoute route_of(msghdr& message) {
  DatagramRoute route;
  std::memcpy(route.remote.data(), message.msg_name, std::min<std::size_t>(message.msg_namelen, route.remote.size()));
  const cmsghdr* info = CMSG_FIRSTHDR(&message);
  if (info == nullptr) return route;
  if (info->cmsg_level == IPPROTO_IPV6) {
    std::memcpy(route.local.data(), CMSG_DATA(info) + offsetof(in6_pktinfo, ipi6_addr), sizeof(in6_addr));
  } else {
    std::memcpy(route.local.data(), CMSG_DATA(info) + offsetof(in_pktinfo, ipi_spec_dst), sizeof(in_addr));
  }
  return route;
}

}  // namespace

DatagramPort::DatagramPort(const Address& address) {
  const asio::ip::udp::endpoint endpoint(asio::ip::make_address(address.host), address.port);
  const bool is_ipv6 = endpoint.address().is_v6();
  if (endpoint.address().is_unspecified()) source_ = is_ipv6 ? SendBatch::Source::ipv6 : SendBatch::Source::ipv4;
  const auto check = [&](bool succeeded) {
    if (!succeeded)
      throw Error("cannot take datagrams on " + address.text() + ": " + std::generic_category().message(errno));
  };

  for (int buffer_bytes = 0; buffer_bytes < kPortBufferBytes && sockets_.size() < kPortSocketsMax;) {
    const int made = socket(endpoint.protocol().family(), SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    check(made >= 0);
    sockets_.emplace_back(made);
    const auto set = [&](int level, int name, int value) {
      check(setsockopt(made, level, name, &value, sizeof value) == 0);
    };
    set(SOL_SOCKET, SO_REUSEPORT, 1);
    set(SOL_SOCKET, SO_RCVBUF, kPortBufferBytes);
    set(SOL_SOCKET, SO_SNDBUF, kPortBufferBytes);
    if (is_ipv6) set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (source_ == SendBatch::Source::ipv6) set(IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
    if (source_ == SendBatch::Source::ipv4) set(IPPROTO_IP, IP_PKTINFO, 1);
    check(bind(made, endpoint.data(), static_cast<socklen_t>(endpoint.size())) == 0);

    int granted = 0;
    socklen_t size = sizeof granted;
    check(getsockopt(made, SOL_SOCKET, SO_RCVBUF, &granted, &size) == 0);
    buffer_bytes += granted;
  }
}

std::uint32_t DatagramPort::add(DatagramInbox& inbox, std::uint32_t connection) {
  const auto random_bits = static_cast<std::uint32_t>(secret_number()) & ~kIdIndexMask;
  const std::lock_guard lock(mutex_);
  if (free_indices_.empty()) {
    free_indices_.push_back(static_cast<std::uint32_t>(addressees_.size()));
    addressees_.emplace_back();
  }
  const std::uint32_t index = free_indices_.back();
  free_indices_.pop_back();
  addressees_[index] = {random_bits | index, connection, &inbox};
  if (inbox.counts.size() <= connection) inbox.counts.resize(connection + 1);
  return random_bits | index;
}

void DatagramPort::remove(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  addressees_[id & kIdIndexMask] = {};
  free_indices_.push_back(id & kIdIndexMask);
}

void DatagramPort::collect(DatagramInbox& inbox, DatagramInbox& taken, Duration now) {
  if (now >= next_read_.load(std::memory_order_relaxed)) {
    next_read_.store(now + kPortReadInterval, std::memory_order_relaxed);
    for (const Descriptor& socket : sockets_) read(socket);
  }
  taken.entries.clear();
  taken.bytes.clear();
  const std::lock_guard lock(mutex_);
  // The burst that follows a stall would otherwise keep its memory for as long as the room lasts.
  if (taken.entries.capacity() > kKeptPerConnectionMax * inbox.counts.size()) {
    taken.entries.shrink_to_fit();
    taken.bytes.shrink_to_fit();
  }
  taken.entries.swap(inbox.entries);
  taken.bytes.swap(inbox.bytes);
  std::fill(inbox.counts.begin(), inbox.counts.end(), 0);
}

void DatagramPort::read(const Descriptor& socket) {
  thread_local const auto buffers = make_read_buffers();
  for (std::size_t batches = 0; batches < kBatchesPerReadMax; ++batches) {
    const int result = recvmmsg(socket.get(), buffers->headers.data(), MessageBuffers::kCount, 0, nullptr);
    if (result <= 0) return;
    const auto count = static_cast<std::size_t>(result);
    {
      const std::lock_guard lock(mutex_);
      for (std::size_t i = 0; i < count; ++i) {
        if (!deliver(buffers->headers[i])) ++counts_.discarded;
      }
    }
    prepare_to_read(*buffers, count);
    if (count < MessageBuffers::kCount) return;
  }
}

bool DatagramPort::deliver(mmsghdr& message) {
  const bool is_oversized = (static_cast<unsigned>(message.msg_hdr.msg_flags) & MSG_TRUNC) != 0;
  if (is_oversized || message.msg_len < sizeof(std::uint32_t)) return false;
  Reader in({static_cast<const char*>(message.msg_hdr.msg_iov->iov_base), message.msg_len});
  const auto id = in.fixed<std::uint32_t>();
  if ((id & kIdIndexMask) >= addressees_.size()) return false;
  const auto& [known_id, connection, inbox] = addressees_[id & kIdIndexMask];
  if (inbox == nullptr || id != known_id || inbox->counts[connection] == DatagramInbox::kPerConnectionMax) return false;

  ++inbox->counts[connection];
  inbox->entries.push_back(
      {route_of(message.msg_hdr), connection, static_cast<std::uint32_t>(in.rest().size()), inbox->bytes.size()});
  inbox->bytes += in.rest();
  return true;
}

void DatagramPort::send(const DatagramRoute& to, std::string_view datagram) const {
  // Each thread keeps to one socket for a batch's worth, so that all the sockets' buffers are used.
  thread_local std::size_t sent = 0;
  SendBatch::send(sockets_[sent++ / MessageBuffers::kCount % sockets_.size()].get(), source_, to, datagram);
}

}  // namespace tickd
