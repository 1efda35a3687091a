// Turns an entity in view into JSON, or into the client's own struct.
#pragma once

#include <tickd/json.hpp>

#include "protocol/wire/view.hpp"

namespace tickd {

Json entity_to_json(const ViewEntity& entity);

/// Pairs the leaves of a client's struct with the server's by name, passing over those that the client lacks.
class EntityBinding {
 public:
  /// The handshake has found the two types compatible.
  EntityBinding(const RecordPlan& server, const Type& client);

  void read(const ViewEntity& entity, void* object) const;

 private:
  RecordPlan client_;
  /// For each of the client's leaves, its position among the server's.
  std::vector<std::size_t> moving_;
  std::vector<std::size_t> plain_;
};

}  // namespace tickd
