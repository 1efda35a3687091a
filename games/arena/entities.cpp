#include "games/arena/entities.hpp"

#include "games/arena/arena.hpp"

namespace arena {
namespace {

constexpr float kRunSpeed = 6;
constexpr float kStrikeReach = 2.5F;
constexpr std::uint8_t kStrikeDamage = 20;
constexpr float kBlastRadius = 8;
constexpr float kBiteReach = 1;
constexpr float kBeatHalfLength = 6;
/// Just past the corner of a player's view.
constexpr float kWakeRadius = kViewHalfWidth * 1.5F;

void strike(Player& player, tickd::Tick seen, tickd::Update& tick) {
  tick.announce_at(player.position, Sound{player.bombs.empty() ? Noise::swing : Noise::blast, player.position});
  for (const auto skeleton : tick.near_as_seen<Skeleton>(seen, player.position, kStrikeReach)) {
    if (tick.level().sees(player.position, skeleton->position)) tick.send(skeleton.id, Hit{kStrikeDamage, tick.self()});
  }
  if (player.bombs.empty()) return;
  tick.send_near<Skeleton>(player.position, kBlastRadius, Hit{player.bombs[0].damage, tick.self()});
  player.bombs.erase(0);
}

/// Returns whether it got most of the way.
bool walk(Skeleton& self, float speed, const tickd::Update& tick) {
  const Vec2 before = self.position;
  const Vec2 stride = tickd::direction(self.heading) * (speed * tick.seconds());
  self.position = tick.level().slide(before, stride, kBodyRadius);
  return (self.position - before).dot(stride) >= stride.length_squared() * 0.9F;
}

bool can_hunt(const Skeleton& self, const Player& player, const tickd::Update& tick) {
  return player.hp > 0 && tick.level().sees(self.position, player.position);
}

}  // namespace

void Player::update(tickd::Update& tick) {
  const std::optional<tickd::Tick> seen = std::exchange(strike_seen, std::nullopt);
  if (hp == 0) return;
  const float speed = kRunSpeed * static_cast<float>(pace) / 255;
  position = tick.level().slide(position, tickd::direction(heading) * (speed * tick.seconds()), kBodyRadius);
  if (seen && swing.use(tick, 0.4F)) strike(*this, *seen, tick);
  if (const auto pickup = tick.nearest<Pickup>(position, 1.5F)) tick.claim(pickup.id, Take{});
}

void Player::on(const Move& move, tickd::Apply& /*apply*/) {
  heading = move.heading;
  pace = move.pace;
}

void Player::on(const Strike& /*strike*/, tickd::Apply& apply) { strike_seen = apply.seen_tick(); }

void Player::on(const Say& say, tickd::Apply& apply) {
  if (!say.text.empty() && voice.use(apply, 1)) apply.announce_at(position, Chat{name, say.text});
}

void Player::on(const Hit& hit, tickd::Apply& apply) {
  if (hp == 0) return;
  hp = static_cast<std::uint8_t>(hp - std::min(hp, hit.damage));
  if (hp > 0) return;
  apply.announce_at(position, Sound{Noise::death, position});
  apply.after(apply.ticks_in(3), Revive{});
}

void Player::on(const Reward& reward, tickd::Apply& /*apply*/) {
  if (const auto* potion = std::get_if<Potion>(&reward.prize); potion != nullptr && hp > 0) {
    hp = static_cast<std::uint8_t>(std::min(hp + potion->hp, int{kPlayerHp}));
  }
  if (const auto* coin = std::get_if<Coin>(&reward.prize)) score += coin->points;
  if (const auto* bomb = std::get_if<Bomb>(&reward.prize); bomb != nullptr && !bombs.full()) bombs.push_back(*bomb);
}

void Player::on(const Revive& /*revive*/, tickd::Apply& apply) {
  hp = kPlayerHp;
  position = apply.resource<Floor>().anywhere(apply.random());
}

void Patrol::enter(Skeleton& self, tickd::Update& /*tick*/) { self.post = self.position; }

void Patrol::update(Skeleton& self, tickd::Update& tick) {
  const auto player = tick.nearest<Player>(self.position, kWakeRadius);
  if (!player) return tick.sleep_until_near<Player>(kWakeRadius);
  const EnemyKind& kind = tick.archetype(self.kind);
  if ((player->position - self.position).length() <= kind.sight && can_hunt(self, *player, tick))
    return self.brain.go(Chase{player.id});
  const bool clear = walk(self, kind.speed / 2, tick);
  if (!clear || (self.position - self.post).dot(tickd::direction(self.heading)) > kBeatHalfLength) self.heading += 128;
}

void Chase::enter(Skeleton& self, tickd::Update& /*tick*/) { self.alert = true; }

void Chase::update(Skeleton& self, tickd::Update& tick) const {
  const EnemyKind& kind = tick.archetype(self.kind);
  const auto player = tick.find<Player>(prey);
  const Vec2 way = player ? player->position - self.position : Vec2{};
  if (!player || way.length() > 2 * kind.sight || !can_hunt(self, *player, tick)) return self.brain.go(Patrol{});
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

void Pickup::update(tickd::Update& tick) {
  if (!std::exchange(expiring, true)) tick.after(tick.ticks_in(20), Expire{});
  tick.sleep();
}

void Pickup::on(const Take& /*take*/, tickd::Apply& apply) const {
  apply.send(apply.source(), Reward{prize});
  apply.announce_at(position, Sound{Noise::pickup, position});
  apply.despawn();
}

void Scoreboard::update(tickd::Room& room) {
  best.clear();
  for (const auto player : room.all<Player>()) {
    if (player->score == 0 || (best.full() && player->score <= best[best.size() - 1].score)) continue;
    if (best.full()) best.erase(best.size() - 1);
    best.push_back({player->name, player->score});
    for (std::size_t place = best.size() - 1; place > 0 && best[place].score > best[place - 1].score; --place) {
      std::swap(best[place], best[place - 1]);
    }
  }
}

}  // namespace arena
