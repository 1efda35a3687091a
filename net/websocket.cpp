#include "net/websocket.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <wslay/wslay.h>

#include <array>
#include <cstring>
#include <span>
#include <tickd/error.hpp>

#include "protocol/text/text.hpp"

namespace tickd {
namespace {

constexpr std::string_view kVersion = "13";
constexpr std::size_t kKeyBytes = 16;
constexpr std::size_t kKeyLetters = 24;

std::string base64(std::span<const unsigned char> bytes) {
  std::array<unsigned char, 64> letters{};
  return {letters.begin(),
          letters.begin() + EVP_EncodeBlock(letters.data(), bytes.data(), static_cast<int>(bytes.size()))};
}

/// The proof, from RFC 6455, that a server has understood the upgrade.
std::string accept_for(std::string_view key) {
  const std::string salted = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  EVP_Digest(salted.data(), salted.size(), digest.data(), nullptr, EVP_sha1(), nullptr);
  return base64(digest);
}

bool asks_for_websocket(const HttpHead& head) {
  return head.upgrade && lower_case(head.header("upgrade")) == "websocket";
}

}  // namespace

struct WebSocketCallbacks {
  static WebSocketFilter& of(void* filter) { return *static_cast<WebSocketFilter*>(filter); }

  static ssize_t read(wslay_event_context* context, std::uint8_t* buffer, std::size_t size, int /*flags*/,
                      void* filter) {
    std::string_view& unread = of(filter).unread_;
    if (unread.empty()) return wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK), -1;
    size = std::min(size, unread.size());
    std::memcpy(buffer, unread.data(), size);
    unread.remove_prefix(size);
    return static_cast<ssize_t>(size);
  }

  static ssize_t write(wslay_event_context* /*context*/, const std::uint8_t* bytes, std::size_t size, int /*flags*/,
                       void* filter) {
    of(filter).wire_->append(reinterpret_cast<const char*>(bytes), size);
    return static_cast<ssize_t>(size);
  }

  /// Asking OpenSSL for each frame's four bytes would cost more than the frame.
  static int mask(wslay_event_context* /*context*/, std::uint8_t* buffer, std::size_t size, void* /*filter*/) {
    thread_local std::array<unsigned char, 1024> stock;
    thread_local std::size_t left = 0;
    if (left < size) {
      if (RAND_bytes(stock.data(), stock.size()) != 1) return -1;
      left = stock.size();
    }
    std::memcpy(buffer, &stock[left -= size], size);
    return 0;
  }

  static void start_frame(wslay_event_context* context, const wslay_event_on_frame_recv_start_arg* frame,
                          void* filter) {
    of(filter).in_data_ = frame->opcode == WSLAY_BINARY_FRAME || frame->opcode == WSLAY_CONTINUATION_FRAME;
    if (frame->opcode != WSLAY_TEXT_FRAME) return;
    wslay_event_queue_close(context, WSLAY_CODE_UNSUPPORTED_DATA, nullptr, 0);
    wslay_event_shutdown_read(context);
  }

  static void take_piece(wslay_event_context* /*context*/, const wslay_event_on_frame_recv_chunk_arg* piece,
                         void* filter) {
    if (of(filter).in_data_) of(filter).plain_->append(reinterpret_cast<const char*>(piece->data), piece->data_length);
  }

  static constexpr wslay_event_callbacks kAll = {read, write, mask, start_frame, take_piece, nullptr, nullptr};
};

WebSocketFilter::WebSocketFilter(const WebSite& site, std::size_t frame_bytes_max)
    : context_(nullptr, wslay_event_context_free),
      site_(&site),
      frame_bytes_max_(frame_bytes_max),
      head_(std::make_unique<HttpHeadReader>(HttpHeadReader::Kind::request)) {}

WebSocketFilter::WebSocketFilter(const std::string& host, const std::string& path, std::string& wire)
    : context_(nullptr, wslay_event_context_free),
      head_(std::make_unique<HttpHeadReader>(HttpHeadReader::Kind::response)) {
  std::array<unsigned char, kKeyBytes> key{};
  if (RAND_bytes(key.data(), key.size()) != 1) throw Error("the system gives no random numbers");
  key_ = base64(key);
  wire += "GET " + path + " HTTP/1.1\r\nHost: " + host +
          "\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Key: " + key_ +
          "\r\nSec-WebSocket-Version: " + std::string(kVersion) + "\r\n\r\n";
}

void WebSocketFilter::end(Stage stage, std::string why) {
  stage_ = stage;
  ending_ = std::move(why);
}

void WebSocketFilter::refuse(int status, const std::string& why, std::string& wire) {
  if (site_ != nullptr)
    put_http_response(wire, {.status = status, .body = why + '\n', .headers = {{"Sec-WebSocket-Version", "13"}}});
  end(Stage::failed, why);
}

