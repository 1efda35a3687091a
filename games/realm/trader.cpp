// The scenario `trader`: a client that shops and trades in the town, hunts elsewhere, and goes through portals.
#include <tickd/bot.hpp>

#include "games/realm/realm.hpp"

namespace realm {
namespace {

using tickd::Bot;
using tickd::Script;

constexpr double kPatienceSeconds = 10;
constexpr std::size_t kItemsKept = 6;

Character character_of(const Bot& bot) { return bot.find<Hero>(bot.avatar()).entity.character; }

Script<bool> walk_up_to(Bot& bot, Vec2 place) {
  return bot.walk_to(
      place, [](Vec2 way) { return Move{way}; }, kPatienceSeconds, kReach / 2);
}

template <class Items>
auto any_of(Bot& bot, const Items& items) {
  return items[bot.random().below(static_cast<std::uint32_t>(items.size()))];
}

Script<> trade_in_town(Bot& bot) {
  const auto shop = bot.nearest<Shop>();
  if (!shop) co_return;
  co_await walk_up_to(bot, shop->position);
  if (!shop->wares.empty()) {
    const Buy buy{any_of(bot, shop->wares).kind};
    co_await bot.step("buy", bot.ask(buy, kPatienceSeconds));
  }
  const Character character = character_of(bot);
  for (std::size_t oldest = 0; oldest + kItemsKept < character.bag.size(); ++oldest) {
    const Sell sell{character.bag[oldest].serial};
    co_await bot.step("sell", bot.ask(sell, kPatienceSeconds));
  }
  if (!character.bag.empty())
    bot.send(Offer{character.bag[character.bag.size() - 1].serial, 1 + bot.random().below(8)});

  std::vector<Trade> trades;
  for (const auto& hero : bot.all<Hero>()) {
    if (const std::optional<Offer> offer = hero->offer; offer && hero.id != bot.avatar())
      trades.push_back({hero.id, *offer});
  }
  if (trades.empty()) co_return;
  const Trade trade = any_of(bot, trades);
  co_await bot.step("trade", bot.ask(trade, kPatienceSeconds));
}

Script<> hunt(Bot& bot) {
  const auto monsters = bot.all<Monster>();
  if (monsters.empty()) co_return;
  co_await walk_up_to(bot, any_of(bot, monsters)->position);
  for (int blow = 0; blow < 3; ++blow) {
    bot.send(Attack{});
    co_await bot.next_update();
  }
  const Take take;
  co_await bot.step("take", bot.ask(take, kPatienceSeconds));
}

Script<> travel(Bot& bot) {
  const auto portals = bot.all<Portal>();
  if (portals.empty()) co_return;
  const bool has_arrived = co_await walk_up_to(bot, any_of(bot, portals)->position);
  if (!has_arrived) co_return;
  bot.release();
  bot.send(Enter{});
  const std::string room(bot.room_name());
  const auto has_moved = [&] { return bot.room_name() != room; };
  co_await bot.step("transfer", bot.until(has_moved, 2));
}

Script<> trader(Bot& bot) {
  // Guilds of four fit into their dungeons.
  bot.send(JoinGuild{Name("guild " + std::to_string((bot.number() + 3) / 4))});
  for (int stop = 0; stop < 8; ++stop) {
    if (bot.rules<Realm>().zone == Zone::town) {
      co_await trade_in_town(bot);
    } else {
      co_await hunt(bot);
    }
    if (bot.random().chance(0.2F)) bot.send(Say{"on my way"});
    co_await travel(bot);
  }
}

}  // namespace

void scenarios(tickd::Scenarios& scenarios) { scenarios.add("trader", trader, {.room = "town"}); }

}  // namespace realm
