#pragma once

#include "net/sockets.hpp"
#include "net/tls.hpp"
#include "net/websocket.hpp"

namespace tickd {

/// A TCP connection, with or without TLS, and with or without WebSocket inside that. While its reactor is not being
/// polled, any one thread may use it, except that `read` and the destructor belong to the reactor's.
class Stream final : Watched {
 public:
  static constexpr std::size_t kReadBytes = 4096;

  /// Starts to connect, trying each of `addresses` in turn. What is flushed meanwhile waits.
  Stream(Reactor& reactor, std::vector<Address> addresses);
  /// Throws `Error` if the reactor cannot watch it.
  Stream(Reactor& reactor, Descriptor accepted);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// A client gives the host that the certificate must name.
  void use_tls(const TlsContext& context, const std::string& host = "");
  void serve_websocket(const WebSite& site, std::size_t frame_bytes_max);
  void request_websocket(const std::string& host, const std::string& path);

  /// Called from `poll` when a connect has finished, well or not, or when there is something for a `read`.
  void on_ready(std::function<void()> callback) { on_ready_ = std::move(callback); }
  /// Asks for one such call.
  void read();
  /// Reads up to `kReadBytes` from the socket. The result is valid until this thread next calls it, on any stream.
  std::string_view take();
  /// How many bytes that took from the socket, those of TLS and WebSocket included.
  std::size_t last_read_bytes() const { return last_read_bytes_; }

  std::string& outbox() { return outbox_; }
  /// Writes as much as the kernel takes now.
  void flush();
  /// The bytes that the kernel has not taken yet.
  std::size_t backlog_bytes() const {
    return outbox_.size() + (layers_ ? layers_->framed.size() + layers_->encrypted.size() : 0);
  }
  /// Since the last call.
  std::uint64_t take_written_bytes() { return std::exchange(written_bytes_, 0); }
  /// Tells the peer that nothing more will come, and goes on reading.
  void end_writing();
  /// Answers a WebSocket upgrade that has taken too long, if one is under way.
  void time_out_upgrade();
  /// Makes the kernel forget what it has not delivered when this stream goes, rather than keep trying.
  void abandon();

  /// Why nothing more can be read, or empty.
  std::string_view ended() const { return ended_ ? *ended_ : std::string_view(); }
  /// Whether TLS ended it, which trying again will not mend.
  bool tls_failed() const { return layers_ && layers_->tls_failed; }
  /// On a server: the client began without TLS, so the stream is now plain, and fit only for saying goodbye.
  bool peer_lacks_tls() const { return layers_ && layers_->lacks_tls; }
  /// Null unless a WebSocket has ended. Its last words may still be waiting to go out.
  const WebSocketFilter* ended_websocket() const {
    return layers_ && layers_->websocket && !layers_->websocket->ending().empty() ? &*layers_->websocket : nullptr;
  }

 private:
  /// Apart, so that a plain connection stays small.
  struct Layers {
    std::unique_ptr<TlsFilter> tls;
    bool tls_failed = false;
    bool awaits_tls_hello = false;
    bool lacks_tls = false;
    std::string framed;
    std::string encrypted;
    std::optional<WebSocketFilter> websocket;
  };

  void on_events(std::uint32_t events) override;
  void connect_to_next(int last_error);
  void finish_connecting();
  bool start_reading();
  void end(std::string why);
  Layers& layers();
  std::string_view unwrap(std::string_view bytes);
  std::string& wrap();
  template <class Work>
  void with_tls(const Work& work);

  Descriptor socket_;
  bool open_ = false;
  /// Whether a read may bring something. The kernel reports only changes, so this is kept until one comes up short.
  bool readable_ = false;
  bool peer_done_ = false;
  bool wanted_ = false;
  bool reminder_ = false;
  std::function<void()> on_ready_;
  std::unique_ptr<Layers> layers_;
  std::unique_ptr<std::string> ended_;
  std::string outbox_;
  std::size_t last_read_bytes_ = 0;
  std::uint64_t written_bytes_ = 0;
  Reactor* reactor_;
  std::vector<Address> untried_;
};

}  // namespace tickd
