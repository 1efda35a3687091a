// The rules of a tick, as a game sees them.
#include <tickd/testing.hpp>

#include "tests/support/errors.hpp"

namespace tickd {
namespace {

/// What a puppet does when told to. The tests send these, and read what it logs.
enum class Act : std::uint8_t { note, die, split, echo_twice, fail, cancel, again, claim, shout };
TICKD_ENUM(Act, note, die, split, echo_twice, fail, cancel, again, claim, shout)

struct Cue {
  Act act = Act::note;
  std::uint32_t number = 0;
  Id other{};
  TICKD_FIELDS(Cue, act, number, other)
};

struct Arm {
  std::uint32_t ticks = 0;
  bool repeats = false;
  Cue cue;
  TICKD_FIELDS(Arm, ticks, repeats, cue)
};

struct Unlisted {
  TICKD_FIELDS(Unlisted)
};

struct Puppet {
  Vec2 position{};
  std::uint32_t updates = 0;
  std::uint32_t heard = 0;
  TimerId timer{};
  bool lazy = false;
  TICKD_FIELDS(Puppet, position, updates, heard, timer, lazy)

  void update(Update& tick) {
    ++updates;
    if (lazy) tick.sleep_until_near<Puppet>(2, 10);
  }
  void on(const Arm& arm, Apply& apply) {
    timer = arm.repeats ? apply.every(arm.ticks, arm.cue) : apply.after(arm.ticks, arm.cue);
  }
  void on(const Cue& cue, Apply& apply) {
    ++heard;
    switch (cue.act) {
      case Act::note: return apply.log(cue.number);
      case Act::die: return apply.despawn(), apply.despawn();
      case Act::split: return apply.spawn(Puppet{});
      case Act::echo_twice: return apply.send(apply.self(), cue), apply.send(apply.self(), cue);
      case Act::fail: throw std::runtime_error("cue failed");
      case Act::cancel: return apply.cancel(timer);
      case Act::again: return static_cast<void>(apply.after(0, Cue{Act::note, cue.number}));
      case Act::claim: return apply.claim(cue.other, Cue{Act::note, cue.number});
      case Act::shout: return apply.send_near<Puppet>(position, 5, Cue{});
    }
  }
};

/// Copies its neighbour's number.
struct Mimic {
  std::uint32_t number = 0;
  Id model{};
  TICKD_FIELDS(Mimic, number, model)
  void update(Update& tick) { number = tick.find<Mimic>(model)->number; }
};

struct Late {
  TICKD_FIELDS(Late)
  static constexpr int priority = 5;
  static void update(Room& room) { room.log("late"); }
};

struct Early {
  TICKD_FIELDS(Early)
  static constexpr int priority = -5;
  static void update(Room& room) {
    room.log("early");
    for (const auto puppet : room.all<Puppet>()) room.edit<Puppet>(puppet.id)->heard = puppet->updates;
  }
};

struct Stage {
  std::uint32_t heard = 0;
  std::uint32_t leaves = 0;
  TICKD_FIELDS(Stage, heard, leaves)
  using Entities = Types<Late, Puppet, Mimic, Early>;
  using Inputs = Types<Cue>;
  using Messages = Types<Arm>;
  using Events = Types<Cue>;

  static void on(const Joined& joined, Room& room) {
    if (joined.name == "usurper") room.kick(room.players()[0], "out");
    if (joined.name == "banned" || joined.name == "usurper") room.kick(joined.player, "no");
    if (joined.name == "actor") room.spawn(Puppet{}, joined.player);
  }
  void on(const Left& /*left*/, Room& /*room*/) { ++leaves; }
  void on(const Cue& cue, Room& room) {
    ++heard;
    if (cue.act == Act::split) room.spawn(Puppet{});
    if (cue.act == Act::shout) room.announce(cue);
  }
};

class Engine : public testing::Test {
 protected:
  void restart(std::vector<std::string> settings) {
    room = TestRoom(game<Stage>("stage"), {.settings = std::move(settings)});
  }

