#include "server/journal/records.hpp"

#include <xxhash.h>
#include <zstd.h>

#include <array>
#include <memory>

namespace tickd {
namespace {

constexpr std::string_view kMagic = "tickd journal\n";
constexpr std::size_t kLengthAndKindBytes = 5;
constexpr std::size_t kHeadBytes = kLengthAndKindBytes + 4;
constexpr std::size_t kChecksumBytes = 8;

std::uint64_t checksum(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace

std::string journal_magic() {
  std::string bytes(kMagic);
  put_fixed(bytes, kJournalFormat);
  return bytes;
}

void put_journal_record(std::string& out, std::uint64_t& chain, RecordKind kind, std::string_view payload) {
  const std::size_t start = out.size();
  put_fixed(out, static_cast<std::uint32_t>(payload.size()));
  put_fixed(out, static_cast<std::uint8_t>(kind));
  // The head has a checksum of its own, or a damaged length would pass for a torn tail.
  put_fixed(out, static_cast<std::uint32_t>(checksum(std::string_view(out).substr(start), 0)));
  out += payload;
  chain = checksum(std::string_view(out).substr(start), chain);
  put_fixed(out, chain);
}

RecordReader::RecordReader(std::string_view bytes) : bytes_(bytes), position_(kMagic.size() + 4) {
  if (!kMagic.starts_with(bytes.substr(0, kMagic.size()))) throw Error("this is not a tickd journal");
  if (bytes.size() < position_) {
    position_ = bytes.size();
    return;
  }
  const auto format = Reader(bytes.substr(kMagic.size())).fixed<std::uint32_t>();
  // Each format has only added to the last, so one reader serves all.
  if (format == 0 || format > kJournalFormat) {
    throw Error("the journal has format " + std::to_string(format) + ", and this build reads formats 1 to " +
                std::to_string(kJournalFormat) + "; use a newer tickd");
  }
}

std::optional<RecordReader::Record> RecordReader::next() {
  const std::string_view rest = bytes_.substr(position_);
  if (rest.size() < kHeadBytes) return std::nullopt;
  // After a power cut, a file may be longer than what was written to it, and end in zeros.
  const auto damaged = [&](std::size_t end) -> std::optional<Record> {
    if (rest.find_first_not_of('\0', end - 1) == std::string_view::npos) return std::nullopt;
    throw Error("the journal is damaged in the record at byte " + std::to_string(position_));
  };
  Reader in(rest);
  const std::size_t size = in.fixed<std::uint32_t>();
  const auto kind = static_cast<RecordKind>(in.fixed<std::uint8_t>());
  if (in.fixed<std::uint32_t>() != static_cast<std::uint32_t>(checksum(rest.substr(0, kLengthAndKindBytes), 0)))
    return damaged(kHeadBytes);
  if (in.rest().size() < size + kChecksumBytes) return std::nullopt;
  const std::string_view payload = in.take(size);
  const std::uint64_t expected = checksum(rest.substr(0, kHeadBytes + size), chain_);
  if (in.fixed<std::uint64_t>() != expected) return damaged(kHeadBytes + size + kChecksumBytes);
  chain_ = expected;
  position_ += kHeadBytes + size + kChecksumBytes;
  return Record{kind, payload};
}

std::string compress(std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size(), 1);
  if (ZSTD_isError(size) != 0) throw Error(std::string("cannot compress: ") + ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

std::string decompress(std::string_view bytes, std::size_t bytes_max) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  std::string plain;
  for (std::size_t wanted = 1; wanted != 0;) {
    std::array<char, 16384> block;
    ZSTD_outBuffer out{block.data(), block.size(), 0};
    wanted = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(wanted) != 0) throw Error(std::string("cannot decompress: ") + ZSTD_getErrorName(wanted));
    if (wanted != 0 && in.pos == in.size && out.pos < out.size) throw Error("compressed data ends too soon");
    plain.append(block.data(), out.pos);
    if (plain.size() > bytes_max) throw Error("compressed data grows past " + std::to_string(bytes_max) + " bytes");
  }
  return plain;
}

}  // namespace tickd
