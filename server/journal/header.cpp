#include "server/journal/header.hpp"

#include <xxhash.h>

#include <nlohmann/json.hpp>

#include "config/text_file.hpp"
#include "protocol/codec/field_error.hpp"
#include "protocol/codec/json_codec.hpp"
#include "protocol/text/json_text.hpp"
#include "server/journal/records.hpp"

namespace tickd {
namespace {

constexpr std::size_t kBlueprintBytesMax = 2 * Level::kCellsMax;

std::string_view take_string(Reader& in) { return in.take(in.varint()); }

void put_exact(std::string& out, const Type& type, const void* object) {
  encode({&type, Audience::server}, object, out);
}

void copy_hidden_fields(const Object& from, Object& to) {
  for (const Field& field : to.type()->fields) {
    if (field.audience == Audience::server)
      std::memcpy(advance(to.data(), field.offset), advance(from.data(), field.offset), field.type->size);
  }
}

Id same_id(Id id) { return id; }

/// Loads a value of which either build may have no type.
Object load_optional(const Catalogue::List& stored, std::string_view bytes, const Type* current) {
  Object object(current);
  Reader in(bytes);
  if (stored.empty() || current == nullptr) return object;
  Migrator(same_id).load(*stored[0], in, *current, object.data());
  // Game code trusts the ranges that this build declares.
  std::string checked;
  encode_message(*current, object.data(), checked);
  return object;
}

void put_level(std::string& out, const Level& level) {
  const Vec2 size = level.size();
  put_exact(out, type_of<Vec2>, &size);
  put_string(out, std::string(level.walls().begin(), level.walls().end()));
}

Level take_level(Reader& in) {
  Vec2 size;
  decode({&type_of<Vec2>}, in, &size);
  Level open(size);
  const std::string_view walls = take_string(in);
  if (walls.empty()) return open;
  return {static_cast<std::uint32_t>(size.x), static_cast<std::uint32_t>(size.y), {walls.begin(), walls.end()}};
}

void take_archetypes(Reader& in, const Catalogue& catalogue, Archetypes& archetypes) {
  Migrator migrator(same_id);
  for (const Type* stored : catalogue.archetypes) {
    const std::string_view group = take_string(in);
    for (std::uint64_t left = in.varint(); left > 0; --left) {
      Object* entry = archetypes.entry(
          group, std::string(in.text(Archetype<void>::capacity(), "the length of an archetype's name")));
      entry != nullptr ? migrator.load(*stored, in, *entry->type(), entry->data())
                       : decode({stored, Audience::server}, in, nullptr);
    }
  }
}

}  // namespace

std::string Header::encode() const {
  std::string out;
  put_string(out, game);
  put_fixed(out, build);
  put_string(out, room);
  put_string(out, match);
  put_varint(out, part);
  put_fixed(out, seed);
  put_varint(out, seats);
  put_string(out, options);
  put_string(out, *blueprint);
  return out;
}

Header Header::decode(std::string_view payload) {
  Reader in(payload);
  const auto text = [&] { return std::string(take_string(in)); };
  return {text(),
          in.fixed<std::uint64_t>(),
          std::string(in.text(kNameBytesMax, "the length of the room's name")),
          text(),
          in.varint(),
          in.fixed<std::uint64_t>(),
          static_cast<std::uint32_t>(in.count(UINT32_MAX, "the number of seats")),
          text(),
          std::make_shared<const std::string>(text())};
}

std::string pack_options(const Object& options) {
  std::string out;
  if (options.type() != nullptr) put_exact(out, *options.type(), options.data());
  return out;
}

std::string pack_blueprint(const Blueprint& blueprint) {
  std::string out;
  const std::string types = Catalogue::of(blueprint).to_text();
  in_field("a journal cannot describe the game's types", [&] { Catalogue::from_text(types); });
  put_string(out, types);
  put_string(out, object_to_json(type_of<SimSettings>, &blueprint.sim()).dump());
  Object settings = blueprint.settings();
  if (settings.type() != nullptr) copy_hidden_fields(Object(settings.type()), settings);
  put_string(out, pack_options(settings));
  for (std::size_t type = 0; type < blueprint.game().entities.size(); ++type) put_varint(out, blueprint.capacity(type));
  put_level(out, blueprint.level());
  for (const Archetypes::Group& group : blueprint.archetypes().groups()) {
    put_string(out, group.name);
    put_varint(out, group.entries.size());
    for (const auto& [name, value] : group.entries) {
      put_string(out, name);
      put_exact(out, *group.type, value.data());
    }
  }
  return compress(out);
}

StoredBlueprint::StoredBlueprint(std::string_view packed, const detail::Definition& game,
                                 const Object& hidden_settings) {
  const std::string bytes = decompress(packed, kBlueprintBytesMax);
  Reader in(bytes);
  catalogue = Catalogue::from_text(take_string(in));
  BlueprintOptions options;
  assign_from_json(type_of<SimSettings>, {}, parse_json(take_string(in)), &options.sim);
  options.game_settings = load_optional(catalogue.settings, take_string(in), game.settings);
  if (game.settings != nullptr && hidden_settings.type() != nullptr)
    copy_hidden_fields(hidden_settings, options.game_settings);
  for (const Type* entity : catalogue.entities) {
    options.capacities.emplace(entity->name,
                               static_cast<std::uint32_t>(in.count(Blueprint::kCapacityMax, "a capacity")));
  }
  options.level = take_level(in);
  options.adjust_archetypes = [&](Archetypes& archetypes) { take_archetypes(in, catalogue, archetypes); };
  blueprint = std::make_shared<const Blueprint>(game, std::move(options));
}

RoomOptions StoredBlueprint::room_options(const Header& header) const {
  return {header.seats, load_optional(catalogue.options, header.options, blueprint->game().options)};
}

std::uint64_t this_build() {
  static const std::uint64_t hash = [] {
    const std::string program = read_file("/proc/self/exe", kJournalBytesMax);
    return XXH3_64bits(program.data(), program.size());
  }();
  return hash;
}

}  // namespace tickd
