#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

namespace tickd {

/// Equal-sized items that start as zeros, and move only when it grows. The system backs only the pages that get used.
class ZeroedArray {
 public:
  ZeroedArray(std::size_t count, std::size_t item_bytes)
      : bytes_(static_cast<char*>(std::calloc(count + 1, item_bytes == 0 ? 1 : item_bytes))),
        item_bytes_(item_bytes),
        count_(count) {
    if (!bytes_) throw std::bad_alloc();
  }

  void* operator[](std::size_t index) const { return bytes_.get() + index * item_bytes_; }

  void grow_to(std::size_t count) {
    if (count <= count_) return;
    ZeroedArray larger(std::max(count, 2 * count_), item_bytes_);
    std::memcpy(larger[0], bytes_.get(), count_ * item_bytes_);
    *this = std::move(larger);
  }

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  std::unique_ptr<char, Free> bytes_;
  std::size_t item_bytes_;
  std::size_t count_;
};

}  // namespace tickd
