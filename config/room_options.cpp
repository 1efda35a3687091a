#include "config/room_options.hpp"

#include <nlohmann/json.hpp>

#include "protocol/codec/field_error.hpp"
#include "protocol/codec/json_codec.hpp"
#include "protocol/text/json_text.hpp"
#include "protocol/text/text.hpp"

namespace tickd {

bool RoomOptions::same_as(const RoomOptions& other) const {
  const auto bytes = [](const Object& object) {
    std::string out;
    if (object.type() != nullptr) encode({object.type(), Audience::server}, object.data(), out);
    return out;
  };
  return seats == other.seats && level == other.level && bytes(game) == bytes(other.game);
}

RoomOptions parse_room_options(const Blueprint& blueprint, std::uint32_t seats_max, std::string_view json,
                               const std::vector<std::string>& levels) {
  RoomOptions options{seats_max, Object(blueprint.game().options)};
  if (json.empty()) return options;
  in_field("options", [&] {
    Json given = parse_json(json);
    if (!given.is_object()) throw Error("expected an object, got " + describe_json(given));
    if (given.contains("seats")) {
      in_field("seats",
               [&] { assign_from_json(type_of<std::uint32_t>, range(1, seats_max), given["seats"], &options.seats); });
      given.erase("seats");
    }
    if (given.contains("level") && !levels.empty()) {
      const Json& name = given["level"];
      if (!name.is_string()) throw FieldError("level", "expected a name, got " + describe_json(name));
      options.level = name.get<std::string>();
      if (!options.level.empty() && std::find(levels.begin(), levels.end(), options.level) == levels.end())
        throw FieldError("level", "there is no level " + quote(options.level) + suggest(options.level, levels));
      given.erase("level");
    }
    if (given.empty()) return;
    if (options.game.type() == nullptr)
      throw Error("unknown field " + quote(given.begin().key()) + "; this game takes only 'seats'");
    // A client's view of the type, so that it cannot set a hidden field.
    const Shape shape{options.game.type()};
    std::string bytes;
    encode_from_json(shape, given, bytes);
    Reader in(bytes);
    decode(shape, in, options.game.data());
  });
  return options;
}

}  // namespace tickd
