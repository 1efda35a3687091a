#include "server/journal/journal.hpp"

#include "protocol/text/text.hpp"
#include "server/journal/journal_name.hpp"
#include "server/log/log.hpp"

namespace tickd {
namespace {

/// The most of a checkpoint that one flush writes, which takes about a tenth of a millisecond.
constexpr std::size_t kPieceBytes = 128 << 10;

/// Returns whether it was the last piece.
bool put_piece(std::string& out, std::uint64_t& chain, Tick tick, std::string_view checkpoint, std::size_t number) {
  const bool last = (number + 1) * kPieceBytes >= checkpoint.size();
  std::string payload;
  put_varint(payload, tick);
  put_varint(payload, number);
  put_varint(payload, last ? 1 : 0);
  payload += checkpoint.substr(number * kPieceBytes, kPieceBytes);
  put_journal_record(out, chain, RecordKind::checkpoint, payload);
  return last;
}

std::string file_start(const Header& header, std::uint64_t& chain) {
  std::string bytes = journal_magic();
  put_journal_record(bytes, chain, RecordKind::header, header.encode());
  return bytes;
}

}  // namespace

template <class Work>
void Journal::guarded(const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void Journal::fail(const std::string& why) {
  if (std::exchange(failure_, why) != why)
    log::limited(LogLevel::error, "the journal of room {} is failing: {}", quote(header_.room), why);
  file_.reset();
  outgoing_ = {};
}

Journal::Journal(const JournalCommon& common, std::shared_ptr<const Blueprint> blueprint, Header header)
    : common_(&common), blueprint_(std::move(blueprint)), header_(std::move(header)) {
  guarded([&] {
    file_ = common_->disk->open(path(header_, kLiveSuffix), 0);
    out_ = file_start(header_, chain_);
    write(false);
  });
}

Journal::Journal(const JournalCommon& common, std::shared_ptr<const Blueprint> blueprint, Header header,
                 const JournalFile& file, bool same_file, const World& world, Roster roster)
    : common_(&common),
      blueprint_(std::move(blueprint)),
      header_(std::move(header)),
      roster_(std::move(roster)),
      chain_(file.chain),
      file_bytes_(file.good_bytes) {
  guarded([&] { file_ = common_->disk->open(path(header_, kLiveSuffix), file.good_bytes); });
  if (same_file) return;
  next_header_ = header_;
  ++next_header_.part;
  carried_.emplace();
  guarded([&] { take_digest(digest_job(world, Purpose::next_file, next_header_)()); });
}

std::string Journal::path(const Header& header, std::string_view suffix) const {
  return common_->folder.empty() ? common_->only_path : journal_stem(common_->folder, header) + std::string(suffix);
}

void Journal::record(const InputBatch& batch, const World& world) {
  ++ticks_recorded_;
  if (unwritten_count_++ == 0) first_unwritten_ = world.tick();
  put_varint(unwritten_, batch.inputs().size());
  for (const InputBatch::Input& input : batch.inputs()) {
    const Type& type = *blueprint_->game().messages[input.message].type;
    put_varint(unwritten_, static_cast<std::uint32_t>(input.player));
    put_varint(unwritten_, input.target.value());
    put_varint(unwritten_, world.tick() - std::min(input.seen, world.tick()));
    put_varint(unwritten_, input.message);
    // Payloads are packed, and the codec needs them aligned. The largest is an answer, of two messages.
    alignas(std::max_align_t) std::array<char, 3 * kMessageBytesMax> aligned;
    std::memcpy(aligned.data(), batch.payload(input), type.size);
    encode({&type, Audience::server}, aligned.data(), unwritten_);
    if (input.message != detail::kJoined) continue;
    roster_.note_join(input.player, joining_[input.player]);
    Roster::put_digest(unwritten_, joining_[input.player]);
    joining_.erase(input.player);
  }
  roster_.note_tick(batch, world);
}

void Journal::flush(const World& world) {
  guarded([&] { write(false); });
  if (is_ready(sync_)) await_sync();
  start_due_work(world);
  // Its records go out with the next ticks, which saves a write.
  if (is_ready(digest_)) await_digest();
  if (file_ && world.tick() >= next_sync_ && !sync_.valid()) {
    next_sync_ = world.tick() + blueprint_->ticks_in(common_->settings->sync_seconds);
    start_sync();
  }
}

void Journal::write(bool whole_checkpoint) {
  if (unwritten_count_ != 0) {
    payload_.clear();
    put_varint(payload_, first_unwritten_);
    put_varint(payload_, std::exchange(unwritten_count_, 0));
    payload_ += unwritten_;
    unwritten_.clear();
    put_journal_record(out_, chain_, RecordKind::ticks, payload_);
    if (carried_) carried_->push_back(payload_);
  }
  while (!outgoing_.checkpoint.empty()) {
    if (put_piece(out_, chain_, outgoing_.tick, outgoing_.checkpoint, pieces_written_++)) outgoing_ = {};
    if (!whole_checkpoint) break;
  }
  std::swap(out_, payload_);
  out_.clear();
  file_bytes_ += payload_.size();
  if (file_ && !payload_.empty()) common_->disk->append(file_, payload_);
}

void Journal::start_due_work(const World& world) {
  if (digest_.valid() || !outgoing_.checkpoint.empty() || world.tick() < next_hash_) return;
  const JournalSettings& settings = *common_->settings;
  next_hash_ = world.tick() + blueprint_->ticks_in(settings.hash_seconds);
  Purpose purpose = world.tick() >= next_checkpoint_ ? Purpose::checkpoint : Purpose::hash;
  const bool may_roll = !common_->folder.empty();
  if (may_roll &&
      (file_ ? file_bytes_ >= settings.file_bytes_max && world.tick() >= next_roll_ : purpose == Purpose::checkpoint))
    purpose = Purpose::next_file;
  if (!file_ && purpose != Purpose::next_file) return;
  if (purpose != Purpose::hash) next_checkpoint_ = world.tick() + blueprint_->ticks_in(settings.checkpoint_seconds);
  carried_.reset();
  if (purpose == Purpose::next_file) {
    next_header_ = header_;
    ++next_header_.part;
    carried_.emplace();
  }
  digest_ = (purpose == Purpose::next_file ? common_->syncer : common_->encoder)
                ->run(digest_job(world, purpose, next_header_));
}

std::function<Journal::Digest()> Journal::digest_job(const World& world, Purpose purpose, Header next_header) const {
  std::string seats;
  if (purpose != Purpose::hash) roster_.put(seats);
  const std::string draft = purpose == Purpose::next_file ? path(next_header, kDraftSuffix) : "";
  return [image = capture(world), seed = header_.seed, blueprint = blueprint_, disk = common_->disk,
          seats = std::move(seats), purpose, next_header = std::move(next_header), draft] {
    const std::string encoded = encode_image(image, blueprint->game());
    Digest digest{image.tick, hash_image(encoded, seed)};
    if (purpose == Purpose::hash) return digest;
    digest.checkpoint = compress(seats + encoded);
    if (purpose == Purpose::checkpoint) return digest;
    std::string bytes = file_start(next_header, digest.next_chain);
    for (std::size_t number = 0; !put_piece(bytes, digest.next_chain, digest.tick, digest.checkpoint, number);)
      ++number;
    digest.next_bytes = bytes.size();
    digest.next_file = disk->open(draft, 0);
    disk->append(digest.next_file, bytes);
    disk->sync(digest.next_file);
    return digest;
  };
}

void Journal::await_digest() {
  const bool drafting = carried_.has_value();
  try {
    take_digest(digest_.get());
  } catch (const std::exception& error) {
    carried_.reset();
    if (!drafting || !file_) return fail(error.what());
    log::limited(LogLevel::error, "the journal of room {} stays in its file for now: {}", quote(header_.room),
                 error.what());
    next_roll_ = next_checkpoint_;
  }
}

void Journal::take_digest(Digest digest) {
  if (digest.next_file) return switch_file(std::move(digest));
  std::string payload;
  put_varint(payload, digest.tick);
  put_fixed(payload, digest.hash);
  put_journal_record(out_, chain_, RecordKind::hash, payload);
  outgoing_ = std::move(digest);
  pieces_written_ = 0;
}

/// The new file is whole and live before the old one ends, so a crash at any point leaves one to restore from.
void Journal::switch_file(Digest digest) {
  std::string bytes;
  const std::vector<std::string> carried = *std::exchange(carried_, std::nullopt);
  for (const std::string& ticks : carried) put_journal_record(bytes, digest.next_chain, RecordKind::ticks, ticks);
  common_->disk->append(digest.next_file, bytes);
  common_->disk->rename(path(next_header_, kDraftSuffix), path(next_header_, kLiveSuffix));
  // Trouble with the old file is no reason to give up the new.
  common_->syncer->run([retire = close_file(Ending::continued), room = header_.room] {
    try {
      retire();
    } catch (const Error& error) {
      log::limited(LogLevel::warn, "an earlier part of the journal of room {}: {}", quote(room), error.what());
    }
  });

  if (!std::exchange(failure_, {}).empty())
    log::limited(LogLevel::info, "the journal of room {} works again, from tick {}", quote(header_.room), digest.tick);
  header_ = next_header_;
  file_ = std::move(digest.next_file);
  chain_ = digest.next_chain;
  // A checkpoint that is itself over the limit must not roll the file at once.
  file_bytes_ = std::min<std::size_t>(digest.next_bytes, common_->settings->file_bytes_max / 2) + bytes.size();
  out_.clear();
  folder_synced_ = false;
  next_sync_ = 0;
}

std::function<void()> Journal::close_file(Ending ending) {
  std::string payload;
  put_varint(payload, static_cast<std::uint8_t>(ending));
  guarded([&] {
    write(true);
    put_journal_record(out_, chain_, RecordKind::end, payload);
    write(true);
  });
  return [disk = common_->disk, file = std::exchange(file_, nullptr), live = path(header_, kLiveSuffix),
          over = path(header_, kJournalSuffix)] {
    // Renaming first keeps a file that is over from being restored, even if its end could not be written.
    if (over != live) disk->rename(live, over);
    if (file) disk->sync(file);
    disk->sync_folder_of(live);
  };
}

void Journal::start_sync() {
  if (!file_) return;
  ticks_syncing_ = ticks_recorded_ - unwritten_count_;
  sync_ = common_->syncer->run([disk = common_->disk, file = file_, live = path(header_, kLiveSuffix),
                                with_folder = !std::exchange(folder_synced_, true)] {
    disk->sync(file);
    if (with_folder) disk->sync_folder_of(live);
  });
}

/// Brings the file up to date with the background's work, waiting for it.
void Journal::settle() {
  guarded([&] { write(true); });
  if (digest_.valid()) await_digest();
  guarded([&] { write(true); });
}

void Journal::save(const World& world) {
  settle();
  next_hash_ = next_checkpoint_ = 0;
  start_due_work(world);
  settle();
  await_sync();
  start_sync();
}

void Journal::await_sync() {
  if (!sync_.valid()) return;
  guarded([&] {
    sync_.get();
    ticks_synced_ = ticks_syncing_;
  });
}

void Journal::end(Ending ending, const World* world) {
  guarded([&] { write(true); });
  // Work that is still in the background is not waited for. A draft that it leaves goes at the next start.
  if (is_ready(digest_)) settle();
  if (world != nullptr && file_) guarded([&] { take_digest(digest_job(*world, Purpose::hash, {})()); });
  sync_ = common_->syncer->run(close_file(ending));
}

}  // namespace tickd
