#include "server/rooms/input_queue.hpp"

#include <fmt/format.h>

#include "server/access/refusal.hpp"

namespace tickd {
namespace {

/// A queue keeps space for this many inputs. That is more than a jitter buffer usually holds back.
constexpr std::size_t kKeptInputsMax = 16;

}  // namespace

void InputQueue::push(const Inbound::Input& input, const detail::Definition& game) {
  if (input.sequence != last_received() + 1) {
    throw Refusal(CloseCode::bad_data,
                  fmt::format("input {} came where input {} was due", input.sequence, last_received() + 1));
  }
  if (waiting_.size() - next_ >= kInputsInFlightMax) {
    throw Refusal(CloseCode::too_fast, fmt::format("more than {} inputs wait to be applied", kInputsInFlightMax));
  }
  const std::uint16_t message = message_of_input(input.decoded.number);
  const Type& type = *game.messages[message].type;
  if (input.seen_fraction) {
    if (!is_plain_control(game, message))
      throw Refusal(CloseCode::bad_data, fmt::format("{} came as a control, and no step takes it", type.name));
    ++controls_waiting_;
  }
  waiting_.push_back({message, input.seen_fraction, input.target, input.seen, type.size});
  payloads_.append(static_cast<const char*>(input.decoded.message.data()), type.size);
}

void InputQueue::release(PlayerId player, const World& world, InputBatch& batch) {
  if (empty()) return;
  const Tick now = world.tick() + 1;
  const std::uint32_t tick_rate = world.blueprint().sim().tick_rate;
  const std::size_t controls_before = controls_waiting_;
  Turn turn{player, &world.blueprint().game(), &batch, 0};
  if (controls_before != 0) {
    if (!jitter_buffer_) jitter_buffer_ = std::make_unique<JitterBuffer>(tick_rate);
    turn.steps_left = jitter_buffer_->steps_due(now, controls_before);
  }

  bool held_back = release_share(turn);
  drain_.note_tick(now, tick_rate, held_back, last_received());
  for (std::size_t shares = 1; held_back && shares < JitterBuffer::kStepsPerTickMax; ++shares) {
    const bool may_go_on = drain_.take_share();
    held_back = may_go_on && release_share(turn);
  }

  if (controls_before != 0 && jitter_buffer_)
    jitter_buffer_->spend(controls_before - controls_waiting_, controls_waiting_);
  // Waiting until half have been applied keeps the cost of moving the rest in proportion.
  if (2 * next_ >= waiting_.size()) forget_applied();
}

/// Moves one tick's share, and returns whether a plain input had to wait. It stops before a second input of one type
/// for one target, so a client that sends faster than the tick gains nothing by it. It also stops after one that the
/// rules might take, since they hear theirs after the entities do.
bool InputQueue::release_share(Turn& turn) {
  const std::size_t first = next_;
  while (!empty() && next_ - first < kPerTickMax) {
    const Waiting& input = waiting_[next_];
    if (input.seen_fraction && turn.steps_left == 0) return false;
    if (!input.seen_fraction && repeats_one_since(first, input)) break;
    release_next(turn);
    const bool rules_might_take_it =
        input.target.type() == 0 && turn.game->entities[0].handlers[input.message] != nullptr;
    if (rules_might_take_it) break;
  }
  return !empty();
}

void InputQueue::release_next(Turn& turn) {
  const Waiting& input = waiting_[next_];
  const char* const payload = payloads_.data() + next_byte_;
  if (input.seen_fraction) {
    turn.batch->control(*turn.game, turn.player, input.seen, *input.seen_fraction, payload);
    --turn.steps_left;
    --controls_waiting_;
  } else {
    if (turn.game->messages[input.message].has_reply)
      turn.batch->notify(*turn.game, detail::Numbered{turn.player, last_applied_ + 1});
    turn.batch->add({turn.player, input.message, input.target, input.seen}, payload, input.bytes);
    if (is_plain_control(*turn.game, input.message)) {
      // A plain control moves the avatar in every tick, so those ticks must earn no credit for numbered ones.
      jitter_buffer_.reset();
      turn.steps_left = 0;
    }
  }
  next_byte_ += input.bytes;
  ++next_;
  ++last_applied_;
}

bool InputQueue::repeats_one_since(std::size_t first, const Waiting& input) const {
  // An input with no target may reach the same entity as one that names it.
  return std::any_of(waiting_.data() + first, waiting_.data() + next_, [&](const Waiting& earlier) {
    return earlier.message == input.message && (earlier.target == input.target || !earlier.target || !input.target);
  });
}

void InputQueue::forget_applied() {
  waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(next_));
  payloads_.erase(0, next_byte_);
  next_ = 0;
  next_byte_ = 0;
  // The burst that follows a stall would otherwise keep its memory for as long as the player stays.
  if (waiting_.capacity() > kKeptInputsMax && 2 * waiting_.size() <= kKeptInputsMax) {
    waiting_.shrink_to_fit();
    payloads_.shrink_to_fit();
  }
}

void InputQueue::clear() { *this = InputQueue(last_applied_); }

}  // namespace tickd
