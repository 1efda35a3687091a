#pragma once

#include "sim/world/pool.hpp"

namespace tickd {

/// A copy of one pool's positions in grid order, so that a box is a few runs of memory rather than a lookup for
/// each entity. It pays for itself when many viewers ask in one update.
class SortedPlaces {
 public:
  void build(const Pool& pool, const GridShape& grid) {
    grid_ = grid;
    all_.size = 0;
    pool.collect_all(Reading::live, {}, all_);
    const std::span<const Found> all = std::span(all_.items).first(all_.size);
    // A counting sort, shifted by one so that each cell's start is left in place once it has been filled.
    starts_.assign(cell_count(grid) + 2, 0);
    for (const Found& found : all) ++starts_[grid.cell(pool.position(found.entity)) + 2];
    for (std::size_t cell = 1; cell < starts_.size(); ++cell) starts_[cell] += starts_[cell - 1];
    entries_.resize(all.size());
    for (const Found& found : all) {
      const Vec2 place = pool.position(found.entity);
      entries_[starts_[grid.cell(place) + 1]++] = {found, place};
    }
  }

  /// Pushes what `Pool::collect` would, in the same order.
  void collect(const Box box, FoundStack& out) const {
    for (std::uint32_t row = grid_.row(box.min.y), last_row = grid_.row(box.max.y); row <= last_row; ++row) {
      const std::size_t first = starts_[row * grid_.columns + grid_.column(box.min.x)];
      const std::size_t end = starts_[row * grid_.columns + grid_.column(box.max.x) + 1];
      Found* const items = out.room_for(end - first);
      std::size_t kept = 0;
      for (const Entry& entry : std::span(entries_).subspan(first, end - first)) {
        items[kept] = entry.found;
        kept += box.contains(entry.place) ? 1U : 0U;
      }
      out.size += kept;
    }
  }

 private:
  struct Entry {
    Found found;
    Vec2 place;
  };

  GridShape grid_;
  FoundStack all_;
  std::vector<std::uint32_t> starts_;
  std::vector<Entry> entries_;
};

}  // namespace tickd
