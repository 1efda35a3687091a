// One tick of one room: PrepForSimulate, then Gather, Apply and Simulate.
//
// The state after a tick depends on the game, the seed and the input batches, and on nothing else. Parallel code
// writes only its own entity and its own lane, and what the lanes collect is sorted before it takes effect.
#pragma once

#include "sim/tasks/staged_work.hpp"
#include "sim/tick/lane.hpp"

namespace tickd {

class Pipeline final : public StagedWork {
 public:
  Pipeline(World& world, TaskMaster& tasks);

  /// Takes this tick's inputs, which must stay as they are until `resume` returns false. A `GameError` from
  /// `resume` leaves the world part-way through a tick, fit only to be destroyed.
  void prep_for_simulate(const InputBatch& inputs);

  /// Starts fetching the memory of its own buffers.
  void warm_up() const;

  /// Runs a whole tick as a task, and waits for it.
  void run_tick(const InputBatch& inputs);

  /// Runs code with the rules' access, between two ticks.
  void between_ticks(const std::function<void(Room&)>& code);

 private:
  enum Stage : std::uint8_t { kGather, kApply, kFreeze, kSimulate, kStages };

  struct Rows {
    const Pool* pool;
    std::size_t first;
    std::size_t count;
  };

  TickPhase phase_of(int stage) const override;
  std::size_t begin_stage(int stage) override;
  void run_job(int stage, std::size_t job) override;
  void end_stage(int stage) override;

  std::size_t open_lanes(std::size_t jobs, Lane::Phase phase);
  std::size_t split_rows(bool for_freeze);
  void deliver_share(std::size_t job);
  void close_lanes();

  void apply_serially();
  void deliver_to_room(const Delivery& delivery);
  void remove_kicked(PlayerId joining);
  void simulate_serially();
  void end_tick();

  World* world_;
  TaskMaster* tasks_;
  FrameContext frame_;
  /// For serial code.
  Lane room_lane_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::size_t jobs_ = 0;
  std::vector<Rows> chunks_;
  std::atomic<std::size_t> next_chunk_ = 0;
  std::size_t kicks_done_ = 0;
};

}  // namespace tickd
