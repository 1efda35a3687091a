#pragma once

#include <cstdlib>
#include <memory>
#include <new>

namespace tickd {

/// Equal-sized items that start as zeros and never move. The system backs only the pages that get used, so a
/// generous capacity costs address space, not memory.
class ZeroedArray {
 public:
  ZeroedArray(std::size_t count, std::size_t item_bytes)
      : bytes_(static_cast<char*>(std::calloc(count + 1, item_bytes == 0 ? 1 : item_bytes))), item_bytes_(item_bytes) {
    if (!bytes_) throw std::bad_alloc();
  }

  void* operator[](std::size_t index) const { return bytes_.get() + index * item_bytes_; }

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  std::unique_ptr<char, Free> bytes_;
  std::size_t item_bytes_;
};

}  // namespace tickd
