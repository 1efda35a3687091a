#include "server/journal/playback.hpp"

namespace tickd {

Playback::Playback(const JournalFile& file, const StoredBlueprint& stored, TaskMaster& tasks, Tick from)
    : file_(&file), blueprint_(stored.blueprint.get()), game_(stored.catalogue, *blueprint_) {
  WorldOptions options{file.header.seed, stored.room_options(file.header).game};
  Roster roster;
  if (auto checkpoint = file.checkpoints.upper_bound(std::max(from, file.first_tick));
      checkpoint != file.checkpoints.begin()) {
    --checkpoint;
    std::string packed;
    for (const std::string_view piece : checkpoint->second) packed += piece;
    const std::string bytes = decompress(packed, kJournalBytesMax);
    Reader in(bytes);
    roster = Roster::take(in);
    world_ = std::make_unique<World>(*blueprint_, std::move(options), game_.read_image(in));
    in.expect_end();
    if (world_->tick() != checkpoint->first) throw Error("a checkpoint is of another tick than it says");
  } else {
    world_ = std::make_unique<World>(*blueprint_, std::move(options));
  }
  pipeline_ = std::make_unique<Pipeline>(*world_, tasks);

  const auto run = std::partition_point(file.runs.begin(), file.runs.end(), [&](const JournalFile::Run& ticks) {
    return ticks.first + ticks.count - 1 <= world_->tick();
  });
  next_run_ = static_cast<std::size_t>(run - file.runs.begin());
  read_through_ = run != file.runs.end() ? run->first - 1 : file.last_tick;
  while (read_through_ < world_->tick()) read_inputs();
  roster_ = std::move(roster);
}

const InputBatch& Playback::read_inputs() {
  ++read_through_;
  if (next_run_ < file_->runs.size() && file_->runs[next_run_].first == read_through_)
    run_ = Reader(file_->runs[next_run_++].inputs);
  batch_.clear();
  for (std::uint64_t left = run_.varint(); left > 0; --left) {
    InputBatch::Input input{PlayerId{static_cast<std::uint32_t>(run_.count(UINT32_MAX, "a player"))}};
    input.target = game_.read_id(run_);
    input.seen = read_through_ - run_.count(read_through_, "an input's lag");
    const auto [message, value] = game_.read_message(run_);
    input.message = message;
    if (message == detail::kJoined) roster_.note_join(input.player, Roster::take_digest(run_));
    batch_.add(input, value.data(), value.type()->size);
  }
  return batch_;
}

void Playback::step(bool verify) {
  pipeline_->run_tick(read_inputs());
  roster_.note_tick(batch_, *world_);
  const auto recorded = verify ? file_->hashes.find(world_->tick()) : file_->hashes.end();
  if (recorded == file_->hashes.end()) return;
  if (recorded->second != state_hash(*world_, game_.stored_message_numbers())) throw Divergence(world_->tick());
  ++hashes_verified_;
}

}  // namespace tickd
