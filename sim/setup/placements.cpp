#include "sim/setup/placements.hpp"

#include <tickd/archetype.hpp>
#include <tickd/error.hpp>

#include "protocol/text/text.hpp"

namespace tickd {

void Placements::declare(const Type& entity, const Type* archetype, std::size_t archetype_offset) {
  for (const Placeable& other : placeables_) {
    if (other.entity == &entity) throw Error(std::string(entity.name) + " is declared placeable twice");
  }
  placeables_.push_back({&entity, archetype, archetype_offset});
}

std::optional<Object> Placements::make(const Placeable& placeable, const LevelObject& object,
                                       const Archetypes& archetypes) {
  const auto is_called = [type = lower_case(object.type)](std::string_view name) { return lower_case(name) == type; };
  const std::span<const std::string_view> names =
      placeable.archetype != nullptr ? archetypes.names(*placeable.archetype) : std::span<const std::string_view>();
  const auto name = std::find_if(names.begin(), names.end(), is_called);
  if (name == names.end() && !is_called(placeable.entity->name)) return std::nullopt;

  Object entity(placeable.entity);
  const auto archetype = [&]() -> auto& {
    return detail::as<String<Archetype<void>::capacity()>>(advance(entity.data(), placeable.archetype_offset));
  };
  if (name != names.end()) archetype() = *name;
  for (const Field& field : placeable.entity->fields) {
    if (field.name == "position" && field.type == &type_of<Vec2>)
      detail::as<Vec2>(advance(entity.data(), field.offset)) = object.position;
  }
  object.fill_fields(*placeable.entity, entity.data());
  try {
    if (placeable.archetype != nullptr && archetype().empty()) {
      const std::span<const Field> fields = placeable.entity->fields;
      const auto field = std::find_if(fields.begin(), fields.end(),
                                      [&](const Field& one) { return one.offset == placeable.archetype_offset; });
      throw Error("its class, or a property " + quote(field->name) + ", must be one of " +
                  printable(join({names.begin(), names.end()}, ", ")));
    }
    if (placeable.archetype != nullptr) archetypes.find(*placeable.archetype, archetype());
  } catch (const Error& error) {
    throw Error("object " + std::to_string(object.id) + " in the layer " + quote(object.layer) + ": " + error.what());
  }
  return entity;
}

void Placements::fill(const Level& level, const Archetypes& archetypes) {
  for (Placeable& placeable : placeables_) {
    for (const LevelObject& object : level.objects()) {
      if (std::optional<Object> entity = make(placeable, object, archetypes))
        placeable.placed.push_back({entities_.emplace_back(std::move(*entity)).data(), &object});
    }
  }
}

std::span<const Placed<const void*>> Placements::of(const Type& entity) const {
  for (const Placeable& placeable : placeables_) {
    if (placeable.entity == &entity) return placeable.placed;
  }
  throw Error("the game's setup does not declare " + std::string(entity.name) + " placeable");
}

}  // namespace tickd
