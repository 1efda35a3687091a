// Replaces operator new, calloc and mmap, and so is a program of its own.
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <tickd/testing.hpp>

#include "games/crowd/crowd.hpp"
#include "server/rooms/input_queue.hpp"
#include "sim/setup/blueprint.hpp"
#include "sim/world/zeroed_array.hpp"
#include "tests/support/c_player.hpp"

namespace {

std::atomic<std::size_t> allocations = 0;
std::atomic<std::size_t> bytes_allocated = 0;
/// What `operator new` has handed out, less what has been deleted.
std::atomic<std::size_t> bytes_held = 0;

void count_allocation(std::size_t bytes) {
  ++allocations;
  bytes_allocated += bytes;
}

}  // namespace

// Pools take their memory from these two. The linker sends tickd's calls here, and `__real_` names the C library's.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses the names.
extern "C" {
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset);

void* __wrap_calloc(std::size_t count, std::size_t size) {
  count_allocation(count * size);
  return __real_calloc(count, size);
}
void* __wrap_mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  count_allocation(bytes);
  return __real_mmap(address, bytes, protection, flags, file, offset);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// Inlined, they would make g++ see `free` paired with `new`.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  count_allocation(bytes);
  void* memory = std::malloc(bytes + 1);
  if (memory == nullptr) throw std::bad_alloc();
  bytes_held += malloc_usable_size(memory);
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  bytes_held -= malloc_usable_size(memory);
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }

namespace tickd {
namespace {

struct Poke {
  TICKD_FIELDS(Poke)
};

struct Retire {
  TICKD_FIELDS(Retire)
};

/// Moves, looks, messages, claims, sleeps, sets a timer, and is replaced when it fires.
struct Busy {
  Vec2 position;
  std::uint32_t age = 0;
  TICKD_FIELDS(Busy, position, age)

  void update(Update& tick) {
    if (age++ == 0) tick.after(20, Retire{});
    position.x = position.x >= 63 ? 0 : position.x + 1;
    if (const auto other = tick.nearest<Busy>(position, 8); other && age % 4 == 0) tick.claim(other.id, Poke{});
    if (age % 5 == 0) tick.sleep(2);
  }
  static void on(const Poke& poke, Apply& apply) { apply.tell_room(poke); }
  void on(const Retire& /*retire*/, Apply& apply) const {
    apply.spawn(Busy{position});
    apply.despawn();
  }
};

struct Hive {
  std::uint64_t pokes = 0;
  TICKD_FIELDS(Hive, pokes)
  using Entities = Types<Busy>;
  using Inputs = Types<Poke>;
  using Messages = Types<Retire>;
  static void on(const Started& /*started*/, Room& room) {
    for (int i = 0; i < 400; ++i) room.spawn(Busy{{room.random().uniform(0, 64), room.random().uniform(0, 64)}});
  }
  void on(const Poke& /*poke*/, Room& /*room*/) { ++pokes; }
};

std::size_t allocations_in_steady_ticks(TestRoom& room) {
  const std::size_t at_start = allocations;
  const PlayerId player = room.join();
  room.step(300);
  EXPECT_GT(allocations, at_start) << "allocations are not being counted";
  const std::size_t before = allocations;
  room.step(300);
  EXPECT_TRUE(room.has_player(player));
  return allocations - before;
}

TEST(Allocations, ThoseOfPoolsAreCounted) {
  for (const std::size_t count : {10U, 1'000'000U}) {
    const std::size_t before = allocations;
    const ZeroedArray array(count, 8);
    EXPECT_EQ(allocations - before, 1U) << count << " items";
  }
}

struct Shouter {
  TICKD_FIELDS(Shouter)
  static void update(Update& tick) {
    for (int i = 0; i < 500; ++i) {
      tick.send(tick.self(), Poke{});
      tick.announce(Poke{});
      tick.spawn(Shouter{});
      tick.after(100, Poke{});
    }
  }
  static void on(const Poke& /*poke*/, Apply& /*apply*/) {}
};

struct Riot {
  TICKD_FIELDS(Riot)
  using Entities = Types<Shouter>;
  using Messages = Types<Poke>;
  using Events = Types<Poke>;
  static void on(const Started& /*started*/, Room& room) {
    for (int i = 0; i < 200; ++i) room.spawn(Shouter{});
  }
};

TEST(Allocations, AFloodOfActionsStaysNearTheBudget) {
  const Blueprint blueprint(game<Riot>("riot"),
                            {.sim = {.messages_per_tick_max = 500, .events_per_tick_max = 1, .timers_max = 500},
                             .capacities = {{"Shouter", 200}}});
  TestRoom room(game<Riot>("riot"), {.settings = {"sim.messages_per_tick_max=500", "sim.events_per_tick_max=1",
                                                  "sim.timers_max=500", "capacity.Shouter=200"}});
  const std::size_t before = bytes_allocated;
  room.step(4);
  // Each tick asks for 25 MB of actions. This counts every buffer that was outgrown and freed, too.
  EXPECT_LT(bytes_allocated - before, 3 * blueprint.action_budget_bytes());
  EXPECT_LT(bytes_allocated - before, 3'000'000U);
}

TEST(Allocations, ASteadyTickMakesNone) {
  for (const std::size_t workers : {1U, 4U}) {
    TestRoom hive(game<Hive>("hive"), {.workers = workers, .settings = {"sim.chunk_entities=16"}});
    EXPECT_EQ(allocations_in_steady_ticks(hive), 0U) << workers << " workers";
    EXPECT_GT(hive.rules<Hive>().pokes, 1000U);
    TestRoom crowd(crowd::game(), {.workers = workers});
    EXPECT_EQ(allocations_in_steady_ticks(crowd), 0U) << workers << " workers";
  }
}

TEST(Allocations, AnInputQueueGivesBackWhatABurstTook) {
  const Blueprint blueprint(game<Hive>("hive"), {});
  const World world(blueprint, {1, {}});
  const Type& poke = *blueprint.game().messages[message_of_input(0)].type;
  InputQueue queue;
  const auto push_and_apply = [&](std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      queue.push({queue.last_received() + 1, 0, {}, {0, MessageBuffer(poke)}}, blueprint.game());
    InputBatch batch;
    while (!queue.empty()) queue.release(PlayerId{1}, world, batch);
  };

  push_and_apply(1);
  const std::size_t before = bytes_held;
  push_and_apply(100);
  // The burst took 4,000 bytes.
  EXPECT_LT(bytes_held, before + 1000);
}

TEST(CInterfaceFrames, AllocateNothingBetweenTwoUpdates) {
  CPlayer player(crowd::game(), {"game.npcs=1000", "game.side=16"});
  ASSERT_TRUE(player.join());
  ASSERT_TRUE(player.play_until([&] { return player.number(TICKD_NUMBER_SHOWN_TICK) > 30; }));
  const tickd_type npc = player.type(TICKD_ROLE_ENTITY, "Wanderer");
  tickd_type_info info{};
  ASSERT_EQ(tickd_describe(player.client, npc, &info), TICKD_OK);
  std::vector<tickd_entity> entities(1000);
  std::vector<char> records(entities.size() * info.record_size);
  std::uint32_t count = 0;
  const auto show_frame = [&] {
    tickd_poll(player.client, 0);
    tickd_read(player.client, npc, entities.data(), records.data(), info.record_size, 1000, &count);
  };

  show_frame();
  show_frame();
  const std::size_t before = allocations;
  for (int frame = 0; frame < 10; ++frame) show_frame();
  EXPECT_EQ(allocations - before, 0);
  EXPECT_EQ(count, 1000);
}

}  // namespace
}  // namespace tickd
