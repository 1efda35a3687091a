#include "server/journal/compression.hpp"

#include <zstd.h>

#include <array>
#include <memory>
#include <tickd/error.hpp>

namespace tickd {

std::string compress(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  // Zstandard's context is not kept between calls, since each of the journals' many threads would come to hold one.
  const std::size_t size = ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1);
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