void WebSocketFilter::answer_request(const HttpHead& request, std::string& wire) {
  if (request.method != "GET" && (request.method != "HEAD" || asks_for_websocket(request)))
    return refuse(405, "this port takes only GET", wire);
  if (!asks_for_websocket(request)) {
    put_http_response(wire, site_->page(request.path), request.method == "GET");
    return end(Stage::page_served, "it asked for a page");
  }
  const std::string_view key = request.header("sec-websocket-key");
  const std::string_view origin = request.header("origin");
  if (request.header("sec-websocket-version") != kVersion) return refuse(426, "WebSocket version 13 is needed", wire);
  if (key.size() != kKeyLetters) return refuse(400, "the upgrade has no valid Sec-WebSocket-Key", wire);
  if (!origin.empty() && !site_->allows(origin, request.header("host")))
    return refuse(403, "the origin " + quote(origin) + " is not in access.web_origins", wire);
  put_http_response(
      wire,
      {.status = 101,
       .headers = {{"Upgrade", "websocket"}, {"Connection", "Upgrade"}, {"Sec-WebSocket-Accept", accept_for(key)}}});
  open();
}

void WebSocketFilter::check_response(const HttpHead& response) {
  if (response.status != 101)
    throw Error("the upgrade was answered with status " + std::to_string(response.status) +
                "; is that the server's --web port?");
  if (!asks_for_websocket(response) || response.header("sec-websocket-accept") != accept_for(key_))
    throw Error("the answer to the upgrade is not a WebSocket's");
  open();
}

void WebSocketFilter::open() {
  wslay_event_context* context = nullptr;
  const auto start = site_ != nullptr ? wslay_event_context_server_init : wslay_event_context_client_init;
  if (start(&context, &WebSocketCallbacks::kAll, this) != 0) throw std::bad_alloc();
  context_.reset(context);
  // Pieces are passed on as they come, so no message is ever held whole.
  wslay_event_config_set_no_buffering(context, 1);
  if (site_ != nullptr) wslay_event_config_set_max_recv_msg_length(context, frame_bytes_max_);
  stage_ = Stage::open;
}

void WebSocketFilter::unwrap(std::string_view received, std::string& plain, std::string& wire) {
  if (stage_ == Stage::upgrading) {
    try {
      const HttpHead* head = head_->feed(received);
      if (head == nullptr) return;
      site_ != nullptr ? answer_request(*head, wire) : check_response(*head);
    } catch (const Error& error) {
      refuse(head_->too_long() ? 431 : 400, error.what(), wire);
    }
    head_.reset();
  }
  if (stage_ != Stage::open) return;
  unread_ = received;
  plain_ = &plain;
  const bool failed = wslay_event_recv(context_.get()) != 0;
  if (failed) {
    // wslay answers a frame that it cannot parse with no status, and only a fresh start lets one be given.
    open();
    wslay_event_queue_close(context_.get(), WSLAY_CODE_PROTOCOL_ERROR, nullptr, 0);
  }
  wslay_event_context* context = context_.get();
  if (wslay_event_want_write(context) != 0) send_queued(wire);
  if (wslay_event_get_close_received(context) != 0) {
    end(Stage::closed, "the other end closed the WebSocket with status " +
                           std::to_string(wslay_event_get_status_code_received(context)));
  } else if (failed || wslay_event_get_read_enabled(context) == 0) {
    end(Stage::failed,
        "a WebSocket frame was refused with status " + std::to_string(wslay_event_get_status_code_sent(context)));
  }
}

void WebSocketFilter::send_queued(std::string& wire) {
  wire_ = &wire;
  if (wslay_event_send(context_.get()) != 0) end(Stage::failed, "a WebSocket frame could not be made");
}

void WebSocketFilter::wrap(std::string& plain, std::string& wire) {
  if (stage_ == Stage::upgrading || plain.empty()) return;
  if (stage_ == Stage::open) {
    const wslay_event_msg message{WSLAY_BINARY_FRAME, reinterpret_cast<const std::uint8_t*>(plain.data()),
                                  plain.size()};
    if (wslay_event_queue_msg(context_.get(), &message) == WSLAY_ERR_NOMEM) throw std::bad_alloc();
    send_queued(wire);
  }
  plain.clear();
}

void WebSocketFilter::close(std::string& wire) {
  if (stage_ != Stage::open) return;
  wslay_event_queue_close(context_.get(), WSLAY_CODE_NORMAL_CLOSURE, nullptr, 0);
  send_queued(wire);
}

void WebSocketFilter::time_out(std::string& wire) {
  if (stage_ == Stage::upgrading) refuse(408, "the request took too long", wire);
}

}  // namespace tickd
