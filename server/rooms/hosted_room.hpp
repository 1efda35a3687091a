// A room on a server: its world, its seats, and the task that takes it through a tick.
#pragma once

#include <map>

#include "config/room_options.hpp"
#include "server/clock/clock.hpp"
#include "server/replication/event_fanout.hpp"
#include "server/replication/replicator.hpp"
#include "server/rooms/seat.hpp"
#include "sim/tick/pipeline.hpp"

namespace tickd {

/// What all of a server's rooms use.
struct RoomCommon {
  const Settings* settings;
  const Blueprint* blueprint;
  TaskMaster* tasks;
  const Clock* clock;
};

/// Passes a world's game log to the server's.
WorldOptions logging_as(const std::string& room_name, WorldOptions options);

class HostedRoom {
 public:
  HostedRoom(const RoomCommon& common, std::string name, RoomOptions options, std::uint64_t seed);

  const std::string& name() const { return name_; }
  const RoomOptions& options() const { return options_; }
  const World& world() const { return world_; }
  std::map<PlayerId, Seat>& seats() { return seats_; }
  const std::vector<Session*>& spectators() const { return spectators_; }
  bool has_free_seat() const { return seats_.size() < options_.seats; }

  // These take effect in the next tick. The session is welcomed after it, unless the game refuses.
  void join(Session& session, AddressQuota::Share share);
  void resume(Session& session, PlayerId player, std::string resume_token);
  void watch(Session& session);
  /// Parts a session from the room. A player's seat is held if `may_return`.
  void detach(Session& session, bool may_return);

  /// Queues one tick as a task. Only workers touch the room, and its sessions, until the future is ready.
  Future start_tick();
  /// The shortest of the last few ticks, so that one hiccup does not count as load.
  Duration tick_cost() const { return *std::min_element(recent_costs_.begin(), recent_costs_.end()); }

  /// Held against the address that made the room.
  AddressQuota::Share maker;
  /// When an empty room is removed.
  TimerHandle expiry;
  /// As last logged.
  Losses reported_losses;
  std::uint64_t ticks_skipped = 0;
  std::uint32_t skipped_in_a_row = 0;

 private:
  enum class Stage : std::uint8_t { inputs, simulating, replicating };

  void admit(Session& session, PlayerId player, std::string resume_token);
  Step advance();
  void collect_inputs();
  void meet_sessions();
  void meet(Session& session, const InputQueue* inputs);
  bool is_state_tick() const;

  const RoomCommon* common_;
  std::string name_;
  RoomOptions options_;
  World world_;
  Pipeline pipeline_;
  Replicator replicator_;
  EventFanout events_;

  std::map<PlayerId, Seat> seats_;
  std::uint32_t players_joined_ = 0;
  std::vector<Session*> spectators_;
  bool has_newcomers_ = false;
  InputBatch batch_;
  std::vector<Subscriber*> subscribers_;
  Stage stage_ = Stage::inputs;
  Duration tick_began_{};
  std::array<Duration, 3> recent_costs_{};
};

}  // namespace tickd
