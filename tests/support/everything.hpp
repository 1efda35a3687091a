// A struct with every kind of field.
#pragma once

#include <tickd/vec2.hpp>

enum class Suit : std::int16_t { clubs = -4, hearts = 7, spades = 300 };
TICKD_ENUM(Suit, clubs, hearts, spades)

struct Card {
  Suit suit = Suit::clubs;
  std::uint8_t rank = 1;
  TICKD_FIELDS(Card, suit, shown(rank, range(1, 13)))
};

struct Everything {
  bool flag = false;
  std::uint8_t u8 = 0;
  std::uint16_t u16 = 0;
  std::uint32_t u32 = 0;
  std::uint64_t u64 = 0;
  std::int8_t i8 = 0;
  std::int16_t i16 = 0;
  std::int32_t i32 = 0;
  std::int64_t i64 = 0;
  float f32 = 0;
  double f64 = 0;
  double stepped = 0;
  tickd::Vec2 place;
  tickd::Id id;
  tickd::String<8> text;
  tickd::List<Card, 3> hand;
  std::array<std::int8_t, 2> pair{};
  std::optional<tickd::Vec2> goal;
  std::variant<std::monostate, Card, std::uint16_t> choice;
  TICKD_FIELDS(Everything, flag, u8, u16, u32, u64, i8, i16, i32, i64, shown(f32, range(-0.1, 1000.1)), f64,
               shown(stepped, step(0.3), range(-10, 10)), shown(place, step(1.0 / 64)), id, text, hand, pair,
               shown(goal, step(0.5), range(-100, 100)), choice)
};
