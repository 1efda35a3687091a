#include "server/clock/clock.hpp"

#include <ctime>

namespace tickd {
namespace {

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

Duration SystemClock::now() const { return read_clock(CLOCK_MONOTONIC); }

void SystemClock::sleep_until(Duration deadline) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(deadline);
  const timespec time{seconds.count(), (deadline - seconds).count()};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr);
}

Duration process_cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

}  // namespace tickd
