// What game code asks for, as data, until the tick that carries it out.
#pragma once

#include <string>
#include <tickd/context.hpp>
#include <vector>

namespace tickd {

struct Action {
  enum class Kind : std::uint8_t {
    send,
    claim,
    send_near,
    spawn,
    after,
    every,
    cancel,
    announce,
    announce_at,
    tell,
    find_path
  };

  Kind kind = Kind::send;
  /// For `send_near`, the type of the entities that get it.
  std::uint8_t target_type = 0;
  /// A message, event or entity type number, by `kind`.
  std::uint16_t type = 0;
  /// A timer's delay, or how long a path has waited.
  std::uint32_t ticks = 0;
  Id source{};
  Id target{};
  TimerId timer{};
  PlayerId player{};
  float radius = 0;
  Vec2 place{};
  /// Where its bytes start in the list's payloads.
  std::size_t payload = 0;
  std::size_t sequence = 0;

  bool is_event() const { return kind >= Kind::announce && kind <= Kind::tell; }
};

class ActionList {
 public:
  std::span<const Action> actions() const { return actions_; }
  const void* payload(const Action& action) const { return payloads_.data() + action.payload; }

  void add(Action action, const void* payload, std::size_t bytes) {
    action.payload = payloads_.size();
    actions_.push_back(action);
    payloads_.append(static_cast<const char*>(payload), bytes);
  }

  /// Moves `other`'s actions to the end of this list.
  void take(ActionList& other) {
    for (Action action : other.actions_) {
      action.payload += payloads_.size();
      actions_.push_back(action);
    }
    payloads_ += other.payloads_;
    other.clear();
  }

  /// Orders by (source, sequence). One thread adds all of a source's actions in a phase, and phases are taken in
  /// turn, so the result is the same however the work was split.
  void sort() {
    for (std::size_t i = 0; i < actions_.size(); ++i) actions_[i].sequence = i;
    const auto before = [](const Action& a, const Action& b) {
      return a.source != b.source ? a.source < b.source : a.sequence < b.sequence;
    };
    if (!std::is_sorted(actions_.begin(), actions_.end(), before)) std::sort(actions_.begin(), actions_.end(), before);
  }

  /// Returns how many were cut.
  std::size_t truncate(std::size_t size_max) {
    const std::size_t size = actions_.size();
    actions_.resize(std::min(size, size_max));
    return size - actions_.size();
  }

  void reserve_like(const ActionList& other) {
    actions_.reserve(other.actions_.capacity());
    if (payloads_.capacity() < other.payloads_.capacity()) payloads_.reserve(other.payloads_.capacity());
  }

  void clear() {
    actions_.clear();
    payloads_.clear();
  }

 private:
  std::vector<Action> actions_;
  std::string payloads_;
};

}  // namespace tickd
