#include "server/server.hpp"

#include <malloc.h>

#include "protocol/text/text.hpp"
#include "server/journal/crash_count.hpp"
#include "server/log/log.hpp"

namespace tickd {
namespace {

constexpr std::chrono::seconds kDropWarningInterval{5};
constexpr std::chrono::milliseconds kGoodbyeMax{500};
constexpr std::uint32_t kChoresSeconds = 5;
constexpr std::size_t kServiceThreads = 8;

}  // namespace

Server::Server(const Configuration& configuration, Clock& clock, Reactor& reactor, const Replay* replay)
    : settings_(&configuration.settings()),
      clock_(&clock),
      blueprint_(replay != nullptr ? replay->stored->blueprint : configuration.make_blueprint()),
      tasks_(configuration.workers(), prepare_thread_for_crashes),
      services_(kServiceThreads),
      archive_(settings_->data_dir.empty() || replay != nullptr
                   ? nullptr
                   : std::make_unique<Archive>(*settings_, blueprint_, std::make_shared<Disk>())),
      common_{settings_, blueprint_, &tasks_, &clock, &services_, archive_.get()},
      lobby_(common_),
      gate_(reactor, lobby_, common_),
      schedule_(clock, settings_->sim.tick_rate, settings_->clock.catch_up_ticks_max),
      started_(clock.now()) {
  if (replay != nullptr) lobby_.show(*replay);
  if (archive_) {
    lobby_.restore();
    count_crashes();
    // The time that restoring took is not owed to the rooms.
    schedule_ = TickSchedule(clock, settings_->sim.tick_rate, settings_->clock.catch_up_ticks_max);
    started_ = clock.now();
  }
  period_ = {started_, process_cpu_time()};
  log_start();
}

void Server::log_start() const {
  std::vector<std::string> pools;
  for (std::size_t type = 1; type < blueprint_->game().entities.size(); ++type) {
    pools.push_back(fmt::format("{} {}", blueprint_->capacity(type), blueprint_->game().entities[type].type->name));
  }
  log::info("memory budget: {:.1f} MB of pools for each room when full ({}), and at most {} rooms",
            static_cast<double>(blueprint_->room_budget_bytes()) / 1e6, join(pools, ", "), settings_->rooms.count_max);
  const bool tls = !settings_->access.tls_key_file.empty();
  if (!gate_.local().loopback && settings_->access.token_algorithm == TokenAlgorithm::off) {
    log::warn(
        "listening beyond loopback without tokens, so anybody who can reach {} can join; see access.token_algorithm",
        address().text());
  }
  if (const std::optional<Peer> web = gate_.web())
    log::info("viewer and WebSocket on {}://{}/", tls ? "https" : "http", web->address.text());
  log::info("serving {} at {} Hz with {} workers, {} TLS; listening on {}", quote(blueprint_->game().name),
            settings_->sim.tick_rate, tasks_.workers(), tls ? "with" : "without", address().text());
}

void Server::tick() {
  const TickSchedule::Turn turn = schedule_.await_next();
  const Duration began = clock_->now();
  gate_.receive();
  lobby_.tick(turn.catching_up);
  gate_.sweep();
  period_.tick_times.add(clock_->now() - began);
  ++period_.ticks;
  ++ticks_;

  dropped_ticks_ += turn.dropped;
  if (began >= next_drop_warning_) log_drops();
  if (ticks_ % (Tick{kChoresSeconds} * settings_->sim.tick_rate) == 1) {
    lobby_.report_losses();
    if (archive_) archive_->prune();
  }
  if (in_seconds(began - period_.began) >= settings_->log.stats_seconds) log_stats();

  // The allocator keeps freed memory until asked. Asking takes a while, so it waits until no player would feel it.
  had_rooms_ = had_rooms_ || lobby_.room_count() != 0;
  if (lobby_.room_count() == 0 && gate_.session_count() == 0 && std::exchange(had_rooms_, false)) malloc_trim(0);
}

void Server::log_drops() {
  const std::uint64_t ticks = dropped_ticks_ - std::exchange(dropped_ticks_logged_, dropped_ticks_);
  if (ticks == 0) return;
  next_drop_warning_ = clock_->now() + kDropWarningInterval;
  log::warn("fell behind: dropped {} ticks ({:.2f} s), and catches up on at most {}", ticks,
            in_seconds(schedule_.time_of(ticks)), settings_->clock.catch_up_ticks_max);
}

void Server::log_stats() {
  const Period period = std::exchange(period_, {clock_->now(), process_cpu_time()});
  const double seconds = in_seconds(period_.began - period.began);
  log::info(
      "stats: rooms={} connections={} entities={} tick_rate={:.2f} tick_ms_p50={:.2f} tick_ms_p99={:.2f} cores={:.3f} "
      "skipped_updates={} dropped_ticks={} journals_failing={}",
      lobby_.room_count(), gate_.session_count(), lobby_.entity_count(), static_cast<double>(period.ticks) / seconds,
      period.tick_times.quantile_ms(0.5), period.tick_times.quantile_ms(0.99),
      in_seconds(period_.cpu_began - period.cpu_began) / seconds, gate_.traffic().skipped_updates, dropped_ticks_,
      lobby_.journals_failing());
}

void Server::shut_down() {
  const Duration stopped = clock_->now();
  if (archive_) {
    lobby_.save();
    log::info("saved {} rooms", lobby_.room_count() - lobby_.journals_failing());
    gate_.close_all({CloseCode::restarting, "the server is restarting"});
  } else {
    gate_.close_all({CloseCode::shutting_down, "the server is shutting down"});
  }
  const Duration deadline = clock_->now() + kGoodbyeMax;
  for (gate_.sweep(); gate_.session_count() != 0 && clock_->now() < deadline; gate_.sweep()) {
    clock_->sleep_until(clock_->now() + std::chrono::milliseconds(10));
    gate_.receive();
  }
  log_drops();
  lobby_.report_losses();
  log::info("stopped after {} ticks in {:.3f} s, with {} ticks dropped", ticks_, in_seconds(stopped - started_),
            dropped_ticks_);
}

}  // namespace tickd
