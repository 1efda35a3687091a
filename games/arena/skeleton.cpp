// How skeletons think.
#include "games/arena/arena.hpp"

namespace arena {
namespace {

constexpr float kBiteReach = 1;
constexpr float kBeatHalfLength = 6;
/// Just past the corner of a player's view.
constexpr float kWakeRadius = kViewHalfWidth * 1.5F;

/// Returns whether it got most of the way.
bool walk(Skeleton& self, float speed, const tickd::Update& tick) {
  const Vec2 before = self.position;
  const Vec2 stride = tickd::direction(self.heading) * (speed * tick.seconds());
  self.position = tick.level().slide(before, stride, kBodyRadius);
  return (self.position - before).dot(stride) >= stride.length_squared() * 0.9F;
}

bool sees(const Skeleton& self, Vec2 place, float reach, const tickd::Update& tick) {
  return (place - self.position).length() <= reach && tick.level().sees(self.position, place);
}

/// Every skeleton that smells one player shares one flow field.
std::optional<tickd::Way> smell(const Skeleton& self, Vec2 place, float reach, const tickd::Update& tick) {
  return reach > 0 && (place - self.position).length() <= reach ? tick.flow(self.position, place, reach) : std::nullopt;
}

/// Starts a chase if it can. If no player is near, the skeleton sleeps. Returns whether it is free to go on walking.
bool keep_watch(Skeleton& self, const EnemyKind& kind, tickd::Update& tick) {
  const float radius = std::max(kWakeRadius, kind.scent);
  const auto player = tick.nearest<Player>(self.position, radius);
  if (!player) return tick.sleep_until_near<Player>(radius), false;
  if (player->hp == 0 ||
      !(sees(self, player->position, kind.sight, tick) || smell(self, player->position, kind.scent, tick)))
    return true;
  self.brain.go(Chase{player.id});
  return false;
}

}  // namespace

void Patrol::enter(Skeleton& self, tickd::Update& /*tick*/) { self.post = self.position; }

void Patrol::update(Skeleton& self, tickd::Update& tick) {
  const EnemyKind& kind = tick.archetype(self.kind);
  if (!keep_watch(self, kind, tick)) return;
  const bool clear = walk(self, kind.speed / 2, tick);
  if (!clear || (self.position - self.post).dot(tickd::direction(self.heading)) > kBeatHalfLength) self.heading += 128;
}

void March::enter(Skeleton& self, tickd::Update& tick) {
  const tickd::LevelObject* object = tick.level().object(route);
  if (object == nullptr || object->outline.empty()) return self.brain.go(Patrol{});
  if (cell_middle(self.position) == cell_middle(object->outline[point % object->outline.size()])) ++point;
  tick.find_path(self.position, object->outline[point % object->outline.size()]);
}

void March::update(Skeleton& self, tickd::Update& tick) const {
  const EnemyKind& kind = tick.archetype(self.kind);
  if (!keep_watch(self, kind, tick) || !turn) return;
  const Vec2 way = *turn - self.position;
  if (way.length() <= kind.speed * tick.seconds()) return self.brain.go(March{route, point});
  self.heading = tickd::heading_of(way);
  walk(self, kind.speed / 2, tick);
}

void Chase::enter(Skeleton& self, tickd::Update& /*tick*/) { self.alert = true; }

void Chase::update(Skeleton& self, tickd::Update& tick) const {
  const EnemyKind& kind = tick.archetype(self.kind);
  const auto player = tick.find<Player>(prey);
  if (!player || player->hp == 0) return self.brain.go(Patrol{});
  // It keeps after its prey from twice as far as it would notice one.
  if (!sees(self, player->position, 2 * kind.sight, tick)) {
    const std::optional<tickd::Way> trail = smell(self, player->position, 2 * kind.scent, tick);
    if (!trail) return self.brain.go(Patrol{});
    self.heading = tickd::heading_of(trail->next - self.position);
    walk(self, kind.speed, tick);
    return;
  }
  const Vec2 way = player->position - self.position;
  self.heading = tickd::heading_of(way);
  if (way.length() > kBiteReach) {
    walk(self, kind.speed, tick);
  } else if (self.bite.use(tick, 1)) {
    // It bites whoever stands in the way.
    const auto victim = tick.first_on_ray<Player>(self.position, player->position, kBodyRadius);
    tick.send(victim ? victim.id : prey, Hit{kind.damage, tick.self()});
  }
}

void Chase::exit(Skeleton& self, tickd::Update& /*tick*/) { self.alert = false; }

void Skeleton::on(const Hit& hit, tickd::Apply& apply) {
  hp = static_cast<std::uint16_t>(hp - std::min<std::uint16_t>(hp, hit.damage));
  if (hp > 0) return brain.go(Chase{tickd::Handle<Player>(hit.by)});
  apply.tell_room(Slain{hit.by, apply.archetype(kind).points});
  apply.announce_at(position, Sound{Noise::death, position});
  if (apply.random().chance(0.5F)) apply.spawn(Pickup{position, Coin{5}});
  apply.despawn();
}

void Skeleton::on(const tickd::Path& path, tickd::Apply& /*apply*/) {
  auto* march = std::get_if<March>(&brain.state);
  if (march == nullptr) return;
  if (path.turns.empty()) return brain.go(Patrol{});
  march->turn = path.turns[0];
}

}  // namespace arena
