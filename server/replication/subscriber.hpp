#pragma once

#include <string>
#include <tickd/id.hpp>
#include <vector>

namespace tickd {

/// One client's place in a room's replication. Its methods are called from a worker, one at a time.
class Subscriber {
 public:
  virtual ~Subscriber() = default;

  /// Whether it takes this update. After one that it does not, the next is whole.
  virtual bool takes_update() = 0;
  /// A state frame's payload.
  virtual void deliver(std::string_view state, bool whole) = 0;
  /// Called after a run of deliveries, since system calls between them would empty the cache.
  virtual void write_out() {}

  /// None for a spectator.
  PlayerId player{};
  std::uint64_t last_input = 0;

 private:
  friend class Replicator;

  /// An entity as this client holds it.
  struct Held {
    /// In the `PieceTable`.
    std::uint32_t place;
    std::uint32_t generation : 21;
    /// It came with no velocity, and so must enter again. See `EntityEncoder::guards_its_past`.
    std::uint32_t provisional : 1;
    /// Twice its type, plus one if the client gets its owner's fields.
    std::uint32_t plan : 10;
  };

  /// The client's view, in its order. The last `entering_` are new in this update.
  std::vector<Held> held_;
  std::size_t entering_ = 0;
  std::vector<std::uint32_t> leaving_;
  bool takes_update_ = false;
  bool in_step_ = false;
  Id you_;
  std::string scene_;
};

}  // namespace tickd
