#pragma once

#include <tickd/game.hpp>

struct Steer {  // from a client
  tickd::Vec2 direction;
  TICKD_FIELDS(Steer, shown(direction, range(-1, 1), step(1.0 / 64)))
};

struct Grab {  // from a runner to a coin
  TICKD_FIELDS(Grab)
};

struct Scored {  // from a coin to the room, and on to every client
  tickd::Id runner;
  TICKD_FIELDS(Scored, runner)
};

struct Coin {
  tickd::Vec2 position;
  TICKD_FIELDS(Coin, shown(position, step(1.0 / 64)))

  void on(const Grab& /*grab*/, tickd::Apply& apply) {
    apply.tell_room(Scored{apply.source()});
    apply.despawn();
  }
};

struct Runner {
  tickd::Vec2 position;
  std::uint32_t score = 0;
  tickd::Vec2 direction{};
  TICKD_FIELDS(Runner, shown(position, step(1.0 / 64)), shown(score), hidden(direction))

  void on(const Steer& steer, tickd::Apply& /*apply*/) { direction = steer.direction.normalised(); }

  void update(tickd::Update& tick) {
    position = tick.level().slide(position, direction * 6 * tick.seconds(), 0.5F);
    for (auto coin : tick.near<Coin>(position, 1)) tick.claim(coin.id, Grab{});
  }
};

struct Coins {
  TICKD_FIELDS(Coins)
  using Entities = tickd::Types<Runner, Coin>;
  using Inputs = tickd::Types<Steer>;
  using Messages = tickd::Types<Grab, Scored>;
  using Events = tickd::Types<Scored>;

  static void setup(tickd::Setup& setup) { setup.default_level(tickd::Level({40, 40})); }

  void on(const tickd::Joined& joined, tickd::Room& room) { room.spawn(Runner{{20, 20}}, joined.player); }

  void on(const Scored& scored, tickd::Room& room) {
    if (auto* runner = room.edit<Runner>(scored.runner)) ++runner->score;
    room.announce(scored);
  }

  void update(tickd::Room& room) {
    if (room.count<Coin>() < 20) room.spawn(Coin{{room.random().uniform(1, 39), room.random().uniform(1, 39)}});
  }
};
