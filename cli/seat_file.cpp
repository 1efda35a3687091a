#include "cli/seat_file.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "client/saved_seat.hpp"
#include "files/text_file.hpp"
#include "net/descriptor.hpp"

namespace tickd {
namespace {

constexpr std::size_t kSeatFileBytesMax = 1024;

}  // namespace

std::string read_seat_file(const std::string& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (status.type() == std::filesystem::file_type::not_found) return "";
  if (!error && !std::filesystem::is_regular_file(status)) throw Error(quote(path) + " is not a regular file");
  std::string seat = read_text_file(path, kSeatFileBytesMax);
  while (seat.ends_with('\n')) seat.pop_back();
  if (!seat.empty()) in_file(path, [&] { parse_seat(seat); });
  return seat;
}

void write_seat_file(const std::string& path, const std::string& seat) {
  const std::string line = seat + '\n';
  std::string draft_path = path + ".XXXXXX";
  const Descriptor draft(mkstemp(draft_path.data()));
  const bool is_written = draft && write(draft.get(), line.data(), line.size()) == static_cast<ssize_t>(line.size());
  const bool is_in_place = is_written && std::rename(draft_path.c_str(), path.c_str()) == 0;
  if (is_in_place) return;
  const std::string cause = std::generic_category().message(errno);
  if (draft) unlink(draft_path.c_str());
  throw Error("cannot save the seat in " + quote(path) + ": " + cause);
}

}  // namespace tickd
