#include "protocol/codec/bytes.hpp"

#include "protocol/text/text.hpp"

namespace tickd {

std::string_view Reader::text(std::size_t bytes_max, const char* length_name) {
  const std::string_view bytes = take(count(bytes_max, length_name));
  if (!is_utf8(bytes)) throw Error("the text is not valid UTF-8");
  return bytes;
}

}  // namespace tickd
