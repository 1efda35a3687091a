#include "protocol/wire/level_frame.hpp"

#include "protocol/codec/codec.hpp"
#include "protocol/wire/frames.hpp"

namespace tickd {
namespace {

enum Walls : std::uint8_t { kNone, kRuns, kLeftOut };

/// Floor and wall take turns, and floor is first.
std::string runs_of(std::span<const std::uint8_t> walls) {
  std::string runs;
  bool wall = false;
  for (auto start = walls.begin(); start != walls.end() && runs.size() <= kLevelRunBytesMax; wall = !wall) {
    const auto end = std::find_if(start, walls.end(), [&](std::uint8_t cell) { return (cell != 0) != wall; });
    put_varint(runs, static_cast<std::uint64_t>(end - std::exchange(start, end)));
  }
  return runs;
}

}  // namespace

void put_level_frame(std::string& out, const LevelGeometry& level) {
  std::string payload;
  put_string(payload, level.name);
  for (const float number : {level.size.x, level.size.y, level.origin.x, level.origin.y, level.units_per_tile})
    encode({&type_of<float>}, &number, payload);
  const std::string runs = runs_of(level.walls);
  const Walls walls = runs.size() > kLevelRunBytesMax ? kLeftOut : (runs.empty() ? kNone : kRuns);
  put_varint(payload, walls);
  if (walls == kRuns) payload += runs;
  put_frame(out, FrameKind::level, payload);
}

LevelGeometry read_level_frame(std::string_view payload) {
  Reader in(payload);
  LevelGeometry level{std::string(in.text(kNameBytesMax, "the length of the level's name"))};
  for (float* number : {&level.size.x, &level.size.y, &level.origin.x, &level.origin.y, &level.units_per_tile})
    decode({&type_of<float>}, in, number);
  for (const float side : {level.size.x, level.size.y}) {
    if (side <= 0 || side > LevelGeometry::kSideMax) throw Error("a side of the level is out of range");
  }
  const std::uint64_t walls = in.count(kLeftOut, "the form of the walls");
  level.walls_left_out = walls == kLeftOut;
  if (walls != kRuns) return level;
  const std::size_t cells = static_cast<std::size_t>(level.size.x) * static_cast<std::size_t>(level.size.y);
  if (cells > LevelGeometry::kCellsMax) throw Error("the level has too many cells");
  for (std::uint8_t wall = 0; level.walls.size() < cells; wall ^= 1U)
    level.walls.insert(level.walls.end(), in.count(cells - level.walls.size(), "a run of cells"), wall);
  in.expect_end();
  return level;
}

}  // namespace tickd
