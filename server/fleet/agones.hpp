// Keeps Agones told, through its sidecar's REST interface, from a thread of its own. Each round compares what the
// sidecar holds with what is true, so one that is late, has failed or has restarted needs no special case.
#pragma once

#include <condition_variable>
#include <thread>
#include <tickd/json.hpp>

#include "config/settings.hpp"
#include "protocol/text/address.hpp"
#include "server/fleet/room_reservations.hpp"
#include "server/monitor/vitals.hpp"

namespace tickd {

class Agones {
 public:
  /// For a server that is listening.
  Agones(const Settings& settings, const Vitals& vitals);
  /// Tells Agones that the server has shut down, and waits a moment for that to be recorded.
  ~Agones() = default;

  /// Whether a rollout, a scale-down or a deletion wants this server gone.
  bool asks_to_drain() const { return asks_to_drain_; }

 private:
  void run(const std::stop_token& stop);
  void report();
  void read_allocations(const Json& counter, const Census& census);
  void publish_rooms(const Json& counter, std::int64_t wanted);
  void publish_state(const std::string& state, bool busy);
  void say_goodbye() const;
  Json call(const std::string& method, const std::string& path, const Json& body) const;

  const Settings* settings_;
  const Vitals* vitals_;
  SystemClock clock_;
  Address sidecar_;
  RoomReservations reservations_;
  /// The count of rooms as it should be if nobody has allocated since.
  std::optional<std::int64_t> rooms_expected_;
  /// The last call that asked for a state, and when.
  std::string wish_;
  Duration wished_at_{};
  bool allocated_ = false;
  std::string last_failure_;
  std::atomic<bool> asks_to_drain_ = false;
  /// Last, since it uses the rest.
  std::jthread thread_;
};

}  // namespace tickd
