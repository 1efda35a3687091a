// Records what each thread does for a few seconds, in the Trace Event format that Perfetto opens.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "server/clock/clock.hpp"
#include "sim/tasks/probe.hpp"

namespace tickd {

std::string_view name_of(TickPhase phase);

class Tracer {
 public:
  /// Recording stops at this many, which is about 40 MB of JSON.
  static constexpr std::size_t kSpansMax = 300'000;

  /// Returns false if it is recording already.
  bool start();
  /// Stops, and returns the JSON.
  std::string finish();

  bool recording() const { return recording_.load(std::memory_order_relaxed); }
  /// `category` and `name` outlive the trace. `room` is empty for the server's own work.
  void add(std::string_view category, std::string_view name, const std::string& room, Duration began, Duration ended);

 private:
  struct Span {
    std::string_view category;
    std::string_view name;
    const std::string* room;
    std::size_t thread;
    Duration began;
    Duration ended;
    bool parallel;
  };

  std::atomic<bool> recording_ = false;
  std::mutex mutex_;
  std::vector<Span> spans_;
  /// Each name, and its JSON once the trace is finished.
  std::map<std::string, std::string> rooms_;
};

}  // namespace tickd
