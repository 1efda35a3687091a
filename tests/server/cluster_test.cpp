// Finding, moving and taking over rooms, on three whole servers with a fake transport, disk and clock.
#include "tests/server/cluster_rig.hpp"
#include "tests/support/errors.hpp"

namespace tickd {
namespace {

using Carried = ClusterRig::CoinList;

class Clusters : public testing::Test, protected ClusterRig {};

TEST_F(Clusters, ANameHasOneRoomWhicheverServersAreAsked) {
  EXPECT_EQ(servers_of("hall"), "a");
  for (const char server : {'a', 'b', 'c'}) dial(server, {.room = "cave", .player_name = std::string(1, server)});
  ASSERT_TRUE(run_until([&] { return std::ranges::all_of(players, &FakePlayer::is_playing); }));
  EXPECT_EQ(servers_of("cave").size(), 1U);
  EXPECT_TRUE(plays_on(join('c', "ada"), 'a'));
}

TEST_F(Clusters, AnAccountFindsItsSeatFromAnyServer) {
  Player& first = join('b', "ada", "cave");
  hand(first, 7);
  const Player& second = join('a', "ada", "hall");
  EXPECT_EQ(second.room(), "cave");
  EXPECT_EQ(purse_of(second), Carried{7});
}

TEST_F(Clusters, TransfersLettersAndTopicsCrossServers) {
  ASSERT_EQ(move("yard", 'b'), "moved");
  Player& ada = join('a', "ada");
  Player& bob = join('a', "bob", "yard");
  hand(ada, 1);
  hand(ada, 2);
  bob.send(vault::Listen{});
  run_ticks(10);
  ada.send(vault::Shout{});
  ada.send(vault::Post{"yard"});
  ada.send(vault::Go{"yard"});
  ASSERT_TRUE(plays_on(ada, 'b'));
  EXPECT_EQ(purse_of(ada), Carried{1});
  EXPECT_EQ(ada.rules()["floor"], Json{2});
  EXPECT_EQ(std::ranges::count(bob.events, Json{{"what", "echo"}}), 1);
}

TEST_F(Clusters, ARoomMovesWithItsSeatsAndEveryInputOnce) {
  Player& ada = join('a', "ada");
  hand(ada, 1);
  std::size_t asked = 0;
  ada.after_update = [&] {
    ada.ask(vault::Pick{});
    ++asked;
  };
  for (const char to : {'b', 'c', 'a', 'b'}) {
    ASSERT_EQ(move("hall", to), "moved");
    ASSERT_TRUE(plays_on(ada, to));
    EXPECT_EQ(servers_of("hall"), std::string(1, to));
  }
  ada.after_update = nullptr;
  run_ticks(30);
  EXPECT_EQ(std::ranges::count(ada.replies, Json{{"coins", 1}}), static_cast<std::ptrdiff_t>(asked));
}

TEST_F(Clusters, AMoveToAServerThatDoesNotAnswerLeavesTheRoomPlaying) {
  Player& ada = join('a', "ada");
  paused = {'b'};
  EXPECT_TRUE(contains(move("hall", 'b'), "the other server does not answer"));
  paused = {};
  run_ticks(120);
  EXPECT_EQ(servers_of("hall"), "a");
  hand(ada, 1);
  EXPECT_EQ(purse_of(ada), Carried{1});
}

TEST(Moves, KeepTheSeatsOfAServerThatHoldsNoneForThoseWhoDrop) {
  ClusterRig rig(false, game<vault::Vault>("vault"), "session.resume_seconds=0");
  const ClusterRig::Player& ada = rig.join('a', "ada");
  ASSERT_EQ(rig.move("hall", 'b'), "moved");
  EXPECT_TRUE(rig.plays_on(ada, 'b'));
}

TEST_F(Clusters, APlayerWhoLeavesOneRoomAndAsksForAnotherAtOnceGetsThatOne) {
  ASSERT_EQ(move("yard", 'b'), "moved");
  join('a', "ada").leave();
  run_ticks(1);
  EXPECT_EQ(join('c', "ada", "yard").room(), "yard");
}

TEST(StaleOffers, DoNotSettleOnceAFailoverHasGivenTheirTenureAway) {
  FakeDatabase database;
  Store store(database.connect(), "game");
  store.transaction([&] {
    store.act_as("a");
    store.renew_lease({"a"});
    store.open_match({"match", Store::kFirstEpoch}, "hall", {});
    store.commit({.tenure = {"match", Store::kFirstEpoch}, .tick = 9});
    store.act_as("b");
    ASSERT_EQ(store.end_lease(store.list_servers().at(0), ServerEntry::Fate::fail_over, 1), 1U);
    EXPECT_FALSE(store.settle({"match", Store::kFirstEpoch + 1}, /*offered_tick=*/5));
    EXPECT_TRUE(store.settle({"match", Store::kFirstEpoch + 1}, std::nullopt));
  });
}

TEST(KilledMoves, LeaveTheRoomInExactlyOnePlaceWhicheverServerDiesAtWhicheverStep) {
  for (const char victim : {'a', 'b'}) {
    for (int fatal_step = 1, steps = 1; steps >= fatal_step; ++fatal_step) {
      SCOPED_TRACE(testing::Message() << "server " << victim << ", step " << fatal_step);
      ClusterRig rig;
      ClusterRig::Player& ada = rig.join('a', "ada");
      rig.hand(ada, 1);
      FakeHost& host = rig.host(victim);
      steps = 0;
      const auto count_step = [&] {
        ++steps;
        if (steps == fatal_step) host.kill();
      };
      host.database.around_transaction = count_step;
      host.disk->before_operation = [&](std::string_view /*operation*/, const std::string& /*path*/) { count_step(); };
      rig.host('a').server().directory().move("hall", "b:1", [](const CommandReply& /*reply*/) {});
      rig.run_ticks(8);
      host.database.around_transaction = nullptr;
      host.disk->before_operation = nullptr;
      if (!host.is_up()) host.start();
      rig.run_ticks(200);
      ASSERT_EQ(rig.servers_of("hall").size(), 1U);
      ASSERT_TRUE(ada.is_playing());
      ASSERT_EQ(ClusterRig::purse_of(ada), Carried{1});
    }
  }
}

TEST_F(Clusters, ADrainMovesEveryRoomAndDropsNobody) {
  const Player& ada = join('a', "ada");
  host('a').server().drain();
  ASSERT_TRUE(run_until([&] { return !host('a').server().has_rooms_to_drain(); }));
  EXPECT_TRUE(host('a').stop());
  EXPECT_TRUE(plays_on(ada, servers_of("hall").at(0)));
  EXPECT_EQ(servers_of("yard").size(), 1U);
}

TEST_F(Clusters, WithoutSharedStorageARoomPlaysOnWithNoStoreAndWaitsForItsServer) {
  Player& ada = join('a', "ada");
  hand(ada, 1);
  host('a').database.failure = "there is no route to it";
  const Tick before = ada.view().tick();
  run_ticks(1200);
  EXPECT_EQ(ada.view().tick() - before, 1200U);
  host('a').kill();
  run_ticks(1200);
  EXPECT_EQ(servers_of("hall"), "");
  host('a').database.failure.clear();
  host('a').start();
  ASSERT_TRUE(plays_on(ada, 'a'));
  EXPECT_EQ(purse_of(ada), Carried{1});
}

TEST(ForgottenMatches, AreRestoredFromAYoungJournalAndNotFromAnOldOne) {
  for (const int days : {1, 8}) {
    ClusterRig rig;
    rig.join('a', "ada", "cave");
    FakeHost& host = rig.host(rig.servers_of("cave").at(0));
    host.kill();
    // This is what is left once an operator has ended the server's matches, and they have expired.
    for (const char* sql :
         {"DELETE FROM holds", "DELETE FROM rooms WHERE name = 'cave'", "DELETE FROM matches WHERE room = 'cave'"})
      host.database.connect()->run(sql);
    host.disk->pass_time(std::chrono::days(days));
    host.start();
    rig.run_ticks(60);
    EXPECT_EQ(rig.servers_of("cave").size(), days < host.settings().mail.keep_days ? 1U : 0U) << days;
    EXPECT_EQ(rig.servers_of("hall"), "a");
  }
}

TEST(Failover, APausedServersRoomsPlayElsewhereAndItStopsThemWhenItWakes) {
  ClusterRig rig(/*shares_storage=*/true);
  ClusterRig::Player& ada = rig.join('a', "ada");
  rig.hand(ada, 1);
  rig.paused = {'a'};
  rig.run_ticks(12 * 60);
  const std::string owner = rig.servers_of("hall");
  ASSERT_EQ(owner.size(), 1U);
  ASSERT_TRUE(ada.is_playing());
  rig.hand(ada, 2);

  rig.paused = {};
  rig.run_ticks(120);
  EXPECT_EQ(rig.servers_of("hall"), owner);
  EXPECT_EQ(ClusterRig::purse_of(ada), (Carried{1, 2}));
  EXPECT_TRUE(rig.host('a').files(".live.tickd").empty());
}

TEST(Failover, ARoomWhoseJournalIsMissingGoesOnFromItsLastCommitOrElseAfresh) {
  ClusterRig rig(/*shares_storage=*/true);
  ClusterRig::Player& ada = rig.join('a', "ada");
  rig.hand(ada, 1);
  rig.hand(ada, 2);
  rig.paused = {'a'};
  for (const FileInfo& file : rig.host('a').disk->list("/a")) {
    if (file.name.ends_with(".tickd")) rig.host('a').disk->remove("/a/" + file.name);
  }
  rig.run_ticks(15 * 60);
  EXPECT_EQ(rig.servers_of("yard").size(), 1U);
  ASSERT_TRUE(ada.is_playing());
  EXPECT_EQ(ClusterRig::purse_of(ada).at(0), 1U);
}

TEST(Failover, ARoomThatCannotBeLoadedIsTriedAgain) {
  ClusterRig rig(/*shares_storage=*/true);
  ClusterRig::Player& ada = rig.join('a', "ada");
  rig.hand(ada, 1);
  rig.paused = {'a'};
  rig.host('a').disk->before_operation = [](std::string_view operation, const std::string& path) {
    if (operation == "read" && path.starts_with("/a/hall.")) throw Error("cannot read: Input/output error");
  };
  const auto unrestored = [&] {
    return rig.host('b').server().status().rooms.unrestored + rig.host('c').server().status().rooms.unrestored;
  };
  ASSERT_TRUE(rig.run_until([&] { return unrestored() == 1; }));
  EXPECT_EQ(rig.servers_of("hall"), "");

  rig.host('a').disk->before_operation = nullptr;
  ASSERT_TRUE(rig.run_until([&] { return ada.is_playing(); }));
  EXPECT_EQ(ClusterRig::purse_of(ada), Carried{1});
  EXPECT_EQ(unrestored(), 0U);
}

TEST(Failover, AClosingMatchFreesItsRecordsThoughANewRoomHasItsName) {
  ClusterRig rig(/*shares_storage=*/true);
  rig.hand(rig.join('a', "ada", "cave"), 1);
  ASSERT_EQ(rig.move("cave", 'a'), "moved");
  // The server gives the name up, and stops before the match's last commit.
  rig.host('a').database.failure = "there is no route to it";
  rig.host('a').server().send("cave", {RoomCommand::Kind::close, [](const CommandReply& /*reply*/) {}});
  rig.run_ticks(10);
  rig.host('b').database.connect()->run("DELETE FROM rooms WHERE name = 'cave'");
  rig.paused = {'a', 'c'};
  const ClusterRig::Player& bob = rig.join('b', "bob", "cave");
  rig.run_ticks(12 * 60);

  const ClusterRig::Player& ada = rig.join('b', "ada", "cave");
  ASSERT_TRUE(ada.is_playing() && bob.is_playing());
  EXPECT_EQ(ClusterRig::purse_of(ada), Carried{1});
}

TEST(Failover, AServerThatIsCutOffStandsStillBeforeAnotherTakesOver) {
  ClusterRig rig(/*shares_storage=*/true);
  rig.host('a').database.failure = "there is no route to it";
  ASSERT_TRUE(rig.run_until([&] { return rig.host('a').server().status().is_cut_off; }));
  EXPECT_EQ(rig.servers_of("hall"), "a");
  EXPECT_TRUE(rig.run_until([&] { return rig.servers_of("hall").size() == 2; }));
  rig.host('a').database.failure.clear();
  EXPECT_TRUE(rig.run_until([&] { return rig.servers_of("hall").size() == 1; }));
}

TEST(Failover, NobodyIsTakenForDeadBecauseTheStoreWasAway) {
  ClusterRig rig(/*shares_storage=*/true);
  const ClusterRig::Player& ada = rig.join('a', "ada");
  for (const char server : {'a', 'b', 'c'}) rig.host(server).database.failure = "it is restarting";
  rig.run_ticks(20 * 60);
  for (const char server : {'a', 'b', 'c'}) rig.host(server).database.failure.clear();
  EXPECT_TRUE(rig.plays_on(ada, 'a'));
}

}  // namespace
}  // namespace tickd
