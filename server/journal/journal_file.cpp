#include "server/journal/journal_file.hpp"

namespace tickd {
namespace {

class RecordTaker {
 public:
  explicit RecordTaker(JournalFile& file) : file_(&file), started_(file.header.part == 1) {}

  bool started() const { return started_; }

  void take(RecordKind kind, Reader in) {
    if (file_->ending) throw Error("a record follows the end");
    if (kind == RecordKind::checkpoint) return take_piece(in);
    if (!started_) throw Error("a later part of a match does not start with a checkpoint");
    if (kind == RecordKind::ticks) {
      const JournalFile::Run run{in.varint(), in.count(in.rest().size(), "the number of ticks"), in.rest()};
      if (run.first != file_->last_tick + 1 || run.count == 0) throw Error("the ticks are out of order");
      file_->runs.push_back(run);
      file_->last_tick += run.count;
    } else if (kind == RecordKind::hash) {
      const Tick tick = in.count(file_->last_tick, "a hash's tick");
      file_->hashes[tick] = in.fixed<std::uint64_t>();
    } else if (kind == RecordKind::end) {
      file_->ending = static_cast<Ending>(in.count(static_cast<std::uint8_t>(Ending::continued), "the ending"));
    } else {
      throw Error("a record is of an unknown kind");
    }
  }

 private:
  /// A checkpoint that a crash cut short is simply never completed.
  void take_piece(Reader& in) {
    const Tick tick = in.count(started_ ? file_->last_tick : Tick{1} << 62U, "a checkpoint's tick");
    const std::uint64_t number = in.varint();
    const bool last = in.varint() != 0;
    if (number == 0) pieces_.clear();
    if (number != pieces_.size() || tick < file_->first_tick) throw Error("a checkpoint is out of order");
    pieces_.push_back(in.rest());
    if (!last) return;
    file_->checkpoints[tick] = std::exchange(pieces_, {});
    if (!std::exchange(started_, true)) file_->first_tick = file_->last_tick = tick;
  }

  JournalFile* file_;
  bool started_;
  std::vector<std::string_view> pieces_;
};

}  // namespace

JournalFile::JournalFile(std::string whole) : bytes(std::move(whole)) {
  RecordReader records(bytes);
  const std::optional<RecordReader::Record> first = records.next();
  if (!first) throw EmptyJournal("the journal ends inside its header");
  if (first->kind != RecordKind::header) throw Error("the journal does not start with a header");
  header = Header::decode(first->payload);
  RecordTaker taker(*this);
  while (const std::optional<RecordReader::Record> record = records.next())
    taker.take(record->kind, Reader(record->payload));
  if (!taker.started()) throw EmptyJournal("the journal ends inside its first checkpoint");
  good_bytes = records.good_bytes();
  chain = records.chain();
}

}  // namespace tickd
