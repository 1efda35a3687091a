// Components, state machines, scenes, archetypes and resources.
#include <filesystem>
#include <fstream>
#include <tickd/testing.hpp>

#include "tests/support/errors.hpp"

namespace tickd {
namespace {

std::string story(const TestRoom& room) {
  std::string text;
  for (const std::string& line : room.log())
    text += line.substr(5, line.find(',') - 5) + line.substr(line.rfind(' ') + 1) + ' ';
  return text;
}

struct Drift {
  float speed = 1;
  TICKD_FIELDS(Drift, speed)
  void update(auto& owner, Update& /*tick*/) const { owner.position.x += speed; }
};

struct Guard;

struct Rest {
  TICKD_FIELDS(Rest)
  static void enter(Guard& /*guard*/, Update& tick) { tick.log("+rest"); }
  static void update(Guard& guard, Update& tick);
  static void exit(Guard& /*guard*/, Update& tick) { tick.log("-rest"); }
};

struct Sprint {
  std::uint8_t laps = 0;
  TICKD_FIELDS(Sprint, laps)
  static void enter(Guard& /*guard*/, Update& tick) { tick.log("+run"); }
  void update(Guard& /*guard*/, Update& /*tick*/) { ++laps; }
};

struct Guard {
  Vec2 position;
  Drift drift;
  StateMachine<Rest, Sprint> brain;
  TICKD_FIELDS(Guard, position, drift, brain)
};

void Rest::update(Guard& guard, Update& /*tick*/) {
  if (guard.position.x >= 2) guard.brain.go(Sprint{10});
}

struct Cloud {
  Vec2 position;
  Drift wind{3};
  float seen_x = 0;
  TICKD_FIELDS(Cloud, position, wind, seen_x)
  void update(Update& /*tick*/) { seen_x = position.x; }
};

struct Breed {
  std::uint8_t legs = 4;
  Vec2 size{1, 1};
  TICKD_FIELDS(Breed, shown(legs, range(0, 8)), size)
};

struct Atlas {
  float width;
};

struct Yard {
  TICKD_FIELDS(Yard)
  using Entities = Types<Guard, Cloud>;
  static inline int loads = 0;

  static void setup(Setup& setup) {
    setup.archetypes<Breed>("breeds", R"({"dog": {"size": {"x": 2}}, "bird": {"legs": 2}})");
    setup.resource<Atlas>([](const Level& level) { return ++loads, Atlas{level.size().x}; });
  }
};

TEST(Components, UpdateBeforeTheirOwnerInAnyType) {
  TestRoom room(game<Yard>("yard"));
  const Id guard = room.spawn(Guard{});
  const Id cloud = room.spawn(Cloud{});
  room.step(2);
  EXPECT_EQ(room.get<Guard>(guard).position.x, 2);
  EXPECT_EQ(room.get<Cloud>(cloud).seen_x, 6);
}

TEST(StateMachine, EntersUpdatesAndExitsWithTheStatesOwnData) {
  TestRoom room(game<Yard>("yard"));
  const Id guard = room.spawn(Guard{});
  room.step(4);
  EXPECT_EQ(room.get<Guard>(guard).brain.in<Sprint>()->laps, 12);
  room.with([&](Room& world) { world.edit<Guard>(guard)->brain.go(Sprint{}); });
  room.step();
  EXPECT_EQ(story(room), "1+rest 2-rest 2+run 5+run ");
}

TestRoom yard_with(const std::string& json) {
  const std::string path = testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name() + ".json";
  std::ofstream(path) << json;
  const std::unique_ptr<const std::string, void (*)(const std::string*)> remove(
      &path, [](const std::string* file) { std::filesystem::remove(*file); });
  return TestRoom(game<Yard>("yard"), {.settings = {"archetypes=" + path}});
}

TEST(Archetypes, AFileAddsKindsAndChangesOnlyWhatItGives) {
  yard_with(R"({"breeds": {"spider": {"legs": 8}, "dog": {"legs": 3}}})").with([](Room& room) {
    const auto names = room.archetypes<Breed>();
    EXPECT_EQ(std::vector(names.begin(), names.end()), (std::vector<std::string_view>{"bird", "dog", "spider"}));
    const Breed& dog = room.archetype(Archetype<Breed>("dog"));
    EXPECT_EQ(dog.legs, 3);
    EXPECT_EQ(dog.size, (Vec2{2, 1}));
    EXPECT_EQ(&dog, &room.archetype(Archetype<Breed>("dog")));
    EXPECT_EQ(error_of([&] { room.archetype(Archetype<Breed>("dig")); }),
              "there is no archetype 'dig' in 'breeds'; did you mean 'dog'?");
  });
}

TEST(Archetypes, AnErrorNamesTheFileThePathAndTheCause) {
  const auto error = [](const char* json) { return error_of([&] { yard_with(json); }); };
  EXPECT_TRUE(contains(error(R"({"breeds": {"crab": {"legs": 10}}})"),
                       "Cause.json: breeds.crab.legs: 10 is out of range (0 to 8)"));
  EXPECT_TRUE(contains(error(R"({"breed": {}})"),
                       "Cause.json: the game has no archetypes called 'breed'; did you mean 'breeds'?"));
  EXPECT_TRUE(contains(error(R"({"breeds": {"a": {}, "a": {}}})"), "Cause.json: 'breeds.a' is given twice"));
  EXPECT_TRUE(contains(error("{\n\"breeds\": }"), "Cause.json: parse error at line 2, column 11"));
}

TEST(Resources, LoadOnceAndOnlyWhenAskedFor) {
  Yard::loads = 0;
  TestRoom room(game<Yard>("yard"));
  room.step();
  EXPECT_EQ(Yard::loads, 0);
  room.with([](Room& world) { EXPECT_EQ(world.resource<Atlas>().width + world.resource<Atlas>().width, 2048); });
  EXPECT_EQ(Yard::loads, 1);
}

enum class Scene : std::uint8_t { title, game, round, ending };
TICKD_ENUM(Scene, title, game, round, ending)

struct Show {
  std::uint8_t rounds = 0;
  TICKD_FIELDS(Show, rounds)

