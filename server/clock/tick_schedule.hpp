#pragma once

#include <cstdint>

#include "server/clock/clock.hpp"

namespace tickd {

/// Paces ticks. Each deadline is computed from the start, so no error adds up.
class TickSchedule {
 public:
  struct Turn {
    /// Ticks given up just now, because they were further behind than the cap.
    std::uint64_t dropped = 0;
    /// The next tick is due already.
    bool catching_up = false;
  };

  TickSchedule(Clock& clock, std::uint32_t rate, std::uint32_t catch_up_ticks_max)
      : clock_(&clock), rate_(rate), catch_up_ticks_max_(catch_up_ticks_max), start_(clock.now()) {}

  /// Sleeps until the next tick is due.
  Turn await_next() {
    const Duration deadline = start_ + time_of(++slot_);
    while (clock_->now() < deadline) clock_->sleep_until(deadline);
    const std::uint64_t behind = due() - slot_;
    const std::uint64_t dropped = behind - std::min(behind, catch_up_ticks_max_);
    slot_ += dropped;
    return {dropped, behind > dropped};
  }

  /// Passes over the ticks that are overdue, but for the last, and returns how many.
  std::uint64_t skip_to_now() {
    const std::uint64_t skipped = std::max(due(), slot_ + 1) - slot_ - 1;
    slot_ += skipped;
    return skipped;
  }

  /// How long this many ticks last, rounded up.
  Duration time_of(std::uint64_t ticks) const {
    return Duration(static_cast<std::int64_t>(ticks / rate_ * kNanos + (ticks % rate_ * kNanos + rate_ - 1) / rate_));
  }

 private:
  static constexpr std::uint64_t kNanos = 1'000'000'000;

  /// The latest tick whose time has come.
  std::uint64_t due() const {
    const Duration elapsed = clock_->now() - start_;
    const auto seconds = std::chrono::floor<std::chrono::seconds>(elapsed);
    return static_cast<std::uint64_t>(seconds.count()) * rate_ +
           static_cast<std::uint64_t>((elapsed - seconds).count()) * rate_ / kNanos;
  }

  Clock* clock_;
  std::uint64_t rate_;
  std::uint64_t catch_up_ticks_max_;
  Duration start_;
  std::uint64_t slot_ = 0;
};

}  // namespace tickd
