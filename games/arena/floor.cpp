#include "games/arena/floor.hpp"

namespace arena {

using tickd::Vec2;

Floor::Floor(const tickd::Level& level) {
  const auto columns = static_cast<std::size_t>(level.size().x);
  const auto rows = static_cast<std::size_t>(level.size().y);
  std::vector<bool> visited(columns * rows);
  std::vector<Vec2> region;
  const auto visit = [&](Vec2 cell) {
    if (level.wall_at(cell)) return;
    const std::size_t index = static_cast<std::size_t>(cell.y) * columns + static_cast<std::size_t>(cell.x);
    if (!visited[index]) region.push_back(cell);
    visited[index] = true;
  };
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      region.clear();
      visit({static_cast<float>(column) + 0.5F, static_cast<float>(row) + 0.5F});
      for (std::size_t next = 0; next < region.size(); ++next) {
        for (const Vec2 way : {Vec2{1, 0}, Vec2{-1, 0}, Vec2{0, 1}, Vec2{0, -1}}) visit(region[next] + way);
      }
      if (region.size() > cells_.size()) cells_.swap(region);
    }
  }
  if (cells_.empty()) throw tickd::Error("the level has no floor to stand on");
}

tickd::Level make_hall() {
  constexpr std::uint32_t kColumns = 62;
  constexpr std::uint32_t kRows = 42;
  std::vector<std::uint8_t> walls;
  for (std::uint32_t row = 0; row < kRows; ++row) {
    for (std::uint32_t column = 0; column < kColumns; ++column) {
      const bool edge = row == 0 || column == 0 || row == kRows - 1 || column == kColumns - 1;
      const bool pillar = row % 10 < 2 && column % 10 < 2;
      walls.push_back(edge || pillar ? 1 : 0);
    }
  }
  return {kColumns, kRows, std::move(walls)};
}

}  // namespace arena
