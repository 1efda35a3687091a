// One room's state updates, in three parallel stages: find what each client sees, encode each of those entities
// once, and join the pieces for each client. An entity that nobody sees costs nothing.
#pragma once

#include "config/settings.hpp"
#include "protocol/wire/state_writer.hpp"
#include "server/replication/interest.hpp"
#include "server/replication/subscriber.hpp"
#include "sim/tasks/staged_work.hpp"

namespace tickd {

class Replicator final : public StagedWork {
 public:
  Replicator(const World& world, TaskMaster& tasks, const ReplicationSettings& settings);

  /// Starts an update, which `resume` carries out. The world and the subscribers stay as they are meanwhile.
  void begin(std::span<Subscriber* const> subscribers);

 private:
  enum Stage : std::uint8_t { kLook, kEncode, kSend, kStages };

  /// The tracks of one entity type as one audience sees it, by entity index.
  struct Tracks {
    Tracks(const Type& type, Audience audience, std::size_t capacity);

    RecordPlan plan;
    std::size_t entity_offset;
    ZeroedArray memory;
  };

  /// Says that the client being looked at sees an entity.
  struct Mark {
    std::uint32_t stamp = 0;
    std::uint32_t generation = 0;
  };

  struct alignas(64) Job {
    FoundStack visible;
    std::vector<std::vector<Mark>> marks;
    std::uint32_t stamp = 0;
    std::vector<Subscriber::Held> to_encode;
    /// Records, and changes too long to keep in their track.
    std::string pieces;
    std::string payload;
  };

  std::size_t begin_stage(int stage) override;
  void run_job(int stage, std::size_t job) override;
  void end_stage(int /*stage*/) override {}

  void look(Subscriber& subscriber, Job& job);
  void mark_visible(Job& job) const;
  Track* track_for(Id id, PlayerId viewer) const;
  void want(const Subscriber::Held& held, Job& job) const;
  void encode(const Subscriber::Held& wanted, Job& job);
  void send(Subscriber& subscriber, Job& job) const;
  bool with_checksum() const { return update_ % checksum_interval_ == 0; }

  const World* world_;
  Interest interest_;
  std::uint32_t checksum_interval_;
  /// Two for each type. The owner's is null if the owner sees no more than everyone.
  std::vector<std::unique_ptr<Tracks>> tracks_;
  /// Starts past 1, so that a zeroed track is never taken for one of the last update.
  std::uint32_t update_ = 1;
  std::span<Subscriber* const> subscribers_;
  std::vector<std::unique_ptr<Job>> jobs_;
  std::size_t job_count_ = 0;
};

}  // namespace tickd
