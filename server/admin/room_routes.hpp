// The admin routes under /rooms. The tick loop only copies what is asked for; the JSON is made on the caller's thread.
#pragma once

#include <tickd/json.hpp>

#include "server/admin/errands.hpp"

namespace tickd {

/// Each throws `Refusal` or `Error`.
class RoomRoutes {
 public:
  explicit RoomRoutes(Errands& errands) : errands_(&errands) {}

  Json list() const;
  Json create(const std::string& body) const;
  Json inspect(const std::string& room) const;
  Json state(const std::string& room) const;
  Json close(const std::string& room) const;
  Json set_paused(const std::string& room, bool paused) const;
  Json step(const std::string& room) const;
  Json kick(const std::string& room, const std::string& player) const;

 private:
  template <class Change>
  Json change(const std::string& room, const Change& make) const;

  Errands* errands_;
};

}  // namespace tickd
