// The textbook search, which the fast ones are checked and timed against.
#pragma once

#include <algorithm>
#include <numbers>
#include <optional>
#include <tickd/level.hpp>

class PlainAStar {
 public:
  explicit PlainAStar(const tickd::Level& level)
      : level_(&level), columns_(static_cast<int>(level.size().x)), cells_(level.walls().size()) {}

  std::optional<double> length(tickd::Vec2 from, tickd::Vec2 to) {
    if (level_->wall_at(from) || level_->wall_at(to)) return std::nullopt;
    ++search_;
    open_.clear();
    goal_x_ = static_cast<int>(to.x);
    goal_y_ = static_cast<int>(to.y);
    reach(static_cast<int>(from.x), static_cast<int>(from.y), 0);
    while (!open_.empty()) {
      std::pop_heap(open_.begin(), open_.end());
      const auto [estimate, cost, x, y] = open_.back();
      open_.pop_back();
      if (cost > at(x, y).cost) continue;
      if (x == goal_x_ && y == goal_y_) return cost;
      for (int dy = -1; dy <= 1; ++dy) {
        for (int dx = -1; dx <= 1; ++dx) {
          if (level_->wall_at(x + dx, y + dy) || level_->wall_at(x + dx, y) || level_->wall_at(x, y + dy)) continue;
          reach(x + dx, y + dy, cost + (dx != 0 && dy != 0 ? std::numbers::sqrt2 : 1));
        }
      }
    }
    return std::nullopt;
  }

 private:
  struct Known {
    double cost = 0;
    /// Saves clearing the array for each search.
    unsigned search = 0;
  };
  struct Open {
    double estimate;
    double cost;
    int x;
    int y;

    bool operator<(const Open& other) const {
      return estimate != other.estimate ? estimate > other.estimate : cost < other.cost;
    }
  };

  Known& at(int x, int y) {
    return cells_[static_cast<std::size_t>(y) * static_cast<std::size_t>(columns_) + static_cast<std::size_t>(x)];
  }

  void reach(int x, int y, double cost) {
    if (at(x, y).search == search_ && at(x, y).cost <= cost + 1e-9) return;
    at(x, y) = {cost, search_};
    const int across = std::abs(x - goal_x_);
    const int down = std::abs(y - goal_y_);
    open_.push_back({cost + std::max(across, down) + (std::numbers::sqrt2 - 1) * std::min(across, down), cost, x, y});
    std::push_heap(open_.begin(), open_.end());
  }

  const tickd::Level* level_;
  int columns_;
  std::vector<Known> cells_;
  std::vector<Open> open_;
  unsigned search_ = 0;
  int goal_x_ = 0;
  int goal_y_ = 0;
};
