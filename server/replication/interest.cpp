#include "server/replication/interest.hpp"

#include <tickd/viewer.hpp>

namespace tickd {
namespace {

/// About where sorting a pool starts to cost less than it saves.
constexpr std::size_t kEntitiesSortedPerViewer = 40;

}  // namespace

Box view_of(const World& world, PlayerId player) {
  constexpr float kEverywhere = std::numeric_limits<float>::infinity();
  const PlayerState* state = world.players().find(player);
  const float half_width = world.blueprint().view_half_width();
  return state == nullptr || half_width == kEverywhere ? Box::around({}, kEverywhere)
                                                       : Box::around(world.view_centre(*state), half_width);
}

Interest::Interest(const World& world, std::size_t entities_max) : world_(&world), entities_max_(entities_max) {
  for (const EntityDefinition& entity : world.blueprint().game().entities) {
    const std::span<const Field> fields = entity.type->fields;
    types_.emplace_back().shown = std::any_of(fields.begin(), fields.end(),
                                              [](const Field& field) { return field.audience != Audience::server; });
  }
}

void Interest::prepare(std::size_t viewers) {
  const GridShape& grid = world_->blueprint().grid();
  for (std::size_t type = 1; type < types_.size(); ++type) {
    const Pool& pool = world_->pool(type);
    types_[type].sorted = types_[type].shown && !seen_everywhere(pool) && pool.size() != 0 &&
                          pool.slots().size() + cell_count(grid) / 4 <= viewers * kEntitiesSortedPerViewer;
    if (types_[type].sorted) types_[type].places.build(pool, grid);
  }
}

bool Interest::seen_everywhere(const Pool& pool) const {
  return !pool.definition().positioned || pool.definition().always_visible ||
         std::isinf(world_->blueprint().view_half_width());
}

void Interest::collect(PlayerId player, FoundStack& out) const {
  const PlayerState* state = world_->players().find(player);
  const Area view{view_of(*world_, player)};
  out.size = 0;
  out.push({Context::kRoomId, world_->pool(0).live(Context::kRoomId)});
  for (std::size_t type = 1; type < world_->type_count(); ++type) {
    const Pool& pool = world_->pool(type);
    if (!types_[type].shown || pool.size() == 0) continue;
    const std::size_t first = out.size;
    if (state == nullptr || seen_everywhere(pool)) {
      pool.collect_all(Reading::live, {}, out);
    } else if (types_[type].sorted) {
      types_[type].places.collect(view.box, out);
    } else {
      pool.collect(view, Reading::live, {}, out);
    }
    if (state != nullptr && pool.definition().visible_to != nullptr) filter(player, *state, first, out);
  }
  if (state != nullptr) {
    // A player always sees what they own.
    for (const Id id : state->owned) {
      const Pool& pool = world_->pool_of(id);
      if (types_[id.type()].shown && !seen_everywhere(pool) && !view.contains(pool.position(pool.live(id))))
        out.push({id, pool.live(id)});
    }
  }
  if (out.size > entities_max_ + 1) keep_nearest(player, out);
}

void Interest::filter(PlayerId player, const PlayerState& state, std::size_t first, FoundStack& out) const {
  const Viewer viewer(*world_, player, state.avatar);
  Found* const items = out.items.data();
  const Found* const kept = std::remove_if(items + first, items + out.size, [&](const Found& found) {
    const Pool& pool = world_->pool_of(found.id);
    return pool.slot(found.id).owner != player && !pool.definition().visible_to(found.entity, viewer);
  });
  out.size = static_cast<std::size_t>(kept - items);
}

void Interest::keep_nearest(PlayerId player, FoundStack& out) const {
  const PlayerState* state = world_->players().find(player);
  const Vec2 centre = state != nullptr ? world_->view_centre(*state) : world_->blueprint().level().size() / 2;
  const auto rank = [&](const Found& found) -> std::pair<float, Id> {
    const Pool& pool = world_->pool_of(found.id);
    if (state != nullptr && pool.slot(found.id).owner == player) return {found.id == state->avatar ? -3 : -2, found.id};
    if (!pool.definition().positioned || pool.definition().always_visible) return {-1, found.id};
    const float distance = (pool.position(found.entity) - centre).length_squared();
    return {std::isnan(distance) ? 0 : distance, found.id};
  };
  Found* const items = out.items.data() + 1;
  std::nth_element(items, items + entities_max_, items + out.size - 1,
                   [&](const Found& a, const Found& b) { return rank(a) < rank(b); });
  out.size = entities_max_ + 1;
}

}  // namespace tickd
