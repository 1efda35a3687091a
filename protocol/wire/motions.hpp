#pragma once

#include <array>
#include <memory>

#include "protocol/wire/record.hpp"

namespace tickd {

/// The moving leaves of an entity in view. A position is kept in place, so that an update sweeps one array.
class Motions {
 public:
  explicit Motions(std::size_t count = 0)
      : count_(count), many_(count > kInPlace ? std::make_unique<Motion[]>(count) : nullptr) {}

  std::size_t size() const { return count_; }
  const Motion* data() const { return count_ > kInPlace ? many_.get() : few_.data(); }
  const Motion* begin() const { return data(); }
  const Motion* end() const { return data() + count_; }
  const Motion& operator[](std::size_t index) const { return data()[index]; }
  std::span<Motion> edit() { return {count_ > kInPlace ? many_.get() : few_.data(), count_}; }

 private:
  static constexpr std::size_t kInPlace = 2;

  std::size_t count_;
  std::array<Motion, kInPlace> few_{};
  std::unique_ptr<Motion[]> many_;
};

}  // namespace tickd
