// The daemon. Each tick: socket, session, input batch, pipeline, journal, replication, socket.
#pragma once

#include "config/configuration.hpp"
#include "net/histogram.hpp"
#include "server/clock/tick_schedule.hpp"
#include "server/session/gate.hpp"

namespace tickd {

class Server {
 public:
  /// Loads the game's data and starts listening, and restores the matches in the data directory. With a
  /// `replay`, it shows that instead. Throws `UsageError` or `Error`.
  Server(const Configuration& configuration, Clock& clock, Reactor& reactor, const Replay* replay = nullptr);

  Address address() const { return gate_.local().address; }
  std::size_t room_count() const { return lobby_.room_count(); }

  /// Waits for the next tick to be due, and runs it.
  void tick();
  void reload() { gate_.access().reload(); }
  /// Saves the matches if there is a data directory, tells every client, and gives the reason a moment to arrive.
  void shut_down();

 private:
  /// What has happened since the last line of statistics.
  struct Period {
    Duration began{};
    Duration cpu_began{};
    std::uint64_t ticks = 0;
    Histogram tick_times{};
  };

  void log_start() const;
  void log_drops();
  void log_stats();

  const Settings* settings_;
  Clock* clock_;
  std::shared_ptr<const Blueprint> blueprint_;
  TaskMaster tasks_;
  Background services_;
  std::unique_ptr<Archive> archive_;
  RoomCommon common_;
  Lobby lobby_;
  Gate gate_;
  TickSchedule schedule_;

  Duration started_;
  std::uint64_t ticks_ = 0;
  std::uint64_t dropped_ticks_ = 0;
  std::uint64_t dropped_ticks_logged_ = 0;
  Duration next_drop_warning_{};
  bool had_rooms_ = false;
  Period period_;
};

}  // namespace tickd
