#include "games/arena/floor.hpp"

#include <tickd/level_text.hpp>

namespace arena {

using tickd::Vec2;

Floor::Floor(const tickd::Level& level) {
  const auto columns = static_cast<std::size_t>(level.size().x);
  const auto rows = static_cast<std::size_t>(level.size().y);
  std::vector<bool> visited(columns * rows);
  std::vector<Vec2> region;
  const auto index_of = [&](Vec2 cell) {
    return static_cast<std::size_t>(cell.y) * columns + static_cast<std::size_t>(cell.x);
  };
  const auto visit = [&](Vec2 cell) {
    if (level.wall_at(cell)) return;
    const std::size_t index = index_of(cell);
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
  std::vector<bool> in_region(columns * rows);
  for (const Vec2 cell : cells_) in_region[index_of(cell)] = true;
  for (const tickd::LevelObject& object : level.objects()) {
    if (object.spawn && !level.wall_at(object.position) && in_region[index_of(object.position)])
      spawns_.push_back(cell_middle(object.position));
  }
}

tickd::Level make_crypt() {
  const std::initializer_list<std::pair<std::string_view, std::string_view>> files = {
#include "embedded/crypt.inc"
  };
  return tickd::level_from_text(files.begin()->second);
}

}  // namespace arena
