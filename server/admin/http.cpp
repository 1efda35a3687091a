#include "server/admin/http.hpp"

#include <httplib.h>
#include <poll.h>

#include "protocol/text/text.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;
using Moment = std::chrono::steady_clock::time_point;

constexpr auto kReadTimeMax = 5s;
constexpr auto kWriteTimeMax = 60s;
constexpr auto kGoodbyeMax = 1s;
constexpr std::size_t kPathBytesMax = 512;
constexpr std::size_t kAnswerBytesMax = 1 << 20;

/// A socket whose limits are on the whole request and the whole response, so a trickle cannot hold a thread.
class BoundedStream final : public httplib::Stream {
 public:
  explicit BoundedStream(int socket) : socket_(socket) {}

  bool is_readable() const override { return await(POLLIN, read_by_); }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_; }

  /// The library asks for a head one byte at a time.
  ssize_t read(char* bytes, std::size_t size) override {
    if (taken_ == received_) {
      const ssize_t more =
          is_readable() ? recv(socket_, buffer_.data() + received_, buffer_.size() - received_, 0) : -1;
      if (more <= 0) return -1;
      received_ += static_cast<std::size_t>(more);
      blank_out_ranges();
    }
    size = std::min(size, received_ - taken_);
    std::memcpy(bytes, buffer_.data() + std::exchange(taken_, taken_ + size), size);
    return static_cast<ssize_t>(size);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    if (!write_by_) write_by_ = std::chrono::steady_clock::now() + kWriteTimeMax;
    for (std::size_t done = 0; done < size;) {
      const ssize_t more = await(POLLOUT, *write_by_) ? send(socket_, bytes + done, size - done, MSG_NOSIGNAL) : -1;
      if (more <= 0) return -1;
      done += static_cast<std::size_t>(more);
    }
    return static_cast<ssize_t>(size);
  }

  /// Closing with bytes unread would reset the connection, and could destroy the response.
  void linger() {
    shutdown(socket_, SHUT_WR);
    const Moment deadline = std::chrono::steady_clock::now() + kGoodbyeMax;
    while (await(POLLIN, deadline) && recv(socket_, buffer_.data(), buffer_.size(), 0) > 0) {
    }
  }

 private:
  /// No route needs a range, and the library parses one by recursion before any hook of ours can drop it.
  void blank_out_ranges() {
    const std::string head = lower_case({buffer_.data(), received_});
    const std::size_t end = head.find("\r\n\r\n");
    for (std::size_t at = head.find("\nrange:"); at < end; at = head.find("\nrange:", at + 1))
      buffer_[at + std::strlen("\nrange:") - 1] = 'x';
  }

  bool await(short events, Moment deadline) const {
    for (;;) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
      pollfd watched{socket_, events, 0};
      const int ready = left > 0ms ? poll(&watched, 1, static_cast<int>(left.count())) : 0;
      if (ready >= 0 || errno != EINTR) return ready > 0;
    }
  }

  int socket_;
  Moment read_by_ = std::chrono::steady_clock::now() + kReadTimeMax;
  std::optional<Moment> write_by_;
  std::vector<char> buffer_ = std::vector<char>(HttpServer::kRequestBytesMax);
  std::size_t received_ = 0;
  std::size_t taken_ = 0;
};

std::string describe(httplib::Error error) {
  if (error == httplib::Error::Connection || error == httplib::Error::ConnectionTimeout) return "it cannot be reached";
  return error == httplib::Error::Read ? "no answer came" : httplib::to_string(error);
}

HttpRequest converted(const httplib::Request& from) {
  HttpRequest request{{from.method, from.path, 0, false, {}}, {}, from.params, from.body};
  for (const auto& [name, value] : from.headers) request.head.headers[lower_case(name)] = value;
  std::istringstream path(from.target.substr(0, from.target.find('?')));
  for (std::string segment; std::getline(path, segment, '/');) {
    if (!segment.empty())
      request.segments.push_back(httplib::detail::decode_url(segment, /*convert_plus_to_space=*/false));
  }
  return request;
}

}  // namespace

struct HttpServer::State final : httplib::Server {
  struct Connection {
    Descriptor socket;
    std::atomic<bool> answering = false;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  explicit State(const Address& address) : listener(reactor, address) {}