  Task play(Room& room) {
    if (++rounds > 2) return Task::remove;
    room.call(Scene::round);
    return Task::keep;
  }

  static void setup(Setup& setup) {
    setup.scene(Scene::title).until([](Room& room) { return !room.players().empty(); }).wait(2).go_to(Scene::game);
    setup.scene(Scene::game).each_tick(&Show::play).run([](Room& room) { room.log("over"); }).go_to(Scene::ending);
    setup.scene(Scene::round).run([](Room& room) { room.log("round"); }).until([](Room&) { return false; }, 3);
    setup.scene(Scene::ending).wait(1).finish();
  }
};

TEST(Flow, WaitsNestsReturnsAndFinishes) {
  TestRoom room(game<Show>("show"));
  room.step(4);
  room.join();
  room.step();
  EXPECT_EQ(room.scene(), "title");
  room.step();
  EXPECT_EQ(room.scene(), "game/round");
  room.with(
      [](Room& world) { EXPECT_TRUE(world.in(Scene::game) && world.in(Scene::round) && !world.in(Scene::title)); });
  EXPECT_TRUE(room.step_until([&] { return room.finished(); }, 100));
  EXPECT_EQ(story(room), "7round 10round 13over ");
  EXPECT_EQ(room.now(), 14U);
}

TEST(Flow, GameCodeCanLeaveASubFlowOrTheWholeScene) {
  TestRoom room(game<Show>("show"));
  room.with([](Room& world) { world.call(Scene::round); });
  room.step();
  EXPECT_EQ(room.scene(), "title/round");
  room.with([](Room& world) { world.finish(); });
  EXPECT_EQ(room.scene(), "title");
  const std::uint64_t before = room.state_hash();
  room.with([](Room& world) { world.call(Scene::round), world.go_to(Scene::ending); });
  EXPECT_EQ(room.scene(), "ending");
  EXPECT_NE(room.state_hash(), before);
}

template <bool Complete>
struct Spin {
  TICKD_FIELDS(Spin)
  static void setup(Setup& setup) {
    for (const Scene scene : {Scene::title, Scene::game, Scene::round}) setup.scene(scene).go_to(Scene::title);
    if (Complete) setup.scene(Scene::ending);
  }
};

TEST(Flow, AnUndeclaredSceneFailsAtStartUpAndAnEndlessLoopStopsTheRoom) {
  EXPECT_EQ(error_of([] { TestRoom(game<Spin<false>>("spin")).now(); }),
            "the scene 'ending' is never declared in the game's setup");
  EXPECT_TRUE(
      contains(error_of([] { TestRoom(game<Spin<true>>("spin")).step(); }), "loops through 'title' and never waits"));
}

}  // namespace
}  // namespace tickd
