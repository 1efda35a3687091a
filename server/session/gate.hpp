// All of a server's connections: accepts them, reads each once a tick, and acts on what they ask.
#pragma once

#include <deque>

#include "server/access/access.hpp"
#include "server/rooms/lobby.hpp"

namespace tickd {

class Gate {
 public:
  /// Starts listening. Throws `Error`.
  Gate(Reactor& reactor, Lobby& lobby, const RoomCommon& common);

  Peer local() const { return listener_->local(); }
  Access& access() { return access_; }
  std::size_t session_count() const { return sessions_.size(); }
  std::uint64_t skipped_updates() const { return skipped_updates_; }

  /// Before the rooms tick.
  void receive();
  /// After they have: enforces the limits on time, writes what still waits, and lets closed sessions go. Each
  /// call takes a share of the sessions, since visiting all in every tick costs more than reading their inputs.
  void sweep();
  /// Stops listening, and closes every session.
  void close_all(const CloseReason& reason);

 private:
  void accept();
  void serve(Session& session);
  /// Returns false when the session has nothing more to say for now.
  bool act(Session& session, Inbound::Request request);
  static void take_input(Session& session, const Inbound::Input& input, const Schema& schema);

  Reactor* reactor_;
  Lobby* lobby_;
  const Clock* clock_;
  SessionCommon common_;
  Access access_;
  std::unique_ptr<Listener> listener_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::vector<Session*> ready_;
  /// Those that have something to read and are still in their handshake, which waits if the tick is short of time.
  std::deque<Session*> greeting_;
  Duration handshake_credit_{};
  std::size_t next_to_sweep_ = 0;
  std::size_t refused_lingering_ = 0;
  double next_accept_warning_ = 0;
  std::uint64_t skipped_updates_ = 0;
};

}  // namespace tickd