  template <class Message>
  void send(Id target, const Message& message) {
    room.with([&](Room& world) { world.send(target, message); });
  }
  const Puppet& puppet(Id id) const { return room.get<Puppet>(id); }

  /// The log as "tick:text tick:text".
  std::string notes() const {
    std::string text;
    for (const std::string& line : room.log())
      text += line.substr(5, line.find(',') - 5) + ':' + line.substr(line.rfind(' ') + 1) + ' ';
    return text;
  }

  TestRoom room{game<Stage>("stage")};
};

TEST_F(Engine, WhatIsSpawnedInATickFirstUpdatesInTheNext) {
  const Id parent = room.spawn(Puppet{});
  send(parent, Cue{Act::split});
  send(Context::kRoomId, Cue{Act::split});
  room.step();
  ASSERT_EQ(room.all<Puppet>().size(), 2U);
  EXPECT_EQ(room.all<Puppet>()[1]->updates, 0U);
  room.step();
  ASSERT_EQ(room.all<Puppet>().size(), 3U);
  EXPECT_EQ(room.all<Puppet>()[1]->updates, 1U);
  EXPECT_EQ(room.all<Puppet>()[2]->updates, 1U);
}

TEST_F(Engine, TheDeadHearNothingAndTheirHandlesGoStale) {
  const Id dying = room.spawn(Puppet{});
  for (const Cue& cue : {Cue{Act::note, 1}, Cue{Act::die}, Cue{Act::note, 2}}) send(dying, cue);
  room.step();
  const Id heir = room.spawn(Puppet{});
  EXPECT_EQ(heir.index(), dying.index());
  send(dying, Cue{Act::note, 3});
  send(Id(200, 5, 1), Cue{});
  room.with([&](Room& world) { world.despawn(dying); });
  room.step();
  EXPECT_EQ(notes(), "1:1 ");
  EXPECT_EQ(room.find<Puppet>(dying), nullptr);
  EXPECT_EQ(puppet(heir).heard, 0U);
}

TEST_F(Engine, UpdatesReadOthersAsTheyWereBeforeAnyUpdate) {
  const Id first = room.spawn(Mimic{1});
  const Id second = room.spawn(Mimic{2, first});
  room.with([&](Room& world) { world.edit<Mimic>(first)->model = second; });
  room.step();
  EXPECT_EQ(room.get<Mimic>(first).number, 2U);
  EXPECT_EQ(room.get<Mimic>(second).number, 1U);
}

TEST_F(Engine, SerialTypesRunLastByPriorityAndWriteOthers) {
  room.spawn(Late{});
  room.spawn(Early{});
  const Id watched = room.spawn(Puppet{});
  room.step();
  EXPECT_EQ(notes(), "1:early 1:late ");
  EXPECT_EQ(puppet(watched).heard, 1U);
}

TEST_F(Engine, ASleeperWakesForItsAlarmAMessageOrCompany) {
  const Id sleeper = room.spawn(Puppet{.lazy = true});
  room.step(10);
  EXPECT_TRUE(room.asleep(sleeper));
  EXPECT_EQ(puppet(sleeper).updates, 1U);
  room.step();
  EXPECT_EQ(puppet(sleeper).updates, 2U);
  send(sleeper, Cue{});
  room.step(2);
  EXPECT_EQ(puppet(sleeper).updates, 3U);
  const Id visitor = room.spawn(Puppet{{2.1F, 0}});
  room.step();
  EXPECT_EQ(puppet(sleeper).updates, 3U);
  room.with([&](Room& world) { world.edit<Puppet>(visitor)->position.x = 2; });
  room.step();
  EXPECT_EQ(puppet(sleeper).updates, 4U);
}

TEST_F(Engine, AFullPoolRefusesUntilThereIsSpace) {
  restart({"capacity.Puppet=1"});
  const Id only = room.spawn(Puppet{});
  EXPECT_FALSE(room.spawn(Puppet{}));
  send(only, Cue{Act::split});
  room.step(2);
  EXPECT_EQ(room.all<Puppet>().size(), 1U);
  EXPECT_EQ(room.losses().spawns, 2U);
  room.with([&](Room& world) { world.despawn(only); });
  EXPECT_TRUE(room.spawn(Puppet{}));
}

TEST_F(Engine, ARunawayChainIsBounded) {
  for (const char* limit : {"sim.messages_per_tick_max=100", "sim.actions_per_entity_max=100"}) {
    restart({limit});
    const Id loud = room.spawn(Puppet{});
    send(loud, Cue{Act::echo_twice});
    room.step(40);
    const std::uint32_t before = puppet(loud).heard;
    room.step();
    EXPECT_EQ(puppet(loud).heard - before, 100U);
    EXPECT_GT(room.losses().messages, 0U);
  }
}

TEST_F(Engine, AContestedClaimHasOneWinnerAndFavoursNobody) {
  const Id prize = room.spawn(Puppet{});
  const std::array<Id, 3> rivals = {room.spawn(Puppet{}), room.spawn(Puppet{}), room.spawn(Puppet{})};
  for (int round = 0; round < 600; ++round) {
    for (std::uint32_t rival = 0; rival < 3; ++rival) send(rivals[rival], Cue{Act::claim, rival, prize});
    send(rivals[0], Cue{Act::claim, 0, prize});  // claiming twice must not help
    room.step(2);
  }
  std::array<int, 3> wins{};
  for (const std::string& line : room.log()) ++wins.at(static_cast<std::size_t>(line.back() - '0'));
  EXPECT_EQ(puppet(prize).heard, 600U);
  for (const int count : wins) EXPECT_NEAR(count, 200, 40);
}

TEST_F(Engine, AnAreaMessageReachesTheOthersInTheCircle) {
  const Id shouter = room.spawn(Puppet{});
  const Id close = room.spawn(Puppet{.position = {3, 4}, .lazy = true});
  const Id distant = room.spawn(Puppet{{4, 4}});
  send(shouter, Cue{Act::shout});
  room.step(2);
  EXPECT_EQ(std::tuple(puppet(shouter).heard, puppet(close).heard, puppet(distant).heard), std::tuple(1U, 1U, 0U));
}

TEST_F(Engine, TimersFireInOrderRepeatAndNest) {
  const Id owner = room.spawn(Puppet{});
  send(owner, Arm{3, false, {Act::note, 1}});
  send(owner, Arm{3, false, {Act::again, 2}});
  send(owner, Arm{3, true, {Act::note, 3}});
  room.step(8);
  send(owner, Cue{Act::cancel});
  room.step(10);
  EXPECT_EQ(notes(), "4:1 4:3 5:2 7:3 ");
}

TEST_F(Engine, ATimerCanCancelOneThatIsDueInTheSameTick) {
  const Id owner = room.spawn(Puppet{});
  send(owner, Arm{2, false, {Act::cancel}});
  send(owner, Arm{2, false, {Act::note, 1}});
  room.step(5);
  EXPECT_EQ(puppet(owner).heard, 1U);
}

TEST_F(Engine, TimersDieWithTheirOwnerAndHaveALimit) {
  restart({"sim.timers_max=1"});
  const Id owner = room.spawn(Puppet{});
  send(owner, Arm{5, true, {Act::note, 1}});
  send(owner, Arm{1, false, {Act::note, 2}});
  room.step(2);
  EXPECT_EQ(room.losses().timers, 1U);
  room.with([&](Room& world) { world.despawn(owner); });
  send(room.spawn(Puppet{}), Arm{6, false, {Act::note, 3}});
  room.step(12);
  EXPECT_EQ(notes(), "9:3 ");
}

TEST_F(Engine, AnInputGoesToTheAvatarTheRoomOrSomethingOwned) {
  const PlayerId actor = room.join("actor");
  const PlayerId bodiless = room.join("dealer");
  const Id card = room.spawn(Puppet{}, actor);
  room.send(actor, Cue{});
  room.send(actor, Cue{}, card);
  room.send(bodiless, Cue{});
  room.send(bodiless, Cue{}, card);
  room.step();
  EXPECT_EQ(std::tuple(puppet(room.avatar(actor)).heard, puppet(card).heard, room.rules<Stage>().heard),
            std::tuple(1U, 1U, 1U));
  EXPECT_EQ(room.losses().inputs, 1U);

  room.with([&](Room& world) { world.give(card, bodiless); });
  room.send(bodiless, Cue{}, card);
  room.leave(actor);
  room.step();
  EXPECT_EQ(puppet(card).heard, 2U);
  EXPECT_EQ(room.all<Puppet>().size(), 1U) << "what a player owns leaves with them";
}

TEST_F(Engine, ARefusedPlayerNeverLeavesAndAKickedOneDoes) {
  EXPECT_FALSE(room.has_player(room.join("banned")));
  EXPECT_EQ(room.rules<Stage>().leaves, 0U);
  const PlayerId actor = room.join("actor");
  room.with([&](Room& world) { world.kick(actor, "out"); });
  room.send(actor, Cue{});
  room.leave(actor);
  room.step();
  EXPECT_EQ(room.rules<Stage>().leaves, 1U);
  EXPECT_EQ(room.rules<Stage>().heard, 0U);
  EXPECT_TRUE(room.all<Puppet>().empty());
}

TEST_F(Engine, ARefusalStaysOneAfterAnotherKick) {
  room.join("actor");
  room.join("usurper");
  EXPECT_EQ(room.rules<Stage>().leaves, 1U);
}

TEST_F(Engine, APlaceThatALeaverFreesServesAJoinInTheSameTick) {
  restart({"capacity.Puppet=1"});
  room.leave(room.join("actor"));
  EXPECT_TRUE(room.avatar(room.join("actor")));
}

TEST_F(Engine, AQueryResultSeesAnEditWhetherOrNotTheEntitySlept) {
  const Id sleeper = room.spawn(Puppet{.lazy = true});
  room.step();
  room.with([&](Room& world) {
    const auto seen = world.find<Puppet>(sleeper);
    world.edit<Puppet>(sleeper)->heard = 5;
    EXPECT_EQ(seen->heard, 5U);
  });
  EXPECT_FALSE(room.asleep(sleeper));
  EXPECT_EQ(puppet(sleeper).heard, 5U);
}

TEST_F(Engine, EventsKeepTheirOrderUpToTheLimit) {
  restart({"sim.events_per_tick_max=2"});
  for (const std::uint32_t number : {7U, 8U, 9U}) send(Context::kRoomId, Cue{Act::shout, number});
  room.step();
  ASSERT_EQ(room.events<Cue>().size(), 2U);
  EXPECT_EQ(room.events<Cue>()[1].number, 8U);
  EXPECT_EQ(room.losses().events, 1U);
}

TEST_F(Engine, AnExceptionNamesItsTickAndEntity) {
  const Id faulty = room.spawn(Puppet{});
  room.step(4);
  send(faulty, Cue{Act::fail});
  EXPECT_EQ(error_of([&] { room.step(); }), "tick 5, Puppet " + std::to_string(faulty.value()) + ": cue failed");
}

TEST_F(Engine, AnUnlistedMessageSaysWhereToListIt) {
  EXPECT_TRUE(contains(error_of([&] { send(Id{}, Unlisted{}); }), "Unlisted is not in the game's list of Messages"));
}

TEST_F(Engine, TheStateHashCoversWhatIsStillToHappen) {
  const auto hash_after = [&](const auto& message, Tick ticks) {
    restart({});
    send(room.spawn(Puppet{}), message);
    room.step(ticks);
    return room.state_hash();
  };
  EXPECT_EQ(hash_after(Cue{Act::note, 1}, 0), hash_after(Cue{Act::note, 1}, 0));
  EXPECT_NE(hash_after(Cue{Act::note, 1}, 0), hash_after(Cue{Act::note, 2}, 0));
  EXPECT_NE(hash_after(Arm{50, false, {}}, 3), hash_after(Arm{51, false, {}}, 3));
  EXPECT_NE(hash_after(Arm{50, false, {Act::note, 1}}, 3), hash_after(Arm{50, false, {Act::note, 2}}, 3));
}

}  // namespace
}  // namespace tickd
