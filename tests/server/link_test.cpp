// A client's link and the real server over loopback, both on the server's fake clock.
#include "client/link.hpp"

#include <atomic>
#include <thread>

#include "net/asio/asio_dialler.hpp"
#include "net/epoll/socket_poller.hpp"
#include "server/process/listeners.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/fake_host.hpp"
#include "tests/support/lab.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

class Links : public testing::Test, Conversation::Listener, Dialler {
 protected:
  void SetUp() override {
    host.make_poller = make_socket_poller;
    host.start();
    listen();
  }

  /// Opens the server's port, which is another one each time.
  void listen() {
    listeners.emplace(host.loop, host.settings(), no_site);
    listeners->accept_for(host.server());
    *port_in_dns = listeners->address().port;
  }

  void join(ClientOptions options = {}) {
    options.address = "game.test:1";
    destination.emplace(options);
    destination->lookup = HostLookup(destination->url.address, [port = port_in_dns](const Address& /*server*/) {
      if (*port == 0) throw Error("there is no such host");
      return std::vector<Address>{{"127.0.0.1", *port}};
    });
    Conversation::Listener& listener = *this;
    Dialler& failing_on_demand = *this;
    link.emplace(failing_on_demand, *destination, options, Schema{}, listener);
    ASSERT_TRUE(play_until([&] { return link->conversation().updated(); }));
  }

  /// Ticks the server and pumps the link until `done()`.
  template <class Done>
  bool play_until(const Done& done) {
    for (int tick = 0; tick < 20'000 && !done(); ++tick) {
      host.run_tick();
      dialler.poll(1ms);
      link->pump(now());
    }
    return done();
  }

  /// Pumps the link alone until it has that status, for ten minutes at most. Returns how long that took.
  Duration wait_for(ClientStatus status) {
    const Moment start = now();
    while (link->status() != status && now() - start < 10min) {
      host.clock.wait(50ms);
      dialler.poll();
      link->pump(now());
    }
    return now() - start;
  }

  bool resumes() {
    return play_until([&] { return link->status() == ClientStatus::playing; });
  }
  Moment now() const { return Moment(host.clock.now()); }

  FakeHost host{game<lab::Lab>("lab"), {"listen=127.0.0.1:0", "session.resume_seconds=200"}};
  WebSite no_site;
  std::optional<Listeners> listeners;
  std::shared_ptr<std::atomic<std::uint16_t>> port_in_dns = std::make_shared<std::atomic<std::uint16_t>>();
  AsioDialler dialler;
  bool has_descriptors = true;
  std::optional<ClientDestination> destination;
  std::optional<Link> link;

 private:
  Dialled dial(std::vector<Address> addresses) override {
    if (!has_descriptors) throw std::system_error(std::make_error_code(std::errc::too_many_files_open));
    return dialler.dial(std::move(addresses));
  }
  void on_update(const View& /*view*/) override {}
  void on_event(const Type& /*type*/, std::string_view /*message*/) override {}
  void on_view_lost(const View& /*view*/) override {}
};

TEST_F(Links, NoticeASilentPathWithinSecondsAndResume) {
  join();
  const Duration silence = wait_for(ClientStatus::reconnecting);
  EXPECT_TRUE(silence > 2s && silence < 5s) << in_seconds(silence);
  ASSERT_TRUE(resumes());
  EXPECT_EQ(link->conversation().welcome().player, PlayerId{1});
}

TEST_F(Links, ThatWillNotRedialWaitForTheServersWholeSilenceLimit) {
  join({.reconnect = false});
  EXPECT_GE(wait_for(ClientStatus::closed), 15s);
  EXPECT_EQ(link->close_reason().code, CloseCode::timed_out);
}

TEST_F(Links, FindAServerThatHasMoved) {
  join();
  listen();
  link->cut(now());
  EXPECT_TRUE(resumes());
}

TEST_F(Links, TryTheLastAddressWhenTheNameIsNotFound) {
  join();
  *port_in_dns = 0;
  host.clock.wait(2s);
  link->cut(now());
  EXPECT_TRUE(resumes());
}

TEST_F(Links, KeepTryingWhileTheProcessHasNoDescriptors) {
  join();
  has_descriptors = false;
  link->cut(now());
  const Moment until = now() + 3s;
  play_until([&] { return now() > until; });
  EXPECT_EQ(link->status(), ClientStatus::reconnecting);
  has_descriptors = true;
  EXPECT_TRUE(resumes());
}

TEST_F(Links, WaitForADeadServerForFiveMinutes) {
  join();
  listeners.reset();
  link->cut(now());
  const Duration waited = wait_for(ClientStatus::closed);
  EXPECT_TRUE(waited >= 5min && waited < 5min + 15s) << in_seconds(waited);
  EXPECT_NE(link->seat(), "");
}

TEST_F(Links, WaitForADeadServerForAsLongAsTheyAreTold) {
  join({.reconnect_timeout = 20s});
  listeners.reset();
  link->cut(now());
  const Duration waited = wait_for(ClientStatus::closed);
  EXPECT_TRUE(waited >= 20s && waited < 35s) << in_seconds(waited);
}

TEST(HostLookups, ThatHangHoldUpNeitherThePollerNorTheDestructor) {
  std::promise<void> release;
  const auto resolver = [released = release.get_future().share()](const Address& /*server*/) {
    released.wait();
    return std::vector<Address>{{"192.0.2.1", 1}};
  };
  const Moment start{};
  HostLookup(Address{"game.test", 1}, resolver).refresh(start);

  HostLookup lookup({"game.test", 1}, resolver);
  lookup.refresh(start);
  EXPECT_FALSE(lookup.poll(start + 1h));
  release.set_value();
  while (!lookup.poll(start)) std::this_thread::yield();
  EXPECT_EQ(lookup.addresses().at(0).host, "192.0.2.1");
}

TEST(HostHeader, LeavesADefaultPortOut) {
  const auto header_for = [](const char* url) {
    const ClientDestination destination({.address = url});
    return destination.host_header(destination.url.address);
  };
  EXPECT_EQ(header_for("ws://game.test/play"), "game.test");
  EXPECT_EQ(header_for("wss://game.test:443"), "game.test");
  EXPECT_EQ(header_for("wss://[::1]"), "[::1]");
  EXPECT_EQ(header_for("wss://game.test:80"), "game.test:80");
  EXPECT_EQ(header_for("ws://[::1]:443"), "[::1]:443");
}

}  // namespace
}  // namespace tickd
