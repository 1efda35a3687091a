// Replaces operator new, and so is a program of its own.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <tickd/testing.hpp>

#include "games/crowd/crowd.hpp"

namespace {
std::atomic<std::size_t> allocations = 0;
}

// Inlined, they would make g++ see `free` paired with `new`.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  void* memory = std::malloc(bytes + 1);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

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

TEST(Allocations, ASteadyTickMakesNone) {
  for (const std::size_t workers : {1U, 4U}) {
    TestRoom hive(game<Hive>("hive"), {.workers = workers, .settings = {"sim.chunk_entities=16"}});
    EXPECT_EQ(allocations_in_steady_ticks(hive), 0U) << workers << " workers";
    EXPECT_GT(hive.rules<Hive>().pokes, 1000U);
    TestRoom crowd(crowd::game(), {.workers = workers});
    EXPECT_EQ(allocations_in_steady_ticks(crowd), 0U) << workers << " workers";
  }
}

}  // namespace
}  // namespace tickd
