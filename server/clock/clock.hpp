#pragma once

#include <chrono>

namespace tickd {

using Duration = std::chrono::nanoseconds;

/// Monotonic time. Tests replace it.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Duration now() const = 0;
  /// It may return early.
  virtual void sleep_until(Duration deadline) = 0;
};

class SystemClock final : public Clock {
 public:
  Duration now() const override;
  void sleep_until(Duration deadline) override;
};

inline double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

inline double in_ms(Duration duration) { return in_seconds(duration) * 1000; }

/// The CPU time of all the process's threads.
Duration process_cpu_time();

}  // namespace tickd
