#include "server/replication/replicator.hpp"

#include "net/prefetch.hpp"

namespace tickd {
namespace {

/// A write to a socket takes some microseconds, and waking a thread some tens.
constexpr std::size_t kSubscribersPerJob = 32;
constexpr std::uint32_t kRowsPerStrip = 4;
/// About the size of a real subscriber.
constexpr std::size_t kSessionBytes = 640;
/// A mark that is no generation.
constexpr std::uint32_t kSeenLastTime = UINT32_MAX;
constexpr std::uint32_t kPlanMax = 2 * Id::kTypeMax + 1;

std::vector<std::uint32_t> lay_out_places(const World& world) {
  std::vector<std::uint32_t> first_places = {0};
  for (std::size_t plan = 0; plan < 2 * world.type_count(); ++plan) {
    const Pool& pool = world.pool(plan / 2);
    const std::size_t end =
        first_places.back() + (plan % 2 == 0 || has_owner_fields(*pool.definition().type) ? pool.capacity() : 0);
    if (end > UINT32_MAX) throw Error("the pools hold more than 2^32 entities in all");
    first_places.push_back(static_cast<std::uint32_t>(end));
  }
  return first_places;
}

}  // namespace

Replicator::Replicator(const World& world, TaskMaster& tasks, const ReplicationSettings& settings)
    : StagedWork(tasks, kStages),
      world_(&world),
      interest_(world, settings.entities_max),
      checksum_interval_(settings.checksum_interval),
      first_places_(lay_out_places(world)),
      table_(first_places_.back()) {
  for (std::size_t plan = 0; plan + 1 < first_places_.size(); ++plan) {
    const Audience audience = plan % 2 == 0 ? Audience::everyone : Audience::owner;
    const bool used = first_places_[plan] != first_places_[plan + 1];
    encoders_.push_back(used ? std::make_unique<EntityEncoder>(world, plan / 2, audience, table_, first_places_[plan])
                             : nullptr);
  }
}

void Replicator::begin(std::span<Subscriber* const> subscribers) {
  // Neighbours see the same entities, so serving them one after another keeps those in the cache.
  const GridShape& grid = world_->blueprint().grid();
  subscribers_.clear();
  for (Subscriber* subscriber : subscribers) {
    const PlayerState* player = world_->players().find(subscriber->player);
    const Vec2 centre = player != nullptr ? world_->view_centre(*player) : Vec2{};
    subscribers_.emplace_back(grid.row(centre.y) / kRowsPerStrip * grid.columns + grid.column(centre.x), subscriber);
  }
  std::sort(subscribers_.begin(), subscribers_.end());
  interest_.prepare(subscribers.size());
  ++update_;
  job_count_ = jobs_for(subscribers.size(), kSubscribersPerJob);
  while (jobs_.size() < job_count_) jobs_.push_back(std::make_unique<Job>(first_places_.back()));
}

std::size_t Replicator::begin_stage(int /*stage*/) { return job_count_; }

void Replicator::run_job(int stage, std::size_t job_number) {
  Job& job = *jobs_[job_number];
  if (stage == kEncode) {
    job.pieces.clear();
    for (const std::unique_ptr<EntityEncoder>& encoder : encoders_) {
      if (encoder) encoder->encode(update_, with_checksum(), job_number, job_count_, job.pieces);
    }
    return;
  }
  const std::size_t first = subscribers_.size() * job_number / job_count_;
  const auto share =
      std::span(subscribers_).subspan(first, subscribers_.size() * (job_number + 1) / job_count_ - first);
  for (std::size_t i = 0; i < share.size(); ++i) {
    if (i + 2 < share.size()) prefetch(share[i + 2].second, kSessionBytes);
    if (i + 1 < share.size())
      prefetch(share[i + 1].second->held_.data(), share[i + 1].second->held_.size() * sizeof(Held));

    stage == kLook ? look(*share[i].second, job) : send(*share[i].second, job);
  }
  if (stage == kLook) return;
  for (const auto& [place, subscriber] : share) subscriber->write_out();
}

std::uint32_t Replicator::plan_for(Id id, PlayerId viewer) const {
  const std::uint32_t plan = 2 * id.type();
  return encoders_[plan + 1] && viewer != PlayerId::none && world_->pool_of(id).slot(id).owner == viewer ? plan + 1
                                                                                                         : plan;
}

void Replicator::mark_visible(PlayerId viewer, Job& job) const {
  interest_.collect(viewer, job.visible);
  const std::span<const Found> visible = std::span(job.visible.items).first(job.visible.size);
  job.seen.resize(visible.size());
  Held* const seen = job.seen.data();
  // They come a type at a time, and a type with one plan needs no more looking up.
  for (std::size_t i = 0; i < visible.size();) {
    const std::uint32_t type = visible[i].id.type();
    const std::uint32_t plan = plan_for(visible[i].id, viewer);
    const std::uint32_t first_place = first_places_[plan];
    const std::size_t end = encoders_[plan | 1U] ? i + 1 : visible.size();
    for (; i < end && visible[i].id.type() == type; ++i) {
      seen[i] = {first_place + visible[i].id.index(), visible[i].id.generation() & Id::kGenerationMax, 0,
                 plan & kPlanMax};
    }
  }
  auto* const marks = static_cast<std::uint32_t*>(job.marks[0]);
  for (const Held entry : std::span(seen, visible.size())) marks[entry.place] = entry.generation;
}

void Replicator::look(Subscriber& subscriber, Job& job) {
  subscriber.takes_update_ = subscriber.takes_update();
  if (!subscriber.takes_update_) subscriber.in_step_ = false;
  std::vector<Held>& held = subscriber.held_;
  if (!subscriber.in_step_) held.clear();
  if (!subscriber.takes_update_) return;
  mark_visible(subscriber.player, job);

  // Those that stay lose their mark, so the marks that are left are of those that enter.
  auto* const marks = static_cast<std::uint32_t*>(job.marks[0]);
  char* const wanted = table_.wanted();
  const bool shared = job_count_ > 1;
  const std::span<Held> before = held;
  subscriber.leaving_.clear();
  std::size_t staying = 0;
  for (std::uint32_t position = 0; position < before.size(); ++position) {
    const Held entry = before[position];
    std::uint32_t& mark = marks[entry.place];
    if (mark == entry.generation && entry.provisional == 0) [[likely]] {
      mark = 0;
      before[staying++] = entry;
      PieceTable::raise(wanted[entry.place], shared);
    } else {
      if (mark == entry.generation) mark = kSeenLastTime;
      subscriber.leaving_.push_back(position);
    }
  }
  held.resize(staying);
  subscriber.entering_ = job.seen.size() - staying;
  for (const Held* entry = job.seen.data(); held.size() < job.seen.size(); ++entry) {
    while (marks[entry->place] == 0) ++entry;
    held.push_back(*entry);
    held.back().provisional =
        std::exchange(marks[entry->place], 0) != kSeenLastTime && encoders_[entry->plan]->guards_its_past();
    PieceTable::raise(wanted[entry->place], shared);
    PieceTable::raise(table_.record_wanted()[entry->place], shared);
  }
}

// Flattened so that the bits being packed stay in registers.
[[gnu::flatten]] void Replicator::send(Subscriber& subscriber, Job& job) const {
  if (!subscriber.takes_update_) return;
  const std::span<const Held> held = subscriber.held_;
  const PlayerState* player = world_->players().find(subscriber.player);
  const Id you = player != nullptr ? player->avatar : Id{};
  StateHead head{world_->tick(), subscriber.last_input, !subscriber.in_step_};
  if (head.reset || you != subscriber.you_) head.you = subscriber.you_ = you;
  if (head.reset || world_->flow().path() != subscriber.scene_) head.scene = subscriber.scene_ = world_->flow().path();
  if (with_checksum()) {
    std::uint32_t checksum = detail::kFnv32Basis;
    for (const Held entry : held) {
      checksum =
          fold_checksum(checksum, entry.provisional != 0 ? encoders_[entry.plan]->record_hash_at_rest(entry.place)
                                                         : table_.hashes()[entry.place]);
    }
    head.checksum = checksum;
  }

  job.payload.clear();
  put_state_head(job.payload, head, subscriber.leaving_, subscriber.entering_);
  for (const Held entry : held.last(subscriber.entering_))
    encoders_[entry.plan]->put_record(entry.place, entry.provisional != 0, job.payload);
  ChangeList changes(job.payload);
  const PieceTable::Change* const encoded = table_.changes();
  for (const Held entry : held.first(held.size() - subscriber.entering_)) {
    const PieceTable::Change change = encoded[entry.place];
    if (change.size == 0) {
      changes.unchanged();
    } else if (change.size != PieceTable::kLong) [[likely]] {
      changes.changed().put(change.bits, change.size);
    } else {
      const auto [bytes, bits] = encoders_[entry.plan]->long_change(entry.place);
      changes.changed().put_bits(bytes, bits);
    }
  }
  changes.finish();
  subscriber.in_step_ = true;
  subscriber.deliver(job.payload, head.reset);
}

}  // namespace tickd
