// Records, transfers, mail, standing rooms and new content, on a whole server with a fake transport, disk and clock.
#include "tests/server/vault_rig.hpp"

namespace tickd {
namespace {

using Minted = VaultRig::CoinList;
using Outcome = CommandOutcome::Kind;

class Worlds : public testing::Test, protected VaultRig {
 protected:
  void restart() {
    host.kill();
    run_ticks(1);
    host.start();
  }

  std::size_t journal_bytes() {
    std::size_t bytes = 0;
    for (const std::string& name : host.files(".tickd")) bytes += host.disk->read("data/" + name, SIZE_MAX).size();
    return bytes;
  }
};

TEST_F(Worlds, APlayerArrivesWithTheRecordThatTheyLeftWith) {
  FakePlayer& first = join("ada");
  hand(first, 7);
  first.leave();
  EXPECT_EQ(purse_of(join("ada", "yard")), Minted{7});
  EXPECT_EQ(saved("ada"), Minted{7});
  EXPECT_EQ(purse_of(join("bob")), Minted{});
}

TEST_F(Worlds, AnAccountThatJoinsAgainTakesItsSeatOverWhereverThatIs) {
  FakePlayer& first = join("ada", "yard");
  hand(first, 7);
  const FakePlayer& second = join("ada", "hall");
  EXPECT_EQ(second.room(), "yard");
  EXPECT_EQ(purse_of(second), Minted{7});
  EXPECT_EQ(first.closed.value_or(CloseReason{}).code, CloseCode::replaced);
}

TEST_F(Worlds, RecordsAreSavedTogetherOnRequestAndByThemselvesInTime) {
  FakePlayer& ada = join("ada");
  FakePlayer& bob = join("bob");
  hand(ada, 1);
  ada.send(vault::Give{});
  ASSERT_TRUE(run_until([&] { return saved("bob") == Minted{1}; }));
  EXPECT_EQ(saved("ada"), Minted{});

  mint("hall", 2);
  run_ticks(120);
  bob.send(vault::Pick{});
  run_ticks(20 * 60);
  EXPECT_EQ(saved("bob"), Minted{1});
  run_ticks(11 * 60);
  EXPECT_EQ(saved("bob"), (Minted{1, 2}));
}

TEST_F(Worlds, ATransferTakesTheRecordAndTheWaitingInputsAlong) {
  FakePlayer& ada = join("ada");
  const FakePlayer& bob = join("bob");
  hand(ada, 1);
  mint("yard", 2);
  ada.send(vault::Go{"yard"});
  ada.send(vault::Pick{});
  ASSERT_TRUE(arrives(ada, "yard"));
  EXPECT_TRUE(run_until([&] { return purse_of(ada) == Minted{1, 2}; }));
  EXPECT_TRUE(hears(bob, "gone to yard"));
  EXPECT_EQ(times_heard(ada, "from hall"), 1);
  EXPECT_EQ(state_of("hall")["players"].size(), 1U);
}

TEST_F(Worlds, ATransferThatCannotHappenLeavesThePlayerWhereTheyAre) {
  FakePlayer& ada = join("ada");
  join("bob", "yard");
  join("cy", "yard");
  for (const auto& [go, refusal] : {std::pair{vault::Go{"yard"}, "the room 'yard' has all 2 seats taken"},
                                    {vault::Go{"cave"}, "there is no room 'cave'"},
                                    {vault::Go{"hall"}, "the player is in the room 'hall' already"},
                                    {vault::Go{"cave", "[]"}, "options: expected an object, got a list"}}) {
    ada.send(go);
    EXPECT_TRUE(hears(ada, refusal)) << Json(ada.events);
  }
  EXPECT_EQ(ada.room(), "hall");
}

TEST_F(Worlds, APartysRoomIsMadeForItTakesNoMoreThanItsSeatsAndEndsBehindIt) {
  for (const char* name : {"ada", "bob", "cy"}) join(name);
  for (FakePlayer& player : players) player.send(vault::Go{"cave", R"({"seats": 2})"});
  run_ticks(30);
  EXPECT_EQ(std::ranges::count(players, "cave", &FakePlayer::room), 2);
  for (FakePlayer& player : players) player.send(vault::Go{"hall"});
  EXPECT_TRUE(run_until([&] { return !host.server().has_room("cave"); }));
  EXPECT_EQ(std::ranges::count(players, "hall", &FakePlayer::room), 3);
}

TEST_F(Worlds, AClientThatMissesItsTransferFindsItsSeatAllTheSame) {
  FakePlayer& ada = join("ada");
  ada.send(vault::Go{"yard"});
  run_ticks(1);
  ada.hang_up();
  run_ticks(60);
  ada.connect();
  EXPECT_TRUE(arrives(ada, "yard"));
}

TEST_F(Worlds, ALetterWaitsForItsRoomAndATopicReachesThoseThatListen) {
  FakePlayer& ada = join("ada");
  hand(ada, 5);
  ada.send(vault::Post{"cave"});
  run_ticks(30);
  FakePlayer& bob = join("bob", "cave");
  EXPECT_TRUE(run_until([&] { return bob.rules()["floor"] == Json{5}; }));

  const FakePlayer& cy = join("cy", "yard");
  for (FakePlayer* listener : {&ada, &bob}) listener->send(vault::Listen{});
  run_ticks(10);
  ada.send(vault::Shout{});
  run_ticks(10);
  bob.send(vault::Listen{false});
  run_ticks(10);
  ada.send(vault::Shout{});
  run_ticks(10);
  EXPECT_EQ((std::array{times_heard(ada, "echo"), times_heard(bob, "echo"), times_heard(cy, "echo")}),
            (std::array<std::ptrdiff_t, 3>{2, 1, 0}));
}

TEST_F(Worlds, ACommandIsCarriedOutOnceForItsKeyEvenAcrossARestart) {
  EXPECT_EQ(mint("hall", 1, "a").text, R"({"coins":1})");
  EXPECT_EQ(mint("hall", 2, "b").text, R"({"coins":2})");
  restart();
  EXPECT_EQ(mint("hall", 1, "a").text, R"({"coins":1})");
  EXPECT_EQ(mint("hall", 3, "a").kind, Outcome::key_in_use);
  EXPECT_EQ(mint("cave", 3).kind, Outcome::no_such_room);
  EXPECT_EQ(floor_of("hall"), (Minted{1, 2}));
}

TEST_F(Worlds, AReplyComesOnceThoughItsConnectionAndItsServerDie) {
  FakePlayer& ada = join("ada");
  mint("hall", 1);
  deaf = &ada;
  ada.ask(vault::Pick{});
  run_ticks(12);
  ada.wire->to_client.clear();
  deaf = nullptr;
  restart();
  ASSERT_TRUE(run_until([&] { return !ada.replies.empty(); }));
  ada.hang_up();
  ada.connect();
  ada.ask(vault::Shout{});
  run_ticks(30);
  EXPECT_EQ(Json(ada.replies), Json::parse(R"([{"coins": 1}, null])"));
  EXPECT_TRUE(ada.events.empty());
}

TEST_F(Worlds, AReplyThatIsLostOnTheWayOutOfARoomComesInTheNext) {
  FakePlayer& ada = join("ada");
  mint("hall", 1);
  deaf = &ada;
  ada.ask(vault::Pick{});
  ada.send(vault::Go{"yard"});
  run_ticks(30);
  ada.wire->to_client.clear();
  deaf = nullptr;
  ASSERT_TRUE(arrives(ada, "yard"));
  EXPECT_EQ(Json(ada.replies), Json::parse(R"([{"coins": 1}])"));
}

TEST_F(Worlds, AFailingStoreDelaysNoTickAndLosesNoSave) {
  FakePlayer& ada = join("ada");
  join("bob");
  hand(ada, 1);
  host.database.failure = "the disk is full";
  ada.send(vault::Give{});
  ada.send(vault::Go{"yard"});
  const Tick before = players.back().view().tick();
  run_ticks(600);
  EXPECT_EQ(players.back().view().tick() - before, 600U);
  EXPECT_EQ(times_heard(players.back(), "delayed"), 1);
  EXPECT_TRUE(host.server().status().store_is_failing);
  EXPECT_EQ(host.server().status().rooms.saves_delayed, 1U);
  EXPECT_EQ(join("cy").closed.value_or(CloseReason{}).text, "the server's store is failing");
  EXPECT_EQ(mint("hall", 2).text, "the disk is full");

  host.database.failure.clear();
  EXPECT_TRUE(arrives(ada, "yard"));
  EXPECT_EQ(saved("bob"), Minted{1});
  EXPECT_FALSE(host.server().status().store_is_failing);
  EXPECT_TRUE(run_until([&] { return host.server().status().rooms.saves_delayed == 0; }));
}

TEST_F(Worlds, ACommitWhoseAnswerIsLostSendsItsLetterOnce) {
  FakePlayer& ada = join("ada");
  hand(ada, 5);
  host.database.loses_answers = true;
  ada.send(vault::Post{"yard"});
  EXPECT_TRUE(hears(ada, "delayed"));
  host.database.loses_answers = false;
  run_ticks(180);
  EXPECT_EQ(floor_of("yard"), Minted{5});
  EXPECT_EQ(saved("ada"), Minted{});
}

TEST_F(Worlds, AJoinWhoseAnswerIsLostLeavesTheRecordFree) {
  join("bob");
  host.database.loses_answers = true;
  EXPECT_EQ(join("ada").closed.value_or(CloseReason{}).text, "the server's store is failing");
  host.database.loses_answers = false;
  run_ticks(120);
  EXPECT_TRUE(arrives(join("ada", "yard"), "yard"));
}

TEST_F(Worlds, ARoomWhoseMatchHasEndedInTheStoreClosesWithoutALastCommit) {
  join("ada", "cave");
  // A room finds this when its tick ends after an operator has closed it as stuck.
  host.database.connect()->run("UPDATE matches SET ended_at = 1 WHERE room = 'cave'");
  host.server().send("cave", {RoomCommand::Kind::close, [](const CommandReply& /*reply*/) {}});
  EXPECT_TRUE(run_until([&] { return host.files(".live.tickd").size() == 2; }));
}

TEST_F(Worlds, ARecordThatThisBuildCannotLoadIsRefusedAndKept) {
  const vault::Count other{3};
  const StoredValue foreign = StoredValue::of(type_of<vault::Count>, &other);
  in_store([&](Store& store) {
    store.open_match({"earlier"}, "cave", std::array{Holding{"ada"}});
    store.commit({.tenure = {"earlier"}, .records = {{"ada", foreign}}});
    store.end_match({"earlier"}, 0);
  });
  EXPECT_EQ(join("ada").closed.value_or(CloseReason{}).code, CloseCode::mismatch);
  const StoredRecord kept = in_store([](Store& store) { return store.find_record("ada"); }).value_or(StoredRecord{});
  EXPECT_EQ(kept.value.bytes, foreign.bytes);
  EXPECT_EQ(kept.room, "");
}

TEST_F(Worlds, APlayerIsToldWhichRoomHasTheirRecord) {
  in_store([&](Store& store) { return store.open_match({"unrestored"}, "cave", std::array{Holding{"ada"}}); });
  EXPECT_EQ(join("ada").closed.value_or(CloseReason{}).text, "this account's record is in use in the room 'cave'");
}

TEST_F(Worlds, AStandingRoomComesBackAfterAnExceptionWithoutWhatCausedIt) {
  FakePlayer& ada = join("ada");
  hand(ada, 1);
  mint("hall", 2);
  for (int fault = 0; fault < 4; ++fault) {
    ada.send(vault::Boom{});
    ASSERT_TRUE(run_until([&] { return !ada.is_playing(); }));
    ASSERT_TRUE(arrives(ada, "hall"));
  }
  EXPECT_EQ(mint("hall", 0).kind, Outcome::not_carried_out);
  ASSERT_TRUE(arrives(ada, "hall"));
  EXPECT_EQ(purse_of(ada), Minted{1});
  EXPECT_EQ(floor_of("hall"), Minted{2});
}

TEST_F(Worlds, AStandingRoomThatKeepsFailingInOneTickStartsAfreshAndFreesItsRecords) {
  FakePlayer& ada = join("ada");
  hand(ada, 1);
  mint("hall", 2);
  vault::broken_tick = ada.view().tick() + 200;
  ASSERT_TRUE(run_until([&] { return ada.closed.has_value(); }));
  vault::broken_tick = 0;
  run_ticks(300);
  EXPECT_EQ(floor_of("hall"), Minted{});
  EXPECT_EQ(purse_of(join("ada")), Minted{1});
}

TEST_F(Worlds, AnOrdinaryRoomThatFailsLeavesItsRecordsAsTheyWereLastSaved) {
  FakePlayer& ada = join("ada");
  hand(ada, 1);
  ada.send(vault::Go{"cave", "{}"});
  ASSERT_TRUE(arrives(ada, "cave"));
  ada.send(vault::Boom{});
  ASSERT_TRUE(run_until([&] { return ada.closed.has_value(); }));
  EXPECT_EQ(purse_of(join("ada")), Minted{1});
}

TEST_F(Worlds, AnEmptyStandingRoomTicksOnAndWritesAlmostNothing) {
  run_ticks(10 * 60);
  const std::size_t before = journal_bytes();
  run_ticks(300 * 60);
  EXPECT_EQ(journal_bytes(), before);
  EXPECT_EQ(host.server().status().journal_lag_seconds, 0);
  mint("hall", 1);
  EXPECT_LT(journal_bytes() - before, 1000U);
  const Json state = state_of("hall");
  EXPECT_GT(state["tick"], 309 * 60);
  restart();
  EXPECT_GE(state_of("hall")["tick"], state["tick"]);
}

TEST_F(Worlds, ADrainLeavesStandingRoomsToBeSaved) {
  mint("hall", 1);
  host.server().drain();
  run_ticks(10);
  EXPECT_FALSE(host.server().has_rooms_to_drain());
  EXPECT_TRUE(host.stop());
  host.start();
  EXPECT_EQ(floor_of("hall"), Minted{1});
}

TEST_F(Worlds, NewContentReachesARunningRoomAndItsJournal) {
  FakePlayer& ada = join("ada");
  hand(ada, 1);
  host.reload({"game.fee=3", R"(rooms.standing=[{"name": "inn", "options": {"seats": 1}}])"});
  ASSERT_TRUE(run_until([&] { return ada.rules()["fee"] == 3; }));
  EXPECT_EQ(purse_of(ada), Minted{1});
  EXPECT_TRUE(host.server().has_room("inn"));
  run_ticks(120);

  host.kill();
  host.disk->restart();
  const JournalFile file(host.disk->read("data/" + host.files(".live.tickd").at(0), SIZE_MAX));
  const Game played = game<vault::Vault>("vault");
  const StoredBlueprint stored(*file.header.blueprint, played, {});
  TaskMaster tasks(1);
  Playback playback(file, stored, tasks, 0);
  while (!playback.at_end()) playback.step(/*verify=*/true);
  EXPECT_EQ(file.contents.size(), 1U);
  EXPECT_GE(playback.hashes_verified(), 2U);
  EXPECT_EQ(detail::as<vault::Vault::Settings>(playback.blueprint()->settings().data()).fee, 3U);

  // What has changed while the server was down comes in the same way.
  host.reload({"game.fee=4"});
  host.start();
  run_ticks(2);
  EXPECT_EQ(rules_of("hall")["fee"], 4);
}

TEST_F(Worlds, ContentThatLacksAnArchetypeInUseIsRefusedWhole) {
  run_ticks(5);
  host.reload({"game.fee=3", "game.has_gold=false"});
  run_ticks(5);
  EXPECT_EQ(rules_of("hall")["fee"], 0);
  EXPECT_EQ(host.server().status().rooms.on_old_content, 2U);
  host.reload({"game.fee=3"});
  run_ticks(5);
  EXPECT_EQ(rules_of("hall")["fee"], 3);
  EXPECT_EQ(host.server().status().rooms.on_old_content, 0U);
}

TEST(WorldsWithNoJournal, RecordsAreSavedAsTheServerStops) {
  VaultRig rig({"store=sqlite:kept"});
  rig.hand(rig.join("ada"), 1);
  EXPECT_TRUE(rig.host.stop());
  rig.host.start();
  EXPECT_EQ(VaultRig::purse_of(rig.join("ada")), Minted{1});
}

}  // namespace
}  // namespace tickd
