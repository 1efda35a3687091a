// The server's UDP port, on a real socket.
#include "net/epoll/datagram_port.hpp"

#include <arpa/inet.h>
#include <gtest/gtest.h>

#include "protocol/wire/datagram_frames.hpp"

namespace tickd {
namespace {

TEST(DatagramPorts, GiveBackWhatABurstTook) {
  // The sender holds a free port number on one loopback address, and the port takes that number on another.
  const Descriptor sender(socket(AF_INET, SOCK_DGRAM, 0));
  sockaddr_in address{AF_INET, 0, {inet_addr("127.0.0.1")}, {}};
  auto* const any_address = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(sender.get(), any_address, size), 0);
  ASSERT_EQ(getsockname(sender.get(), any_address, &size), 0);
  address.sin_addr.s_addr = inet_addr("127.0.0.2");
  DatagramPort port({"127.0.0.2", ntohs(address.sin_port)});

  DatagramInbox inbox;
  DatagramInbox taken;
  std::string datagram;
  put_fixed(datagram, port.add(inbox, 0));
  datagram.append(100, 'x');
  Duration now{};
  const auto deliver = [&](std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      ASSERT_GT(sendto(sender.get(), datagram.data(), datagram.size(), 0, any_address, size), 0);
    for (std::size_t arrived = 0; arrived < count; arrived += taken.entries.size())
      port.collect(inbox, taken, now += std::chrono::seconds(1));
  };

  deliver(DatagramInbox::kPerConnectionMax);
  deliver(1);
  EXPECT_EQ(taken.bytes, std::string(100, 'x'));
  EXPECT_LT(inbox.entries.capacity() + taken.entries.capacity(), 10U);
  EXPECT_LT(inbox.bytes.capacity() + taken.bytes.capacity(), 1000U);
}

}  // namespace
}  // namespace tickd