  void accept_all(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      reactor.poll(listener.called() ? 100ms : 1h);
      connections.remove_if([](const Connection& connection) { return connection.done.load(); });
      try {
        while (std::optional<Listener::Accepted> accepted = listener.accept()) admit(std::move(accepted->socket));
      } catch (const std::exception&) {
        // Descriptors or threads have run out. The connection waits in the kernel's queue for the next try.
      }
    }
    for (Connection& connection : connections) shutdown(connection.socket.get(), SHUT_RD);
    const Moment deadline = std::chrono::steady_clock::now() + kGoodbyeMax;
    for (Connection& connection : connections) {
      while (!connection.done && std::chrono::steady_clock::now() < deadline) reactor.poll(10ms);
      shutdown(connection.socket.get(), SHUT_RDWR);
    }
    connections.clear();
  }

  void admit(Descriptor socket) {
    if (connections.size() == kConnectionsMax) {
      // Whoever has dawdled longest makes way, so that idle connections cannot shut out a health check.
      const auto oldest =
          std::find_if(connections.begin(), connections.end(), [](const Connection& held) { return !held.answering; });
      if (oldest == connections.end()) return;
      shutdown(oldest->socket.get(), SHUT_RDWR);
      connections.erase(oldest);
    }
    Connection& connection = connections.emplace_back();
    connection.socket = std::move(socket);
    connection.thread = std::jthread([this, &connection] {
      answer(connection);
      connection.done = true;
      reactor.wake();
    });
  }

  void answer(Connection& connection) {
    BoundedStream stream(connection.socket.get());
    bool closed = false;
    answering = &connection.answering;
    process_request(stream, /*close_connection=*/true, closed, [&](httplib::Request& request) {
      // Routes are matched by a regular expression, which recurses for each character.
      request.path.resize(std::min(request.path.size(), kPathBytesMax));
      // No route needs compression or forms, and each lets a small request cost a lot.
      for (const char* header : {"Accept-Encoding", "Content-Encoding", "Content-Type"}) request.headers.erase(header);
      // Otherwise the library waits for a body that `curl -X POST` never sends.
      if (!request.has_header("Content-Length")) request.set_header("Content-Length", "0");
    });
    stream.linger();
  }

  /// The flag of the connection that this thread serves.
  static inline thread_local std::atomic<bool>* answering = nullptr;

  Reactor reactor;
  Listener listener;
  std::list<Connection> connections;
  std::jthread acceptor;
};

HttpServer::HttpServer(const Address& address) : state_(std::make_unique<State>(address)) {}

HttpServer::~HttpServer() {
  state_->acceptor.request_stop();
  state_->reactor.wake();
}

Peer HttpServer::local() const { return state_->listener.local(); }

void HttpServer::start(Handler handler) {
  const auto route = [handler = std::move(handler)](const httplib::Request& request, httplib::Response& response) {
    *State::answering = true;
    HttpResponse answer = handler(converted(request));
    // A client that is slow to read is dawdling too.
    *State::answering = false;
    response.status = answer.status;
    response.body = std::move(answer.body);
    response.headers = {{"Content-Type", answer.content_type}, {"X-Content-Type-Options", "nosniff"}};
    response.headers.insert(answer.headers.begin(), answer.headers.end());
  };
  const std::string any = "[^]*";
  state_->set_payload_max_length(kRequestBytesMax / 2);
  state_->Get(any, route).Post(any, route).Put(any, route).Patch(any, route).Delete(any, route).Options(any, route);
  state_->acceptor = std::jthread([state = state_.get()](const std::stop_token& stop) { state->accept_all(stop); });
}

HttpResponse http_call(const Address& server, const std::string& method, const std::string& path,
                       const std::string& json, std::chrono::milliseconds timeout) {
  httplib::Client client(server.host, server.port);
  client.set_connection_timeout(timeout);
  client.set_read_timeout(timeout);
  client.set_write_timeout(timeout);
  httplib::Request request;
  request.method = method;
  request.path = path;
  request.body = json;
  if (!json.empty()) request.set_header("Content-Type", "application/json");
  HttpResponse response;
  const Moment deadline = std::chrono::steady_clock::now() + 3 * timeout;
  request.content_receiver = [&](const char* bytes, std::size_t size, std::uint64_t /*offset*/,
                                 std::uint64_t /*total*/) {
    return response.body.append(bytes, size).size() <= kAnswerBytesMax && std::chrono::steady_clock::now() < deadline;
  };
  const httplib::Result result = client.send(request);
  if (!result) throw Error(method + ' ' + path + " at " + server.text() + " failed: " + describe(result.error()));
  response.status = result->status;
  return response;
}

}  // namespace tickd
