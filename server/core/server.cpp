#include "server/core/server.hpp"

#include <malloc.h>

#include "server/core/advertisement.hpp"
#include "server/log/log.hpp"

namespace tickd {
namespace {

constexpr Duration kSlowChoresInterval = std::chrono::seconds(5);

MemoryBudget memory_budget_for(const Settings& settings, const Platform& platform) {
  const std::uint64_t given = settings.rooms.memory_bytes_max;
  return {platform.resident_bytes, given != 0 ? given : platform.memory_limit_bytes / 5 * 4};
}

DatagramTotals totals_of(const DatagramCounts* counts) {
  return counts != nullptr ? DatagramTotals{counts->working, counts->fallbacks, counts->discarded} : DatagramTotals{};
}

}  // namespace

Server::Server(const Configuration& configuration, EventLoop& loop, Platform platform, ServerData data,
               const Replay* replay)
    : settings_(&configuration.settings()),
      recording_(replay != nullptr ? replay->recording : nullptr),
      platform_(std::move(platform)),
      memory_(memory_budget_for(*settings_, platform_)),
      descriptors_(platform_.descriptor_limit, data.storage != nullptr),
      first_blueprint_(data.levels.at("").blueprint),
      counters_(configuration.workers()),
      connection_common_(*settings_, first_blueprint_->schema(), counters_),
      storage_(std::move(data.storage)),
      post_office_(data.store ? std::make_unique<PostOffice>(std::move(data.store), *settings_, game(),
                                                             *platform_.clock, seat_index_, platform_.has_threads)
                              : nullptr),
      services_(*first_blueprint_, *platform_.clock, platform_.has_threads),
      game_metrics_(first_blueprint_->metrics()),
      trimmer_(platform_.has_threads ? 1 : 0),
      poster_(loop),
      cluster_(post_office_ && settings_->is_in_cluster() ? enter_cluster() : nullptr),
      room_common_{.settings = settings_,
                   .game = &first_blueprint_->game(),
                   .clock = platform_.clock,
                   .tasks = nullptr,
                   .counters = &counters_,
                   .tracer = &tracer_,
                   .seat_index = &seat_index_,
                   .services = &services_,
                   .game_metrics = &game_metrics_,
                   .crash_counts = storage_ ? &storage_->crash_counts() : nullptr,
                   .post_office = post_office_.get(),
                   .cluster = cluster_.get(),
                   .make_poller = platform_.make_poller,
                   .send_news = [this](RoomNews news) { send_news(std::move(news)); }},
      scheduler_(*platform_.clock, tracer_,
                 {configuration.workers(), settings_->sim.tick_rate, settings_->clock.catch_up_ticks_max,
                  platform_.has_threads}),
      directory_({&room_common_, &scheduler_, &memory_, storage_.get(), platform_.new_match_id, platform_.has_threads},
                 std::move(data.levels)),
      front_(loop, room_common_, connection_common_, std::move(data.access),
             platform_.has_threads ? configuration.workers() : 0),
      stats_log_(*platform_.clock, counters_, settings_->log.stats_seconds) {
  room_common_.tasks = &scheduler_.tasks();
  if (replay != nullptr) {
    directory_.show(*replay);
    return;
  }
  if (const std::optional<Matchmaking>& matchmaking = first_blueprint_->matchmaking())
    ticket_desk_.emplace(loop, room_common_, directory_, *matchmaking, platform_.has_threads);
  if (storage_) directory_.restore();
  directory_.open_missing_rooms();
}

Server::~Server() = default;

std::unique_ptr<Cluster> Server::enter_cluster() {
  const auto adopt = [this](const Adoption& adoption) {
    send_news(FrontTask{[this, adoption] { directory_.adopt(adoption); }});
  };
  std::vector<LiveMatch> live;
  for (const StoredMatch& stored : storage_ ? storage_->matches() : std::vector<StoredMatch>())
    live.push_back({stored.file.match, stored.file.age.count() > settings_->mail.keep_days * 86'400});
  return std::make_unique<Cluster>(*post_office_, *platform_.clock,
                                   advertisement_of(*settings_, platform_, storage_.get()), live, adopt);
}

void Server::leave_cluster() {
  if (cluster_ && !leaves_rooms_behind()) cluster_->leave();
}

void Server::begin_serving() {
  stage_ = ServerStage::serving;
  started_ = platform_.clock->now();
  ticks_before_serving_ = scheduler_.totals().ticks_kept;
  stats_log_.begin_period(0);
  room_common_.is_serving = true;
}

/// Any thread may call it.
void Server::send_news(RoomNews news) {
  const bool was_empty = news_.send(std::move(news));
  if (was_empty) poster_.post([this] { read_news(); });
}

void Server::read_news() {
  for (RoomNews& news : news_.take_all()) {
    if (auto* arrival = std::get_if<Arrival>(&news)) {
      admit(std::move(*arrival));
    } else if (auto* closed = std::get_if<ClosedConnection>(&news)) {
      front_.see_out(std::move(closed->connection));
    } else if (const auto* opened = std::get_if<RoomOpened>(&news)) {
      directory_.handle(*opened);
    } else if (const auto* closing = std::get_if<RoomClosing>(&news)) {
      directory_.handle(*closing);
    } else if (auto* transfer = std::get_if<TransferAsked>(&news)) {
      directory_.handle(*transfer);
    } else if (const auto* task = std::get_if<FrontTask>(&news)) {
      task->run();
    } else {
      directory_.handle(std::get<RoomEnded>(news));
    }
  }
}

void Server::admit(Arrival arrival) {
  if (arrival.hello.lists_rooms) {
    directory_.list_rooms(std::move(arrival));
  } else if (!arrival.hello.asks_for_match) {
    directory_.admit(std::move(arrival));
  } else if (ticket_desk_) {
    ticket_desk_->add(std::move(arrival));
  } else {
    arrival.connection.close({CloseCode::not_found, "this game has no matchmaking"});
    front_.see_out(std::move(arrival.connection));
  }
}

bool Server::may_accept() const {
  // Any client that has no room yet may be about to make one.
  return descriptors_.allows(front_.connection_count() + 1, directory_.room_count() + front_.handshake_count() + 1);
}

void Server::create_room(const RoomRequest& request, std::function<void(CommandReply)> reply) {
  if (!may_accept())
    throw CommandError(CommandError::Kind::conflict, "the server has no file descriptors for another room");
  directory_.create(request, std::move(reply));
}

void Server::do_chores() {
  front_.do_chores();
  directory_.do_chores();
  services_.do_chores();
  if (ticket_desk_) ticket_desk_->do_chores();
  if (post_office_) post_office_->do_chores();
  if (stage_ == ServerStage::starting) return;
  if (stats_log_.is_due()) stats_log_.write(status());
  const Duration now = platform_.clock->now();
  if (now < next_slow_chores_) return;
  next_slow_chores_ = now + kSlowChoresInterval;
  if (storage_) storage_->archive().prune();
  // The allocator keeps freed memory until it is asked. Asking holds up other threads' allocations for about 0.1 ms for
  // each megabyte, so it is done often enough that little builds up.
  if (trimmer_.is_idle()) trimmer_.run([] { malloc_trim(0); });
}

ServerStatus Server::status() {
  const Scheduler::Totals scheduled = scheduler_.totals();
  const RoomTotals rooms = directory_.totals();
  return {.stage = stage_,
          .is_stuck = is_stuck(),
          .workers = scheduler_.tasks().workers(),
          .stand_ins = scheduled.stand_ins,
          .connections = front_.connection_count(),
          .backlog_bytes = connection_common_.backlogs.total_bytes(),
          .resident_bytes = memory_.resident_bytes(),
          .rooms = rooms,
          .journal_lag_seconds = static_cast<double>(rooms.ticks_unsynced) / settings_->sim.tick_rate,
          .store_is_failing = post_office_ && !post_office_->store().trouble().empty(),
          .tickets = ticket_desk_ ? ticket_desk_->size() : 0,
          .is_cut_off = cluster_ && stage_ != ServerStage::starting && !cluster_->holds_lease(),
          .cluster_servers =
              cluster_ ? static_cast<std::size_t>(std::ranges::count(cluster_->peers().all(), true, &PeerServer::is_up))
                       : 0,
          .ticks = room_common_.is_serving ? scheduled.ticks_kept - ticks_before_serving_ : 0,
          .dropped_ticks = scheduled.ticks_dropped,
          .counters = counters_.totals(),
          .datagrams = totals_of(platform_.datagram_counts),
          .services = services_.statuses()};
}

void Server::drain() {
  if (stage_ == ServerStage::draining) return;
  stage_ = ServerStage::draining;
  directory_.drain();
  if (ticket_desk_)
    ticket_desk_->close_all({CloseCode::shutting_down, "the server is draining, so ask another for a match"});
  log::info("draining, and taking no new players; rooms left: {}", directory_.room_count());
}

void Server::begin_stopping() {
  stage_ = ServerStage::draining;
  stopped_ = platform_.clock->now();
  ticks_at_stop_ = status().ticks;
  const CloseReason reason = storage_ ? CloseReason{CloseCode::restarting, "the server is restarting"}
                                      : CloseReason{CloseCode::shutting_down, "the server is shutting down"};
  front_.stop(reason);
  if (ticket_desk_) ticket_desk_->close_all(reason);
  directory_.stop(reason);
}

bool Server::finish_stopping() {
  directory_.give_up_on_rooms();
  const ServerStatus last = status();
  if (last.rooms.unsaved != 0) {
    log::error("saved {} rooms, and could not save {}", last.rooms.saved, last.rooms.unsaved);
  } else if (storage_) {
    log::info("saved {} rooms", last.rooms.saved);
  }
  for (const ServiceStatus& service : last.services) {
    if (service.unanswered != 0)
      log::error("the service {} is left with {} requests unanswered", service.name, service.unanswered);
  }
  if (room_common_.is_serving) {
    log::info("stopped after {} ticks in {:.3f} s, with {} ticks dropped", ticks_at_stop_,
              in_seconds(stopped_ - started_), last.dropped_ticks);
  }
  return last.rooms.unsaved == 0;
}

}  // namespace tickd
