// What the tick loop tells the threads that report on it. They never make it wait for longer than a copy takes.
#pragma once

#include "server/monitor/census.hpp"
#include "server/monitor/profile.hpp"

namespace tickd {

class Vitals {
 public:
  enum class Stage : std::uint8_t { starting, serving, draining };

  /// The upper edges of the histograms' buckets, in seconds. A tick at 60 Hz has 0.0167.
  static constexpr std::array kEdges = {0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008,
                                        0.012,  0.0167,  0.025,  0.05,  0.1,   0.25,  1.0};

  struct Times {
    /// The last is for those past every edge.
    std::array<std::uint64_t, kEdges.size() + 1> counts{};
    double seconds = 0;

    void add(Duration duration) {
      ++counts[static_cast<std::size_t>(std::lower_bound(kEdges.begin(), kEdges.end(), in_seconds(duration)) -
                                        kEdges.begin())];
      seconds += in_seconds(duration);
    }
  };

  struct Reading {
    Census census;
    Times ticks;
    std::array<Times, kTickPhases> phases;
  };

  Vitals(const Clock& clock, double stuck_seconds) : clock_(&clock), stuck_seconds_(stuck_seconds) {}

  /// The loop has come round again.
  void beat() { last_beat_ = clock_->now(); }
  bool stuck() const {
    return stage != Stage::starting && in_seconds(clock_->now() - last_beat_.load()) > stuck_seconds_;
  }

  void publish(const Reading& reading) {
    const std::lock_guard lock(mutex_);
    reading_ = reading;
  }
  Reading read() const {
    const std::lock_guard lock(mutex_);
    return reading_;
  }

  std::atomic<Stage> stage = Stage::starting;
  Tracer tracer;

 private:
  const Clock* clock_;
  double stuck_seconds_;
  std::atomic<Duration> last_beat_{};
  mutable std::mutex mutex_;
  Reading reading_;
};

}  // namespace tickd
