// Copies a world into an image, and back.
#include "sim/world/image.hpp"

namespace tickd {

const Type* payload_type(const Action& action, const detail::Definition& game) {
  if (action.kind == Action::Kind::cancel) return nullptr;
  if (action.kind == Action::Kind::spawn) return game.entities[action.type].type;
  return (action.is_event() ? game.events : game.messages)[action.type].type;
}

WorldImage capture(const World& world) {
  WorldImage image;
  image.tick = world.tick();
  image.locked = world.locked();
  image.finished = world.flow().finished();
  for (std::size_t type = 0; type < world.type_count(); ++type) {
    const Pool& pool = world.pool(type);
    const std::size_t size = pool.definition().type->size;
    WorldImage::PoolImage& copy = image.pools.emplace_back();
    copy.slots.assign(pool.slots().begin(), pool.slots().end());
    copy.free.assign(pool.free_indices().begin(), pool.free_indices().end());
    copy.alarms.resize(copy.slots.size());
    copy.entities.resize(copy.slots.size() * size);
    for (std::uint32_t index = 0; index < copy.slots.size(); ++index) {
      copy.alarms[index] = world.alarm_of(copy.slots[index]);
      std::memcpy(&copy.entities[index * size], pool.live(pool.id_at(index)), size);
    }
  }
  for (const PlayerId id : world.players().ids()) {
    const PlayerState& player = *world.players().find(id);
    image.players.push_back({id, player.avatar, player.camera, player.follows_avatar});
  }
  const MessageTimers::Queue& queue = world.timers().queue();
  for (const std::uint32_t index : queue.by_age()) {
    const auto& [due, period, entry] = queue[index];
    image.timers.due.push_back(due);
    image.timers.entries.add({.kind = Action::Kind::after,
                              .type = entry.message,
                              .ticks = static_cast<std::uint32_t>(period),
                              .source = entry.owner,
                              .timer = entry.id},
                             world.timers().message(index),
                             world.blueprint().game().messages[entry.message].type->size);
  }
  image.frames.assign(world.flow().frames().begin(), world.flow().frames().end());
  image.pending = world.pending();
  image.events = world.events();
  image.requests_made = world.requests_made();
  image.requests = world.requests();
  return image;
}

World::World(const Blueprint& blueprint, WorldOptions options, const WorldImage& image)
    : World(blueprint, std::move(options), nullptr) {
  tick_ = image.tick;
  locked_ = image.locked;
  for (const WorldImage::PlayerImage& player : image.players)
    players_.add(player.id) = {{}, player.camera, player.follows_avatar, {}};
  for (std::size_t type = 0; type < pools_.size(); ++type) {
    const WorldImage::PoolImage& copy = image.pools[type];
    pool(type).restore(copy.slots, copy.free, copy.entities.data());
    for (std::uint32_t index = 0; index < copy.slots.size(); ++index) {
      const Slot& slot = copy.slots[index];
      const Id id = pool(type).id_at(index);
      give(id, slot.owner);
      const auto ticks = static_cast<std::uint32_t>(copy.alarms[index] - std::min(copy.alarms[index], tick_));
      if (slot.state == Slot::State::asleep) sleep({id, ticks, slot.watched, slot.watch_radius});
    }
  }
  for (const WorldImage::PlayerImage& player : image.players) {
    if (alive(player.avatar) && pool_of(player.avatar).slot(player.avatar).owner == player.id)
      players_.find(player.id)->avatar = player.avatar;
  }
  for (std::size_t i = 0; i < image.timers.due.size(); ++i) {
    const Action& timer = image.timers.entries.actions()[i];
    // A newer build may no longer handle it.
    if (!alive(timer.source) || pool_of(timer.source).definition().handlers[timer.type] == nullptr) continue;
    timers_.add(pool_of(timer.source).slot(timer.source), {timer.source, timer.timer, timer.type}, image.timers.due[i],
                timer.ticks, image.timers.entries.payload(timer), blueprint.game().messages[timer.type].type->size);
  }
  flow_.restore(image.frames, image.finished);
  pending_ = image.pending;
  events_ = image.events;
  requests_made_ = image.requests_made;
  requests_ = image.requests;
}

}  // namespace tickd
