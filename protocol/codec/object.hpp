#pragma once

#include <cstring>
#include <vector>

#include "protocol/names.hpp"

namespace tickd {

/// A described struct whose type is known only at run time, or nothing.
class Object {
 public:
  Object() = default;
  /// With its default values. A null type makes nothing.
  explicit Object(const Type* type) : Object(type, type != nullptr ? type->defaults() : nullptr) {}
  /// A copy of `bytes`, which need not be aligned.
  Object(const Type* type, const void* bytes) : type_(type) {
    if (type == nullptr) return;
    storage_.resize(type->size / sizeof(std::max_align_t) + 1);
    std::memcpy(data(), bytes, type->size);
  }

  const Type* type() const { return type_; }
  void* data() { return storage_.data(); }
  const void* data() const { return storage_.data(); }

 private:
  // Not max_align_t itself, whose padding a copy need not keep.
  struct alignas(std::max_align_t) Block {
    std::array<char, sizeof(std::max_align_t)> bytes;
  };

  const Type* type_ = nullptr;
  std::vector<Block> storage_;
};

}  // namespace tickd
