#include "net/http_head.hpp"

#include <http_parser.h>

#include <tickd/error.hpp>
#include <utility>

#include "protocol/text/text.hpp"

namespace tickd {

std::string_view HttpHead::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? trim(found->second) : "";
}

struct HttpHeadReader::State {
  static State& of(const http_parser* parser) { return *static_cast<State*>(parser->data); }

  void end_header() {
    if (!std::exchange(has_value, false)) return;
    std::string& held = head.headers[lower_case(std::exchange(name, {}))];
    held += (held.empty() ? "" : ", ") + std::exchange(value, {});
  }

  void end_head() {
    end_header();
    http_parser_url url{};
    if (http_parser_parse_url(target.data(), target.size(), 0, &url) == 0)
      head.path = target.substr(url.field_data[UF_PATH].off, url.field_data[UF_PATH].len);
    head.method = http_method_str(static_cast<http_method>(parser.method));
    head.status = static_cast<int>(parser.status_code);
    head.upgrade = parser.upgrade != 0;
    whole = true;
  }

  http_parser parser{};
  HttpHead head;
  std::string target;
  std::string name;
  std::string value;
  bool has_value = false;
  bool whole = false;
  std::size_t bytes = 0;
};

HttpHeadReader::HttpHeadReader(Kind kind) : state_(std::make_unique<State>()) {
  http_parser_init(&state_->parser, kind == Kind::request ? HTTP_REQUEST : HTTP_RESPONSE);
  state_->parser.data = state_.get();
}

HttpHeadReader::~HttpHeadReader() = default;

bool HttpHeadReader::too_long() const { return state_->bytes > kBytesMax; }

const HttpHead* HttpHeadReader::feed(std::string_view& bytes) {
  // The parser takes no bytes to mean the end of the connection.
  if (bytes.empty()) return nullptr;
  http_parser_settings callbacks{};
  callbacks.on_url = [](http_parser* parser, const char* piece, std::size_t size) {
    State::of(parser).target.append(piece, size);
    return 0;
  };
  callbacks.on_header_field = [](http_parser* parser, const char* piece, std::size_t size) {
    State::of(parser).end_header();
    State::of(parser).name.append(piece, size);
    return 0;
  };
  callbacks.on_header_value = [](http_parser* parser, const char* piece, std::size_t size) {
    State::of(parser).value.append(piece, size);
    State::of(parser).has_value = true;
    return 0;
  };
  callbacks.on_headers_complete = [](http_parser* parser) {
    constexpr int kStopAfterHead = 2;
    State::of(parser).end_head();
    return kStopAfterHead;
  };
  const std::size_t taken = http_parser_execute(&state_->parser, &callbacks, bytes.data(), bytes.size());
  bytes.remove_prefix(taken);
  state_->bytes += taken;
  if (too_long()) throw Error("the HTTP head is longer than " + std::to_string(kBytesMax) + " bytes");
  if (const auto error = static_cast<http_errno>(state_->parser.http_errno); error != HPE_OK)
    throw Error(std::string("this is not HTTP (") + http_errno_description(error) +
                "); ws:// goes with the --web port, and HOST:PORT with --listen");
  return state_->whole ? &state_->head : nullptr;
}

void put_http_response(std::string& out, const HttpResponse& response, bool with_body) {
  out += "HTTP/1.1 " + std::to_string(response.status) + ' ' +
         http_status_str(static_cast<http_status>(response.status)) + "\r\n";
  auto headers = response.headers;
  if (response.status != HTTP_STATUS_SWITCHING_PROTOCOLS) {
    headers.insert(headers.end(), {{"Content-Type", response.content_type},
                                   {"Content-Length", std::to_string(response.body.size())},
                                   {"X-Content-Type-Options", "nosniff"},
                                   {"Connection", "close"}});
  }
  for (const auto& [name, value] : headers) out.append(name).append(": ").append(value).append("\r\n");
  out += "\r\n";
  if (with_body) out += response.body;
}

}  // namespace tickd
