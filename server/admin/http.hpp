// HTTP for the admin port, the Agones sidecar and the health check, through cpp-httplib, which only http.cpp includes.
#pragma once

#include <tickd/error.hpp>

#include "net/http_head.hpp"
#include "net/sockets.hpp"

namespace tickd {

struct HttpRequest {
  HttpHead head;
  /// The parts of the path, each decoded, so one may hold a slash.
  std::vector<std::string> segments;
  std::multimap<std::string, std::string> query;
  std::string body;
};

/// Answers each connection on a thread of its own, within limits on time and size that the library does not set.
class HttpServer {
 public:
  static constexpr std::size_t kConnectionsMax = 256;
  static constexpr std::size_t kRequestBytesMax = 64 << 10;
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  /// Starts listening. Throws `Error`.
  explicit HttpServer(const Address& address);
  /// Cuts off the requests that are being read, and waits for the handlers.
  ~HttpServer();

  Peer local() const;
  void start(Handler handler);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// It blocks, for `timeout` at most in each of connecting, writing and reading. Throws `Error` if nothing answers.
HttpResponse http_call(const Address& server, const std::string& method, const std::string& path,
                       const std::string& json, std::chrono::milliseconds timeout);

}  // namespace tickd
