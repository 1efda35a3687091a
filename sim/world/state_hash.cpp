#include "sim/world/state_hash.hpp"

#include <xxhash.h>

#include "protocol/codec/codec.hpp"

namespace tickd {
namespace {

class Hasher {
 public:
  explicit Hasher(const World& world) : world_(&world), game_(&world.blueprint().game()) {}

  std::uint64_t run() {
    numbers(world_->tick(), world_->options().seed);
    if (const Object& options = world_->options().options; options.type() != nullptr)
      value(*options.type(), options.data());
    for (std::size_t type = 0; type < world_->type_count(); ++type) add_pool(world_->pool(type));
    add_players();
    add_timers();
    add_flow();
    add_actions(world_->pending());
    add_actions(world_->events());
    fold();
    return hash_;
  }

 private:
  template <class... Numbers>
  void numbers(Numbers... values) {
    (put_varint(bytes_, static_cast<std::uint64_t>(values)), ...);
  }

  void value(const Type& type, const void* object) {
    encode({&type, Audience::server}, object, bytes_);
    constexpr std::size_t kBlockBytes = 65536;
    if (bytes_.size() >= kBlockBytes) fold();
  }

  template <class Value>
  void value(const Value& object) {
    value(type_of<Value>, &object);
  }

  /// Payloads are packed, and the codec needs them aligned.
  void packed(const Type& type, const void* bytes) {
    aligned_.resize(type.size / sizeof(std::max_align_t) + 1);
    std::memcpy(aligned_.data(), bytes, type.size);
    value(type, aligned_.data());
  }

  void fold() {
    hash_ = XXH3_64bits_withSeed(bytes_.data(), bytes_.size(), hash_);
    bytes_.clear();
  }

  void add_pool(const Pool& pool) {
    numbers(pool.slots().size(), pool.free_indices().size());
    for (const std::uint32_t index : pool.free_indices()) numbers(index);
    for (std::uint32_t index = 0; index < pool.slots().size(); ++index) {
      const Slot& slot = pool.slots()[index];
      numbers(slot.generation, slot.state);
      if (slot.state == Slot::State::free) continue;
      numbers(slot.owner, slot.watched, world_->alarm_of(slot));
      value(slot.watch_radius);
      value(*pool.definition().type, pool.live(pool.id_at(index)));
    }
  }

  void add_players() {
    numbers(world_->locked(), world_->players().ids().size());
    for (const PlayerId id : world_->players().ids()) {
      const PlayerState& player = *world_->players().find(id);
      numbers(id, player.avatar.value(), player.follows_avatar);
      value(player.camera);
    }
  }

  void add_timers() {
    const MessageTimers::Queue& queue = world_->timers().queue();
    numbers(queue.size());
    for (const std::uint32_t index : queue.by_age()) {
      const auto& [due, period, entry] = queue[index];
      numbers(due, period, entry.owner.value(), entry.id, entry.message);
      packed(*game_->messages[entry.message].type, world_->timers().message(index));
    }
  }

  void add_flow() {
    numbers(world_->flow().finished(), world_->flow().frames().size());
    for (const FlowState::Frame& frame : world_->flow().frames()) numbers(frame.scene, frame.step, frame.since);
  }

  void add_actions(const ActionList& list) {
    ActionList sorted = list;
    sorted.sort();
    numbers(sorted.actions().size());
    for (const Action& action : sorted.actions()) {
      numbers(action.kind, action.target_type, action.type, action.ticks, action.source.value(), action.target.value(),
              action.timer, action.player);
      value(action.radius);
      value(action.place);
      if (action.kind == Action::Kind::spawn) {
        packed(*game_->entities[action.type].type, sorted.payload(action));
      } else if (action.kind >= Action::Kind::announce) {
        packed(*game_->events[action.type].type, sorted.payload(action));
      } else if (action.kind != Action::Kind::cancel) {
        packed(*game_->messages[action.type].type, sorted.payload(action));
      }
    }
  }

  const World* world_;
  const detail::Definition* game_;
  std::string bytes_;
  std::vector<std::max_align_t> aligned_;
  std::uint64_t hash_ = 0;
};

}  // namespace

std::uint64_t state_hash(const World& world) { return Hasher(world).run(); }

}  // namespace tickd
