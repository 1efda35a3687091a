// Random spawning, messaging, sleeping and despawning, against a model that is one loop over a map.
#include <gtest/gtest.h>

#include <map>
#include <tickd/testing.hpp>

namespace tickd {
namespace {

constexpr std::uint32_t kCapacity = 60;
constexpr float kSense = 3;

struct Gift {
  std::uint64_t value = 0;
  TICKD_FIELDS(Gift, value)
};

/// Its rule is written against any context, so that the engine and the model run the same one. Its genes hang on
/// everything that it was told, and in what order.
struct Germ {
  Vec2 position;
  std::uint64_t genes = 0;
  Id pal{};
  TICKD_FIELDS(Germ, position, genes, pal)
  friend bool operator==(const Germ&, const Germ&) = default;

  void live(auto& world, Tick now, const std::vector<std::pair<Id, std::uint64_t>>& neighbours) {
    for (const auto& [id, their_genes] : neighbours) {
      genes += their_genes;
      pal = std::max(pal, id);
    }
    Random random(genes + now);
    genes = random.bits();
    position += Vec2{random.uniform(-2, 2), random.uniform(-2, 2)};
    for (std::uint32_t gifts = random.below(3); gifts > 0 && random.chance(0.3F); --gifts)
      world.send(pal, Gift{random.bits()});
    if (random.chance(0.12F)) world.spawn(Germ{position, random.bits(), pal});
    if (random.chance(0.04F)) world.despawn();
    if (random.chance(0.1F)) world.sleep(random.below(6));
    if (random.chance(0.1F)) world.template sleep_until_near<Germ>(kSense, random.below(30));
  }

  void receive(auto& world, const Gift& gift, Id from) {
    genes = genes * 31 + gift.value;
    pal = from;
    if (genes % 5 == 0) world.send(from, Gift{genes});
    if (genes % 11 == 0) world.spawn(Germ{position, genes + 1});
    if (genes % 13 == 0) world.despawn();
  }

  void update(Update& tick) {
    std::vector<std::pair<Id, std::uint64_t>> neighbours;
    for (const auto other : tick.near<Germ>(position, kSense)) neighbours.emplace_back(other.id, other->genes);
    live(tick, tick.now(), neighbours);
  }
  void on(const Gift& gift, Apply& apply) { receive(apply, gift, apply.source()); }
};

struct Dish {
  TICKD_FIELDS(Dish)
  using Entities = Types<Germ>;
  using Messages = Types<Gift>;
  static void setup(Setup& setup) {
    setup.default_level(Level({40, 40}));
    setup.grid_cell(4);
    setup.capacity<Germ>(kCapacity);
  }
};

class Model {
 public:
  struct Entry {
    Germ cell;
    bool asleep = false;
    Tick alarm = 0;
    bool watching = false;
  };
  std::map<Id, Entry> cells;
  std::uint64_t refused = 0;

  void add(const Germ& cell) {
    if (cells.size() == kCapacity) return static_cast<void>(++refused);
    if (free_.empty()) free_.emplace_back(1, static_cast<std::uint32_t>(cells.size()), 0);
    cells[Id(1, free_.back().index(), free_.back().generation() + 1)] = {cell};
    free_.pop_back();
  }

  void step() {
    ++now_;
    const auto gifts = std::exchange(gifts_, {});
    const auto births = std::exchange(births_, {});
    for (auto& [id, entry] : cells) {
      self_ = id;
      for (const auto& [from, gift] : gifts) {
        if (gift.first != id || is_dying()) continue;
        entry.asleep = false;
        entry.cell.receive(*this, gift.second, from);
      }
    }
    bury();
    for (const auto& birth : births) add(birth.second);

    const std::map<Id, Entry> frozen = cells;
    for (auto& [id, entry] : cells) {
      self_ = id;
      std::vector<std::pair<Id, std::uint64_t>> neighbours;
      for (const auto& [other, seen] : frozen) {
        if (other != id && (seen.cell.position - entry.cell.position).length_squared() <= kSense * kSense)
          neighbours.emplace_back(other, seen.cell.genes);
      }
      if (entry.alarm == now_ || (entry.watching && !neighbours.empty())) entry.asleep = false;
      if (!entry.asleep) entry.cell.live(*this, now_, neighbours);
    }
    bury();
  }

  void send(Id to, const Gift& gift) { gifts_.insert({self_, {to, gift}}); }
  void spawn(const Germ& cell) { births_.insert({self_, cell}); }
  void despawn() { dying_.push_back(self_); }
  void sleep(std::uint32_t ticks) { cells[self_] = {cells[self_].cell, true, ticks != 0 ? now_ + ticks : 0}; }
  template <class Entity>
  void sleep_until_near(float /*radius*/, std::uint32_t ticks) {
    sleep(ticks);
    cells[self_].watching = true;
  }

 private:
  bool is_dying() const { return !dying_.empty() && dying_.back() == self_; }
  void bury() {
    for (const Id id : std::exchange(dying_, {})) {
      cells.erase(id);
      free_.push_back(id);
    }
  }

  Tick now_ = 0;
  Id self_;
  std::multimap<Id, std::pair<Id, Gift>> gifts_;
  std::multimap<Id, Germ> births_;
  std::vector<Id> dying_;
  std::vector<Id> free_;
};

TEST(Model, TheEngineAgreesOnEveryTickAtAnyWorkerCountAndChunkSize) {
  std::uint64_t refused = 0;
  std::uint64_t sleeps = 0;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    TestRoom room(game<Dish>("dish"),
                  {.workers = 1 + seed % 4, .settings = {"sim.chunk_entities=" + std::to_string(seed)}});
    Model model;
    Random random(seed);
    for (int tick = 0; tick < 150; ++tick) {
      const Germ seedling{{random.uniform(0, 40), random.uniform(0, 40)}, random.bits()};
      room.spawn(seedling);
      model.add(seedling);
      room.step();
      model.step();
      ASSERT_EQ(room.all<Germ>().size(), model.cells.size()) << "seed " << seed << ", tick " << room.now();
      for (const auto& [id, entry] : model.cells) {
        ASSERT_TRUE(room.get<Germ>(id) == entry.cell && room.asleep(id) == entry.asleep)
            << "seed " << seed << ", tick " << room.now();
        sleeps += entry.asleep ? 1 : 0;
      }
    }
    EXPECT_EQ(room.losses().spawns, model.refused);
    refused += model.refused;
  }
  EXPECT_GT(refused, 0U);
  EXPECT_GT(sleeps, 1000U);
}

}  // namespace
}  // namespace tickd
