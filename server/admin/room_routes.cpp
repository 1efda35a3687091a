#include "server/admin/room_routes.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "protocol/codec/json_codec.hpp"
#include "protocol/text/json_text.hpp"
#include "protocol/text/text.hpp"
#include "server/server.hpp"

namespace tickd {
namespace {

/// The JSON of a larger room would take gigabytes.
constexpr std::size_t kDumpedEntitiesMax = 100'000;

struct Summary {
  explicit Summary(HostedRoom& room)
      : name(room.name()),
        level(room.options().level),
        scene(room.world().flow().path()),
        tick(room.world().tick()),
        players(room.seats().size()),
        seats(room.options().seats),
        spectators(room.spectators().size()),
        entities(room.world().entity_count()),
        paused(room.paused),
        locked(room.world().locked()),
        cost(room.mean_tick_cost()) {}

  Json json() const {
    return {{"name", name},
            {"level", level},
            {"tick", tick},
            {"scene", scene},
            {"players", players},
            {"seats", seats},
            {"spectators", spectators},
            {"entities", entities},
            {"paused", paused},
            {"locked", locked},
            {"tick_ms", std::round(in_ms(cost) * 1000) / 1000}};
  }

  std::string name;
  std::string level;
  std::string scene;
  Tick tick;
  std::size_t players;
  std::uint32_t seats;
  std::size_t spectators;
  std::size_t entities;
  bool paused;
  bool locked;
  Duration cost;
};

struct Seated {
  PlayerId player;
  Id avatar;
  /// None while the player is away.
  std::optional<Address> address;
};

struct NewRoom {
  String<kNameBytesMax> name;
  double wait_seconds = 60;
  TICKD_FIELDS(NewRoom, name, shown(wait_seconds, range(0, 604'800)))
};

}  // namespace

template <class Change>
Json RoomRoutes::change(const std::string& room, const Change& make) const {
  return errands_
      ->run([&](Server& server) {
        HostedRoom& found = server.lobby().room_named(room);
        make(server.lobby(), found);
        return Summary(found);
      })
      .json();
}

Json RoomRoutes::list() const {
  const std::vector<Summary> summaries = errands_->run([](Server& server) {
    std::vector<Summary> all;
    for (const auto& [name, room] : server.lobby().open_rooms()) all.emplace_back(*room);
    return all;
  });
  Json rooms = Json::array();
  for (const Summary& summary : summaries) rooms.push_back(summary.json());
  return {{"rooms", std::move(rooms)}};
}

Json RoomRoutes::create(const std::string& body) const {
  Json given = trim(body).empty() ? Json::object() : parse_json(body);
  std::string options;
  if (given.is_object() && given.contains("options")) {
    options = given["options"].dump();
    given.erase("options");
  }
  NewRoom wanted;
  assign_from_json(type_of<NewRoom>, {}, given, &wanted);
  return errands_
      ->run([&](Server& server) {
        return Summary(server.lobby().create(std::string(wanted.name), options, wanted.wait_seconds));
      })
      .json();
}

Json RoomRoutes::inspect(const std::string& room) const {
  std::vector<Seated> seated;
  Json json = change(room, [&](Lobby& /*lobby*/, HostedRoom& found) {
    for (const auto& [player, seat] : found.seats()) {
      const PlayerState* state = found.world().players().find(player);
      seated.push_back({player, state != nullptr ? state->avatar : Id{},
                        seat.session != nullptr ? std::optional(seat.session->peer().address) : std::nullopt});
    }
  });
  json["roster"] = Json::array();
  for (const auto& [player, avatar, address] : seated) {
    json["roster"].push_back({{"player", player},
                              {"avatar", avatar ? Json(avatar.value()) : Json()},
                              {"address", address ? Json(address->text()) : Json()}});
  }
  return json;
}

Json RoomRoutes::state(const std::string& room) const {
  const auto [image, blueprint] = errands_->run([&](Server& server) {
    const HostedRoom& found = server.lobby().room_named(room);
    if (found.world().entity_count() > kDumpedEntitiesMax)
      throw Refusal(CloseCode::full,
                    "the room has more than 100000 entities; use `tickd replay --dump` on its journal");
    return std::pair(capture(found.world()), found.blueprint());
  });
  return image_to_json(image, *blueprint);
}

Json RoomRoutes::close(const std::string& room) const {
  return change(room, [](Lobby& lobby, HostedRoom& found) {
    lobby.close_room(found, {CloseCode::room_finished, "an administrator closed the room"});
  });
}

Json RoomRoutes::set_paused(const std::string& room, bool paused) const {
  return change(room, [paused](Lobby& lobby, HostedRoom& found) { lobby.set_paused(found, paused); });
}

Json RoomRoutes::step(const std::string& room) const {
  // The step may be the room's last.
  return errands_
      ->run([&](Server& server) {
        std::optional<Summary> after;
        server.lobby().step(server.lobby().room_named(room), [&](HostedRoom& stepped) { after.emplace(stepped); });
        return *after;
      })
      .json();
}

Json RoomRoutes::kick(const std::string& room, const std::string& player) const {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(player.data(), player.data() + player.size(), number);
  if (error != std::errc{} || end != player.data() + player.size())
    throw Error(quote(player) + " is not a player's number");
  return change(room, [number](Lobby& lobby, HostedRoom& found) { lobby.kick(found, PlayerId{number}); });
}

}  // namespace tickd
