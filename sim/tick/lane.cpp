#include "sim/tick/lane.hpp"

#include <bit>

namespace tickd {
namespace {

/// A timer's id is its tick, its phase, and a count of this many bits.
constexpr unsigned kTimerCountBits = 24;

}  // namespace

void Lane::begin(Phase phase) {
  if (phase == phase_ && tick_ == world_->tick()) return;
  phase_ = phase;
  tick_ = world_->tick();
  random_owner_ = counted_source_ = {};
  found_.size = 0;
}

void Lane::deliver(std::span<const Delivery> deliveries) {
  Apply apply(*this);
  guard(apply, [&] {
    for (std::size_t next = 0; next < deliveries.size();) {
      const Id target = apply.self_ = deliveries[next].target;
      Pool& pool = world_->pool_of(target);
      for (; next < deliveries.size() && deliveries[next].target == target; ++next) {
        delivery_ = &deliveries[next];
        const bool despawned = !despawns_.empty() && despawns_.back() == target;
        if (despawned || delivery_->lost || cancelled(*delivery_)) continue;
        pool.definition().handlers[delivery_->type](pool.live(target), delivery_->message, apply);
      }
      if (pool.left_cell(target)) pool.note_moved(target);
    }
  });
}

void Lane::update(const Pool& pool, std::size_t first_row, std::size_t count) {
  Update tick(*this);
  reading_ = Reading::frozen;
  guard(tick, [&] { pool.definition().update(pool.chunk(first_row, count), tick); });
}

bool Lane::cancelled(const Delivery& delivery) const {
  return delivery.timer != TimerId::none && counted_source_ == delivery.target &&
         std::find(source_cancels_.begin(), source_cancels_.end(), delivery.timer) != source_cancels_.end();
}

void Lane::hand_over() {
  for (const Id id : despawns_) world_->despawn(id);
  for (const SleepRequest& request : sleeps_) world_->sleep(request);
  despawns_.clear();
  sleeps_.clear();
  world_->pending().take(actions_);
  world_->events().take(events_);
  world_->losses().messages += std::exchange(dropped_, 0);
}

void Lane::reserve_for_room() {
  actions_.reserve_like(world_->pending());
  events_.reserve_like(world_->events());
  const std::size_t entities = std::bit_ceil(world_->entity_count());
  despawns_.reserve(entities);
  sleeps_.reserve(entities);
  found_.items.resize(std::max<std::size_t>(found_.items.size(), 1024));
  source_cancels_.reserve(16);
}

FlowReader& Lane::flow_reader() {
  if (!flow_reader_) flow_reader_ = std::make_unique<FlowReader>();
  return *flow_reader_;
}

const Delivery& Lane::delivery() const {
  static constexpr Delivery kNone{};
  return delivery_ != nullptr ? *delivery_ : kNone;
}

Random& Lane::random(Id self) {
  if (std::exchange(random_owner_, self) != self) {
    random_ = Random(world_->options().seed).keyed(tick_ * 4 + static_cast<Tick>(phase_)).keyed(self.value());
  }
  return random_;
}

void Lane::count_for(Id source) {
  if (std::exchange(counted_source_, source) == source) return;
  source_actions_ = 0;
  source_timers_ = 0;
  source_cancels_.clear();
}

void Lane::add(const Action& action, const void* payload, std::size_t bytes) {
  count_for(action.source);
  const SimSettings& sim = world_->blueprint().sim();
  if (source_actions_++ >=
      (action.source == Context::kRoomId ? sim.messages_per_tick_max : sim.actions_per_entity_max)) {
    ++dropped_;
    return;
  }
  if (action.kind == Action::Kind::cancel) source_cancels_.push_back(action.timer);
  (action.is_event() ? events_ : actions_).add(action, payload, bytes);
}

TimerId Lane::next_timer(Id self) {
  count_for(self);
  const std::uint32_t count = source_timers_++ & ((1U << kTimerCountBits) - 1);
  return TimerId{(tick_ * 4 + static_cast<Tick>(phase_)) << kTimerCountBits | count};
}

void Lane::sleep(const SleepRequest& request) {
  if (!world_->blueprint().sim().sleep) return;
  if (!sleeps_.empty() && sleeps_.back().id == request.id) sleeps_.pop_back();
  sleeps_.push_back(request);
}

void Lane::sync_edits() {
  for (; edits_synced_ < edited_.size(); ++edits_synced_)
    world_->pool_of(edited_[edits_synced_]).regrid(edited_[edits_synced_]);
}

void Lane::close_edits() {
  edits_synced_ = 0;
  sync_edits();
  // Waking moves an entity in memory, so it waits until no pointer to it is left.
  for (const Id id : edited_) world_->wake(id);
  edited_.clear();
  edits_synced_ = 0;
}

void Lane::fail(Id self, const char* what) const {
  throw GameError("tick " + std::to_string(world_->tick()) + ", " + world_->name_of(self) + ": " + what);
}

}  // namespace tickd
