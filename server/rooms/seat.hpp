#pragma once

#include <tickd/detail/definition.hpp>

#include "server/access/address_quota.hpp"
#include "server/access/secrets.hpp"
#include "server/session/inbound.hpp"
#include "sim/tasks/timer_queue.hpp"
#include "sim/world/input_batch.hpp"

namespace tickd {

class Session;

/// A player's inputs, from their arrival until the tick that applies them.
class InputQueue {
 public:
  static constexpr std::size_t kPerTickMax = 64;

  explicit InputQueue(std::uint64_t last_applied = 0) : last_applied_(last_applied) {}

  std::uint64_t last_received() const { return last_applied_ + (waiting_.size() - next_); }
  std::uint64_t last_applied() const { return last_applied_; }
  bool empty() const { return next_ == waiting_.size(); }

  /// Throws `Refusal` if it is out of sequence, or one too many.
  void push(const Inbound::Input& input, std::size_t bytes);
  /// Moves one tick's worth to the batch, in order. It stops before a second input of one type for one target,
  /// so a client that sends faster than the tick gains nothing by it. It also stops after one that `rules` might
  /// take, since they hear theirs after the entities do.
  void release(PlayerId player, const detail::EntityDefinition& rules, InputBatch& batch);

 private:
  struct Waiting {
    std::uint16_t message;
    Id target;
    Tick seen;
    std::size_t bytes;
  };

  std::vector<Waiting> waiting_;
  std::string payloads_;
  std::size_t next_ = 0;
  std::size_t next_byte_ = 0;
  std::uint64_t last_applied_;
};

/// A player's place in a room. It outlasts a connection.
struct Seat {
  PlayerId player{};
  /// Whether the room will look at it in the next tick.
  bool stirring = false;
  /// Null while the player is away.
  Session* session = nullptr;
  /// Whether the join has been through a tick.
  bool joined = false;
  /// The player has gone for good, and the seat goes once their inputs have been applied.
  bool leaving = false;
  InputQueue inputs{0};
  AddressQuota::Share share;
  TimerHandle grace;
  SecretDigest resume_digest{};
};

}  // namespace tickd
