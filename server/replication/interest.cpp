#include "server/replication/interest.hpp"

#include <tickd/viewer.hpp>

namespace tickd {
namespace {

/// About where sorting a pool starts to cost less than it saves.
constexpr std::size_t kEntitiesSortedPerViewer = 400;
constexpr float kEverywhere = std::numeric_limits<float>::infinity();

}  // namespace

Viewpoint::Viewpoint(const World& world, PlayerId of)
    : player(of),
      state(world.players().find(of)),
      centre(state != nullptr ? world.view_centre(*state) : world.blueprint().level().size() / 2) {
  const float half_width = world.blueprint().view_half_width();
  view = state == nullptr || half_width == kEverywhere ? Box::around({}, kEverywhere) : Box::around(centre, half_width);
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
    types_[type].sorted = types_[type].shown && pool.size() != 0 && !seen_everywhere(pool) &&
                          pool.slots().size() + cell_count(grid) / 4 <= viewers * kEntitiesSortedPerViewer;
    if (types_[type].sorted) types_[type].places.build(pool, grid);
  }
}

bool Interest::seen_everywhere(const Pool& pool) const {
  return !pool.definition().positioned || pool.definition().always_visible ||
         world_->blueprint().view_half_width() == kEverywhere;
}

void Interest::collect(const Viewpoint& from, IdList& out, FoundStack& scratch) const {
  out.size = 0;
  out.push(Context::kRoomId);
  for (std::size_t type = 1; type < world_->type_count(); ++type) {
    const Pool& pool = world_->pool(type);
    if (!types_[type].shown || pool.size() == 0) continue;
    const std::size_t first = out.size;
    if (from.state != nullptr && types_[type].sorted) {
      types_[type].places.collect(from.view, out);
    } else {
      scratch.size = 0;
      from.state == nullptr || seen_everywhere(pool) ? pool.collect_all(Reading::live, {}, scratch)
                                                     : pool.collect({from.view}, Reading::live, {}, scratch);
      std::transform(scratch.items.data(), scratch.items.data() + scratch.size, out.room_for(scratch.size),
                     [](const Found& found) { return found.id; });
      out.size += scratch.size;
    }
    if (from.state != nullptr && pool.definition().visible_to != nullptr) filter(from, first, out);
  }
  // A player always sees what they own. An avatar that the view is centred on needs no looking up.
  if (from.state != nullptr && !(from.state->owned.size() == 1 && from.state->avatar && from.state->follows_avatar &&
                                 from.view.contains(from.centre))) {
    for (const Id id : from.state->owned) {
      const Pool& pool = world_->pool_of(id);
      if (types_[id.type()].shown && !seen_everywhere(pool) && !from.view.contains(pool.position(pool.live(id))))
        out.push(id);
    }
  }
  if (out.size > entities_max_ + 1) keep_nearest(from, out);
}

void Interest::filter(const Viewpoint& from, std::size_t first, IdList& out) const {
  const Viewer viewer(*world_, from.player, from.state->avatar);
  const std::span<Id> ids = out.ids().subspan(first);
  const auto kept = std::remove_if(ids.begin(), ids.end(), [&](Id id) {
    const Pool& pool = world_->pool_of(id);
    return pool.slot(id).owner != from.player && !pool.definition().visible_to(pool.live(id), viewer);
  });
  out.size -= static_cast<std::size_t>(ids.end() - kept);
}

void Interest::keep_nearest(const Viewpoint& from, IdList& out) const {
  const auto rank = [&](Id id) -> std::pair<float, Id> {
    const Pool& pool = world_->pool_of(id);
    if (from.state != nullptr && pool.slot(id).owner == from.player) return {id == from.state->avatar ? -3 : -2, id};
    if (!pool.definition().positioned || pool.definition().always_visible) return {-1, id};
    const float distance = (pool.position(pool.live(id)) - from.centre).length_squared();
    return {std::isnan(distance) ? 0 : distance, id};
  };
  const std::span<Id> ids = out.ids().subspan(1);
  std::nth_element(ids.begin(), ids.begin() + static_cast<std::ptrdiff_t>(entities_max_), ids.end(),
                   [&](Id a, Id b) { return rank(a) < rank(b); });
  out.size = entities_max_ + 1;
}

}  // namespace tickd
