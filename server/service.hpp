// The life of a server process: starting, signals, reloading, draining and stopping.
#pragma once

#include "server/admin/admin_port.hpp"
#include "server/fleet/agones.hpp"
#include "server/server.hpp"

namespace tickd {

/// Catches the signals from its construction on, so make it before anything slow.
struct Signals {
  Signals();

  Reactor reactor;
  int stops = 0;
  bool reload = false;
};

class Service {
 public:
  /// Throws `UsageError` or `Error`.
  Service(const Configuration& configuration, Signals& signals);
  ~Service();

  /// Loads the game's data and starts listening, or with a `replay` prepares to show it. Returns null if a signal
  /// came first. Throws as the constructor does.
  const Server* start(const Replay* replay);
  /// Ticks until it is told to stop, or has drained.
  void run();
  /// Whether a file is still being read, by a thread that cannot be stopped and uses the configuration.
  bool loading() const { return loading_.valid() && !is_ready(loading_); }

 private:
  void start_loading();
  void take_reloaded();
  bool should_stop();

  const Configuration* configuration_;
  Signals* signals_;
  SystemClock clock_;
  Vitals vitals_;
  Errands errands_;
  std::optional<AdminPort> admin_;
  Background loader_{1};
  std::future<Venues> loading_;
  std::optional<Agones> agones_;
  std::optional<Server> server_;
  bool shows_replay_ = false;
  std::optional<Duration> stop_by_;
};

}  // namespace tickd
