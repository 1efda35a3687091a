#include "server/service.hpp"

#include <csignal>

#include "server/log/log.hpp"

namespace tickd {

using namespace std::chrono_literals;

Signals::Signals() {
  reactor.on_signals({SIGTERM, SIGINT, SIGHUP}, [this](int signal) {
    reload = reload || signal == SIGHUP;
    stops += signal != SIGHUP ? 1 : 0;
  });
  // A reader of the log that goes away must not end the matches.
  std::signal(SIGPIPE, SIG_IGN);
  // A limit on the size of files then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

Service::Service(const Configuration& configuration, Signals& signals)
    : configuration_(&configuration),
      signals_(&signals),
      vitals_(clock_, configuration.settings().clock.stuck_seconds + 1.0 / configuration.settings().sim.tick_rate),
      errands_(signals.reactor) {
  raise_descriptor_limit();
  if (!configuration.settings().admin.empty()) admin_.emplace(configuration.settings(), vitals_, errands_);
}

Service::~Service() { errands_.close(); }

void Service::start_loading() {
  loading_ = loader_.run([configuration = configuration_] { return Venues(*configuration); });
}

const Server* Service::start(const Replay* replay) {
  shows_replay_ = replay != nullptr;
  const auto interrupted = [this] { return signals_->reactor.poll(), signals_->stops != 0; };
  if (replay == nullptr) {
    for (start_loading(); loading_.wait_for(20ms) != std::future_status::ready;) {
      if (interrupted()) return nullptr;
    }
  }
  server_.emplace(*configuration_, replay != nullptr ? Venues(replay->stored->blueprint) : loading_.get(), clock_,
                  signals_->reactor, vitals_);
  if (const std::optional<Address> web = server_->web_address(); web && admin_) admin_->set_web_port(web->port);
  server_->open(replay, interrupted);
  if (!configuration_->settings().agones.sidecar.empty() && signals_->stops == 0)
    agones_.emplace(configuration_->settings(), vitals_);
  return &*server_;
}

void Service::run() {
  while (!should_stop()) {
    if (!loading_.valid() && std::exchange(signals_->reload, false)) {
      server_->reload_keys();
      if (admin_) admin_->reload();
      if (!shows_replay_) start_loading();
    }
    if (is_ready(loading_)) take_reloaded();
    if (server_->idle() && !loading_.valid() && !errands_.pending()) server_->rest();
    server_->tick();
    errands_.attend(*server_);
  }
  errands_.close();
  server_->shut_down();
  server_.reset();
  agones_.reset();
}

void Service::take_reloaded() {
  try {
    server_->use(loading_.get());
    log::info("reloaded the levels and archetypes, for new rooms");
  } catch (const std::exception& error) {
    log::write(LogLevel::error, std::string("kept the old levels and archetypes: ") + error.what());
  }
}

bool Service::should_stop() {
  const ShutdownSettings& settings = configuration_->settings().shutdown;
  if (signals_->stops > (settings.matches == MatchesAtShutdown::finish && !shows_replay_ ? 1 : 0)) return true;
  if (signals_->stops != 0 && !stop_by_)
    stop_by_ =
        clock_.now() + std::chrono::duration_cast<Duration>(std::chrono::duration<double>(settings.grace_seconds));
  if (stop_by_ || (agones_ && agones_->asks_to_drain())) server_->drain();
  if (stop_by_ && clock_.now() >= *stop_by_) return true;
  return (shows_replay_ || vitals_.stage == Vitals::Stage::draining) && server_->room_count() == 0;
}

}  // namespace tickd
