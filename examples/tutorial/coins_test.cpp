#include "coins.hpp"

#include <gtest/gtest.h>

#include <tickd/testing.hpp>

TEST(Coins, TwoRunnersReachOneCoinAndOneGetsIt) {
  tickd::TestRoom room(tickd::game<Coins>("coins"));
  const tickd::PlayerId ada = room.join("ada");
  const tickd::PlayerId bob = room.join("bob");
  const tickd::Id coin = room.spawn(Coin{{22, 20}});

  room.send(ada, Steer{{1, 0}});
  room.send(bob, Steer{{1, 0}});
  room.step(15);

  EXPECT_EQ(room.find<Coin>(coin), nullptr);
  EXPECT_EQ(room.get<Runner>(room.avatar(ada)).score + room.get<Runner>(room.avatar(bob)).score, 1U);
}
