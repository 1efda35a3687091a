// The one HTTP exchange that starts a connection to the web port.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tickd {

struct HttpHead {
  /// A request's. The path has no query.
  std::string method;
  std::string path;
  /// A response's.
  int status = 0;
  /// Whether it asks for, or agrees to, another protocol.
  bool upgrade = false;
  /// By lower-case name. A repeated one's values are joined with commas.
  std::map<std::string, std::string, std::less<>> headers;

  std::string_view header(std::string_view name) const;
};

class HttpHeadReader {
 public:
  static constexpr std::size_t kBytesMax = 32 << 10;
  enum class Kind : std::uint8_t { request, response };

  explicit HttpHeadReader(Kind kind);
  ~HttpHeadReader();

  /// Takes the head's bytes from the front of `bytes`, and returns the head once it is whole. Throws `Error`.
  const HttpHead* feed(std::string_view& bytes);
  bool too_long() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct HttpResponse {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body{};
  std::vector<std::pair<std::string, std::string>> headers{};
};

/// Any status but 101 also says that the connection closes.
void put_http_response(std::string& out, const HttpResponse& response, bool with_body = true);

}  // namespace tickd
