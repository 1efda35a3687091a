#include "server/replication/event_fanout.hpp"

#include "server/replication/interest.hpp"

namespace tickd {

void EventFanout::begin_tick() {
  first_.assign(world_->events().actions().size(), kNoIndex);
  encoded_.clear();
  bytes_.clear();
}

std::string_view EventFanout::frames_for(PlayerId player, const Dialect& dialect) {
  const Box view = Viewpoint(*world_, player).view;
  const std::span<const Action> events = world_->events().actions();
  frames_.clear();
  for (std::size_t i = 0; i < events.size(); ++i) {
    const Action& event = events[i];
    if (event.kind == Action::Kind::tell && (event.player != player || player == PlayerId::none)) continue;
    if (event.kind == Action::Kind::announce_at && !view.contains(event.place)) continue;
    frames_ += encoded(i, dialect.event_version(event.type));
  }
  return frames_;
}

std::string_view EventFanout::encoded(std::size_t event, const Version* version) {
  std::uint32_t at = first_[event];
  while (at != kNoIndex && encoded_[at].version != version) at = encoded_[at].next;
  if (at == kNoIndex) {
    const Action& action = world_->events().actions()[event];
    const std::size_t start = bytes_.size();
    try {
      put_event_as(bytes_, world_->tick(), *world_->blueprint().game().events[action.type].type,
                   world_->events().payload(action), version);
    } catch (const std::exception& error) {
      throw Error("tick " + std::to_string(world_->tick()) + ", an event of " + world_->name_of(action.source) +
                  " cannot be sent: " + error.what());
    }
    at = static_cast<std::uint32_t>(encoded_.size());
    encoded_.push_back({version, start, bytes_.size() - start, std::exchange(first_[event], at)});
  }
  return std::string_view(bytes_).substr(encoded_[at].start, encoded_[at].size);
}

}  // namespace tickd
