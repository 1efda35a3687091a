// WebSocket as a filter on bytes: http-parser reads the upgrade, and wslay does the framing. The messages, joined,
// are the same stream that TCP would carry.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "net/http_head.hpp"

struct wslay_event_context;

namespace tickd {

/// What a server's web port answers.
struct WebSite {
  /// Whether a page from `origin` may connect to this server, which it reached as `host`.
  std::function<bool(std::string_view origin, std::string_view host)> allows;
  /// For a request that is not an upgrade.
  std::function<HttpResponse(std::string_view path)> page;
};

class WebSocketFilter {
 public:
  enum class Stage : std::uint8_t { upgrading, open, page_served, closed, failed };

  /// A server's end. It refuses a frame of more than `frame_bytes_max`.
  WebSocketFilter(const WebSite& site, std::size_t frame_bytes_max);
  /// A client's end, which puts its request in `wire`.
  WebSocketFilter(const std::string& host, const std::string& path, std::string& wire);
  WebSocketFilter(const WebSocketFilter&) = delete;
  WebSocketFilter& operator=(const WebSocketFilter&) = delete;

  /// Appends what `received` holds to `plain`, and any reply that the protocol itself needs to `wire`.
  void unwrap(std::string_view received, std::string& plain, std::string& wire);
  /// Moves `plain` into `wire`. It waits until the upgrade is done, and is dropped once the filter has ended.
  void wrap(std::string& plain, std::string& wire);
  /// Sends the closing frame, if the connection is open.
  void close(std::string& wire);
  /// Answers an upgrade that is taking too long.
  void time_out(std::string& wire);

  Stage stage() const { return stage_; }
  /// Why it has ended, or empty.
  const std::string& ending() const { return ending_; }

 private:
  friend struct WebSocketCallbacks;

  void answer_request(const HttpHead& request, std::string& wire);
  void check_response(const HttpHead& response);
  void refuse(int status, const std::string& why, std::string& wire);
  void open();
  void send_queued(std::string& wire);
  void end(Stage stage, std::string why);

  std::unique_ptr<wslay_event_context, void (*)(wslay_event_context*)> context_;
  Stage stage_ = Stage::upgrading;
  /// Whether the frame being read is part of a binary message.
  bool in_data_ = false;
  // For the callbacks, during one call.
  std::string_view unread_;
  std::string* plain_ = nullptr;
  std::string* wire_ = nullptr;

  /// Null for a client.
  const WebSite* site_ = nullptr;
  std::size_t frame_bytes_max_ = 0;
  std::unique_ptr<HttpHeadReader> head_;
  std::string key_;
  std::string ending_;
};

}  // namespace tickd
