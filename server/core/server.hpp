// The whole server, with no socket, signal or timer of its own, so that a test can run it on a fake transport, disk
// and clock.
//
//   take() -> Front -> Directory -> a room's mailbox -> RoomActor, on the Scheduler's workers
//               ^          ^                                |
//               +----------+------------- news -------------+
//
// Only the event loop's thread may call it.
#pragma once

#include "config/configuration.hpp"
#include "net/datagrams/datagram_socket.hpp"
#include "server/core/descriptor_budget.hpp"
#include "server/directory/directory.hpp"
#include "server/front/front.hpp"
#include "server/matchmaking/ticket_desk.hpp"
#include "server/monitor/stats_log.hpp"

namespace tickd {

/// What a server uses of the system.
struct Platform {
  const Clock* clock;
  MakePoller make_poller;
  std::function<std::uint64_t()> resident_bytes;
  std::uint64_t memory_limit_bytes;
  std::size_t descriptor_limit;
  std::function<std::string()> new_match_id;
  /// Without threads, background work is done at once, and rooms take turns only in `Server::run_due_turn`.
  bool has_threads = true;
  /// Null unless the server takes datagrams.
  const DatagramCounts* datagram_counts = nullptr;
  /// Where its ports are reached, unless the settings say otherwise. Only a cluster needs them.
  Address listen_address{};
  std::optional<Address> web_address{};
  std::optional<Address> admin_address{};
};

/// What a server needs from files. Reading them may take long, so it is done beforehand, off the loop.
struct ServerData {
  LoadedLevels levels;
  std::shared_ptr<const Access> access;
  /// Null without a data directory.
  std::unique_ptr<Storage> storage{};
  /// Null unless the game uses one, or it is a cluster's. Any other has been through `prepare_store`.
  std::unique_ptr<Store> store{};
};

/// Whether a server that shows no replay needs a store.
inline bool needs_store(const Settings& settings, const Blueprint& blueprint) {
  return blueprint.game().uses_store() || blueprint.matchmaking() || settings.is_in_cluster();
}

class Server {
 public:
  static constexpr Duration kChoresInterval = Watchdog::kInterval;

  /// Starts restoring the stored matches. With a `replay`, it shows that instead.
  Server(const Configuration& configuration, EventLoop& loop, Platform platform, ServerData data,
         const Replay* replay = nullptr);
  /// Waits for the turns that are under way, so do not destroy a server that `leaves_rooms_behind`.
  ~Server();

  /// Whether the restores have got far enough for clients to come in.
  bool is_ready_to_serve() const { return !directory_.should_wait_for_restores(); }
  /// The rooms start ticking, and the seats that are held start to lapse.
  void begin_serving();

  /// Whether there are descriptors for another connection, and for a room that it might make.
  bool may_accept() const;
  void take(std::unique_ptr<Transport> transport, Peer peer) { front_.take(std::move(transport), std::move(peer)); }
  /// Call it every `kChoresInterval`.
  void do_chores();
  /// For a server without threads. Returns false if no room was due.
  bool run_due_turn() { return scheduler_.run_due(); }

  const Access& access() const { return front_.access(); }
  const TrustedProxies& trusted_proxies() const { return front_.trusted_proxies(); }
  const LoadedLevels& levels() const { return directory_.levels(); }
  /// Each is for the connections and rooms that come from now on.
  void use(std::shared_ptr<const Access> access) { front_.use(std::move(access)); }
  void use(LoadedLevels levels) { directory_.use(std::move(levels)); }

  const detail::Definition& game() const { return first_blueprint_->game(); }
  /// Null where there is no store.
  PostOffice* post_office() { return post_office_.get(); }
  /// Null outside a cluster.
  Cluster* cluster() { return cluster_.get(); }
  /// Null unless the server shows a replay.
  const Recording* recording() const { return recording_; }
  Directory& directory() { return directory_; }
  bool has_room(const std::string& name) { return directory_.has_room(name); }

  // For an operator. The first two throw as the directory's do.
  void create_room(const RoomRequest& request, std::function<void(CommandReply)> reply);
  void send(const std::string& room, RoomCommand command) { directory_.send(room, std::move(command)); }
  std::vector<RoomSummary> summaries() const { return directory_.summaries(); }
  ServerStage stage() const { return stage_; }
  /// Whether there are rooms and none of them ticks, so that a restart can only help.
  bool is_stuck() const { return stage_ != ServerStage::starting && directory_.are_all_rooms_stuck(); }
  ServerStatus status();
  std::vector<GameMetricTotal> game_metrics() const { return game_metrics_.totals(); }
  Tracer& tracer() { return tracer_; }
  std::size_t descriptor_limit() const { return descriptors_.limit(); }
  std::uint64_t memory_bytes_max() const { return memory_.bytes_max; }

  /// Takes no new players from now on.
  void drain();
  /// Whether some room that is neither stuck nor being restored has yet to end.
  bool has_running_rooms() const { return directory_.has_running_rooms(); }
  bool has_rooms_to_drain() const { return directory_.has_rooms_to_drain(); }
  /// Has the rooms save themselves if there is a data directory, and close if not.
  void begin_stopping();
  /// Whether some request may yet get a reply. It may be from a room that has ended.
  bool has_unanswered_requests() const { return services_.unanswered() != 0; }
  /// Whether a thread may be in a service's code, if only in a call that was asked to stop.
  bool is_calling_services() const { return !services_.is_idle(); }
  bool has_seen_clients_out() const { return front_.is_idle(); }
  bool has_written_files() const { return (!storage_ || storage_->is_idle()) && !is_using_store(); }
  bool is_using_store() const {
    return post_office_ && (!post_office_->is_idle() || (ticket_desk_ && !ticket_desk_->is_idle()));
  }
  /// Call it once no room is running, so that a cluster need not wait for the lease to end.
  void leave_cluster();
  /// Logs how the server ends. Returns false if a match could not be saved.
  bool finish_stopping();
  /// Whether a thread may still be in a room's turn, for ever perhaps.
  bool leaves_rooms_behind() const { return directory_.room_count() != 0; }

 private:
  void send_news(RoomNews news);
  void read_news();
  void admit(Arrival arrival);
  std::unique_ptr<Cluster> enter_cluster();

  const Settings* settings_;
  const Recording* recording_;
  Platform platform_;
  MemoryBudget memory_;
  DescriptorBudget descriptors_;
  ServerStage stage_ = ServerStage::starting;
  Duration started_{};
  Duration stopped_{};
  std::uint64_t ticks_before_serving_ = 0;
  std::uint64_t ticks_at_stop_ = 0;
  Duration next_slow_chores_{};

  // Rooms and connections use these, which therefore come before their owners.
  /// A reload changes neither its game nor its schema, so they are taken from this one for good.
  std::shared_ptr<const Blueprint> first_blueprint_;
  Counters counters_;
  Tracer tracer_;
  SeatIndex seat_index_;
  ConnectionCommon connection_common_;
  std::unique_ptr<Storage> storage_;
  std::unique_ptr<PostOffice> post_office_;
  Services services_;
  GameMetrics game_metrics_;
  Background trimmer_;
  Mailbox<RoomNews> news_;
  LoopPoster poster_;
  std::unique_ptr<Cluster> cluster_;
  RoomCommon room_common_;

  Scheduler scheduler_;
  Directory directory_;
  /// Empty unless the game has matchmaking.
  std::optional<TicketDesk> ticket_desk_;
  Front front_;
  StatsLog stats_log_;
};

}  // namespace tickd
