#include "server/replication/replicator.hpp"

namespace tickd {
namespace {

/// A write to a socket takes some microseconds, and waking a thread some tens.
constexpr std::size_t kSubscribersPerJob = 32;
constexpr std::uint32_t kRowsPerStrip = 4;
/// A mark that is no generation.
constexpr std::uint32_t kSeenLastTime = UINT32_MAX;
constexpr std::uint32_t kPlanMax = 2 * Id::kTypeMax + 1;

void prefetch(const void* start, std::size_t bytes) {
  constexpr std::size_t kLineBytes = 64;
  constexpr std::size_t kBytesMax = 1024;
  for (std::size_t at = 0; at < std::min(bytes, kBytesMax); at += kLineBytes) __builtin_prefetch(advance(start, at));
}

}  // namespace

Replicator::Replicator(const World& world, TaskMaster& tasks, const ReplicationSettings& settings)
    : StagedWork(tasks, kStages),
      world_(&world),
      interest_(world, settings.entities_max),
      checksum_interval_(settings.checksum_interval) {
  for (std::size_t type = 0; type < world.type_count(); ++type) {
    const bool owner_sees_more = has_owner_fields(*world.pool(type).definition().type);
    encoders_.push_back(std::make_unique<EntityEncoder>(world, type, Audience::everyone));
    encoders_.push_back(owner_sees_more ? std::make_unique<EntityEncoder>(world, type, Audience::owner) : nullptr);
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
  while (jobs_.size() < job_count_) jobs_.push_back(std::make_unique<Job>());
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
  job.marks.resize(encoders_.size());
  for (std::size_t plan = 0; plan < encoders_.size(); ++plan) {
    if (encoders_[plan]) job.marks[plan].resize(world_->pool(plan / 2).slots().size());
  }
  const std::size_t first = subscribers_.size() * job_number / job_count_;
  const auto share =
      std::span(subscribers_).subspan(first, subscribers_.size() * (job_number + 1) / job_count_ - first);
  for (std::size_t i = 0; i < share.size(); ++i) {
    // Each client's memory is cold, so it is fetched while those before it are served.
    if (i + 2 < share.size()) prefetch(share[i + 2].second, sizeof(Subscriber));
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

void Replicator::look(Subscriber& subscriber, Job& job) {
  subscriber.takes_update_ = subscriber.takes_update();
  if (!subscriber.takes_update_) subscriber.in_step_ = false;
  std::vector<Held>& held = subscriber.held_;
  if (!subscriber.in_step_) held.clear();
  if (!subscriber.takes_update_) return;
  interest_.collect(subscriber.player, job.visible);
  const std::span<const Found> visible = std::span(job.visible.items).first(job.visible.size);
  for (const Found& found : visible)
    job.marks[plan_for(found.id, subscriber.player)][found.id.index()] = found.id.generation();

  // Those that stay lose their mark, so the marks that are left are of those that enter.
  subscriber.leaving_.clear();
  std::size_t staying = 0;
  for (std::uint32_t position = 0; position < held.size(); ++position) {
    const Held entry = held[position];
    std::uint32_t& mark = job.marks[entry.plan][entry.index];
    if (mark == entry.generation && entry.provisional == 0) {
      mark = 0;
      held[staying++] = entry;
      encoders_[entry.plan]->want(entry.index);
    } else {
      if (mark == entry.generation) mark = kSeenLastTime;
      subscriber.leaving_.push_back(position);
    }
  }
  held.resize(staying);
  for (std::size_t i = 0; held.size() < visible.size(); ++i) {
    const Id id = visible[i].id;
    const std::uint32_t plan = plan_for(id, subscriber.player);
    const std::uint32_t mark = std::exchange(job.marks[plan][id.index()], 0);
    if (mark == 0) continue;
    const bool provisional = mark != kSeenLastTime && encoders_[plan]->guards_its_past();
    held.push_back({id.index(), id.generation() & Id::kGenerationMax, provisional ? 1U : 0U, plan & kPlanMax});
    encoders_[plan]->want_record(id.index());
  }
  subscriber.entering_ = held.size() - staying;
}

void Replicator::send(Subscriber& subscriber, Job& job) const {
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
      checksum = fold_checksum(checksum, encoders_[entry.plan]->record_hash(entry.index, entry.provisional != 0));
    }
    head.checksum = checksum;
  }

  job.payload.clear();
  put_state_head(job.payload, head, subscriber.leaving_, subscriber.entering_);
  for (const Held entry : held.last(subscriber.entering_))
    encoders_[entry.plan]->put_record(entry.index, entry.provisional != 0, job.payload);
  ChangeList changes(job.payload);
  for (const Held entry : held.first(held.size() - subscriber.entering_))
    encoders_[entry.plan]->put_change(entry.index, changes);
  changes.finish();
  subscriber.in_step_ = true;
  subscriber.deliver(job.payload, head.reset);
}

}  // namespace tickd
