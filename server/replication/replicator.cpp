#include "server/replication/replicator.hpp"

namespace tickd {

/// What has been encoded for one entity. Its motion and its baseline copy follow it in memory.
struct alignas(std::max_align_t) Track {
  // Each holds the number of the last update in which it was so. Jobs race to set the first two.
  std::uint32_t wanted;
  std::uint32_t record_wanted;
  std::uint32_t encoded;
  /// Zero if the entity did as predicted.
  std::uint32_t change_bits;
  /// The bits themselves if they fit a `put`, or else their place in `pieces`.
  std::uint64_t change;
  Id id;
  const std::string* pieces;
  std::size_t record_start;
  std::uint32_t record_size;
  std::uint32_t record_hash;
};

namespace {

/// A write to a socket takes some microseconds, and waking a thread some tens.
constexpr std::size_t kSubscribersPerJob = 32;

std::size_t padded(std::size_t bytes) { return (bytes + alignof(Track) - 1) / alignof(Track) * alignof(Track); }

bool has_owner_fields(const Type& entity) {
  return any_type(entity, [](const Type& type) {
    return std::any_of(type.fields.begin(), type.fields.end(),
                       [](const Field& field) { return field.audience == Audience::owner; });
  });
}

}  // namespace

Replicator::Tracks::Tracks(const Type& type, Audience audience, std::size_t capacity)
    : plan(type, audience),
      entity_offset(sizeof(Track) + plan.moving.size() * sizeof(Motion)),
      memory(capacity, entity_offset + padded(type.size)) {}

Replicator::Replicator(const World& world, TaskMaster& tasks, const ReplicationSettings& settings)
    : StagedWork(tasks, kStages),
      world_(&world),
      interest_(world, settings.entities_max),
      checksum_interval_(settings.checksum_interval) {
  for (std::size_t number = 0; number < world.type_count(); ++number) {
    const Type& type = *world.pool(number).definition().type;
    const std::size_t capacity = world.pool(number).capacity();
    tracks_.push_back(std::make_unique<Tracks>(type, Audience::everyone, capacity));
    tracks_.push_back(has_owner_fields(type) ? std::make_unique<Tracks>(type, Audience::owner, capacity) : nullptr);
  }
}

void Replicator::begin(std::span<Subscriber* const> subscribers) {
  subscribers_ = subscribers;
  ++update_;
  job_count_ = jobs_for(subscribers.size(), kSubscribersPerJob);
  while (jobs_.size() < job_count_) jobs_.push_back(std::make_unique<Job>());
}

std::size_t Replicator::begin_stage(int /*stage*/) { return job_count_; }

void Replicator::run_job(int stage, std::size_t job_number) {
  Job& job = *jobs_[job_number];
  if (stage == kEncode) {
    job.pieces.clear();
    for (const Subscriber::Held& wanted : job.to_encode) encode(wanted, job);
    job.to_encode.clear();
    return;
  }
  const std::size_t end = subscribers_.size() * (job_number + 1) / job_count_;
  for (std::size_t next = subscribers_.size() * job_number / job_count_; next < end; ++next) {
    stage == kLook ? look(*subscribers_[next], job) : send(*subscribers_[next], job);
  }
}

Track* Replicator::track_for(Id id, PlayerId viewer) const {
  const std::size_t first = 2 * std::size_t{id.type()};
  const bool owned = tracks_[first + 1] && viewer != PlayerId::none && world_->pool_of(id).slot(id).owner == viewer;
  return static_cast<Track*>(tracks_[first + (owned ? 1 : 0)]->memory[id.index()]);
}

void Replicator::want(const Subscriber::Held& held, Job& job) const {
  const std::atomic_ref wanted(held.track->wanted);
  if (wanted.load(std::memory_order_relaxed) != update_ &&
      wanted.exchange(update_, std::memory_order_relaxed) != update_) {
    job.to_encode.push_back(held);
  }
}

void Replicator::mark_visible(Job& job) const {
  if (++job.stamp == 0) {
    job.marks.clear();
    job.stamp = 1;
  }
  job.marks.resize(world_->type_count());
  for (std::size_t type = 0; type < job.marks.size(); ++type) job.marks[type].resize(world_->pool(type).slots().size());
  for (const Found& found : std::span(job.visible.items).first(job.visible.size)) {
    job.marks[found.id.type()][found.id.index()] = {job.stamp, found.id.generation()};
  }
}

void Replicator::look(Subscriber& subscriber, Job& job) {
  subscriber.takes_update_ = subscriber.takes_update();
  if (!subscriber.takes_update_) subscriber.in_step_ = false;
  std::vector<Subscriber::Held>& held = subscriber.held_;
  if (!subscriber.in_step_) held.clear();
  if (!subscriber.takes_update_) return;
  interest_.collect(subscriber.player, job.visible);
  mark_visible(job);

  // Those that stay lose their mark, so the marks that are left are of those that enter.
  subscriber.leaving_.clear();
  std::size_t staying = 0;
  for (std::uint32_t position = 0; position < held.size(); ++position) {
    const Subscriber::Held entry = held[position];
    Mark& mark = job.marks[entry.id.type()][entry.id.index()];
    if (mark.stamp == job.stamp && mark.generation == entry.id.generation() &&
        track_for(entry.id, subscriber.player) == entry.track) {
      mark.stamp = 0;
      held[staying++] = entry;
      want(entry, job);
    } else {
      subscriber.leaving_.push_back(position);
    }
  }
  held.resize(staying);
  for (std::size_t i = 0; i < job.visible.size && held.size() < job.visible.size; ++i) {
    const Id id = job.visible.items[i].id;
    if (job.marks[id.type()][id.index()].stamp != job.stamp) continue;
    held.push_back({id, track_for(id, subscriber.player)});
    want(held.back(), job);
    std::atomic_ref(held.back().track->record_wanted).store(update_, std::memory_order_relaxed);
  }
  subscriber.entering_ = held.size() - staying;
}

void Replicator::encode(const Subscriber::Held& wanted, Job& job) {
  Track& track = *wanted.track;
  const std::size_t first = 2 * std::size_t{wanted.id.type()};
  const Tracks& tracks = *tracks_[first + (tracks_[first]->memory[wanted.id.index()] == &track ? 0 : 1)];
  const Baseline baseline{static_cast<Motion*>(advance(&track, sizeof track)), advance(&track, tracks.entity_offset)};
  const void* entity = world_->pool_of(wanted.id).live(wanted.id);
  track.pieces = &job.pieces;
  try {
    if (track.encoded + 1 == update_ && track.id == wanted.id) {
      const std::size_t start = job.pieces.size();
      BitWriter bits(job.pieces);
      const bool changed = put_change(tracks.plan, entity, baseline, bits);
      track.change_bits = changed ? static_cast<std::uint32_t>(8 * (job.pieces.size() - start) + bits.held_count()) : 0;
      track.change = track.change_bits <= BitWriter::kPutMax ? bits.held() : start;
      if (track.change_bits > BitWriter::kPutMax) bits.flush();
    } else {
      start_baseline(tracks.plan, entity, baseline);
    }
    track.encoded = update_;
    track.id = wanted.id;
    if (track.record_wanted != update_ && !with_checksum()) return;
    track.record_start = job.pieces.size();
    put_record(job.pieces, tracks.plan, wanted.id, baseline);
    track.record_size = static_cast<std::uint32_t>(job.pieces.size() - track.record_start);
    if (with_checksum()) track.record_hash = detail::fnv32(std::string_view(job.pieces).substr(track.record_start));
  } catch (const Error& error) {
    throw Error("tick " + std::to_string(world_->tick()) + ", " + world_->name_of(wanted.id) +
                " cannot be sent: " + error.what());
  }
}

void Replicator::send(Subscriber& subscriber, Job& job) const {
  if (!subscriber.takes_update_) return;
  const std::span<const Subscriber::Held> held = subscriber.held_;
  const PlayerState* player = world_->players().find(subscriber.player);
  const Id you = player != nullptr ? player->avatar : Id{};
  StateHead head{world_->tick(), subscriber.last_input, !subscriber.in_step_};
  if (head.reset || you != subscriber.you_) head.you = subscriber.you_ = you;
  if (head.reset || world_->flow().path() != subscriber.scene_) head.scene = subscriber.scene_ = world_->flow().path();
  if (with_checksum()) {
    std::uint32_t checksum = detail::kFnv32Basis;
    for (const Subscriber::Held& entry : held) checksum = fold_checksum(checksum, entry.track->record_hash);
    head.checksum = checksum;
  }

  job.payload.clear();
  put_state_head(job.payload, head, subscriber.leaving_, subscriber.entering_);
  for (const Subscriber::Held& entry : held.last(subscriber.entering_)) {
    job.payload.append(*entry.track->pieces, entry.track->record_start, entry.track->record_size);
  }
  ChangeList changes(job.payload);
  for (const Subscriber::Held& entry : held.first(held.size() - subscriber.entering_)) {
    const Track& track = *entry.track;
    if (track.change_bits == 0) {
      changes.unchanged();
    } else if (track.change_bits <= BitWriter::kPutMax) {
      changes.changed().put(track.change, track.change_bits);
    } else {
      changes.changed().put_bits(track.pieces->data() + track.change, track.change_bits);
    }
  }
  changes.finish();
  subscriber.in_step_ = true;
  subscriber.deliver(job.payload, head.reset);
}

}  // namespace tickd
