// All of a server's connections: accepts them, reads each once a tick, and acts on what they ask.
#pragma once

#include <deque>

#include "server/access/access.hpp"
#include "server/rooms/lobby.hpp"

namespace tickd {

class Gate {
 public:
  /// Starts listening. Throws `Error`.
  Gate(Reactor& reactor, Lobby& lobby, Probe& probe);

  Peer local() const { return tcp_->local(); }
  std::optional<Address> web_address() const { return web_ ? std::optional(web_->local().address) : std::nullopt; }
  Access& access() { return access_; }
  std::size_t session_count() const { return sessions_.size(); }
  const Traffic& traffic() const { return traffic_; }
  /// Whether there is no connection, and none waits to be accepted.
  bool quiet() const { return sessions_.empty() && !tcp_->called() && !(web_ && web_->called()); }

  /// Before the rooms tick.
  void receive();
  /// After they have: enforces the limits on time, writes what still waits, and lets closed sessions go. Each
  /// call takes a share of the sessions, since visiting all in every tick costs more than reading their inputs.
  void sweep();
  /// Stops listening, and closes every session.
  void close_all(const CloseReason& reason);

 private:
  void accept(Listener& listener);
  void read_seated();
  void read_greetings();
  /// Reads and acts on what a session has sent, and returns why it must close, if it must. For one that has been
  /// welcomed this touches nothing else, so workers may do it.
  std::optional<CloseReason> read(Session& session);
  void act(Session& session, Inbound::Request& request);
  void conclude(Session& session, const std::optional<CloseReason>& verdict);

  Reactor* reactor_;
  Lobby* lobby_;
  const Clock* clock_;
  TaskMaster* tasks_;
  Probe* probe_;
  Schema schema_;
  SessionCommon common_;
  Access access_;
  WebSite site_;
  std::unique_ptr<Listener> tcp_;
  std::unique_ptr<Listener> web_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::vector<Session*> ready_;
  std::vector<std::optional<CloseReason>> verdicts_;
  std::size_t read_jobs_ = 1;
  /// Those that have something to read and are still in their handshake, which waits if the tick is short of time.
  std::deque<Session*> greeting_;
  Duration handshake_credit_{};
  std::size_t next_to_sweep_ = 0;
  std::size_t refused_lingering_ = 0;
  double next_accept_warning_ = 0;
  Traffic traffic_;
};

}  // namespace tickd
