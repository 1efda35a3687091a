// The server's half of a state update: each entity is encoded once, then the pieces are joined for each client.
// Encoding throws `Error`, naming the field, if the game holds a value that its own declaration forbids.
#pragma once

#include <optional>

#include "protocol/codec/bits.hpp"
#include "protocol/wire/record.hpp"

namespace tickd {

/// What clients were last told about one entity.
struct Baseline {
  /// One for each moving leaf.
  Motion* motion;
  /// A copy of the entity, of which the plain leaves are kept current.
  void* entity;
};

/// For an entity that no client holds yet.
void start_baseline(const RecordPlan& plan, const void* entity, const Baseline& baseline);

/// Brings the baseline up to date and writes the change. Returns false, and the bits mean nothing, if the entity
/// did just what clients predict.
bool put_change(const RecordPlan& plan, const void* entity, const Baseline& baseline, BitWriter& bits);

/// The whole entity, for a client that does not hold it. The baseline must be up to date.
void put_record(std::string& out, const RecordPlan& plan, Id id, const Baseline& baseline);

struct StateHead {
  Tick tick = 0;
  std::uint64_t last_input = 0;
  bool reset = false;
  std::optional<Id> you{};
  std::optional<std::string_view> scene{};
  std::optional<std::uint32_t> checksum{};
};

/// Starts a state frame's payload. `leaving` holds ascending positions in the client's view. The `entering`
/// records follow, and then a `ChangeList`.
void put_state_head(std::string& out, const StateHead& head, std::span<const std::uint32_t> leaving,
                    std::size_t entering);

/// Writes one entry for each entity that stays in view, in order. Unchanged neighbours share one.
class ChangeList {
 public:
  explicit ChangeList(std::string& out) : bits_(out) {}

  void unchanged() { ++unchanged_; }
  /// Where the bits from `put_change` go.
  BitWriter& changed() {
    end_run();
    return bits_;
  }
  void finish() {
    end_run();
    bits_.flush();
  }

 private:
  void end_run() {
    if (unchanged_ == 0) return;
    bits_.put(0, 1);
    bits_.put_gamma(std::exchange(unchanged_, 0));
  }

  BitWriter bits_;
  std::uint64_t unchanged_ = 0;
};

}  // namespace tickd
