#pragma once

#include <algorithm>

#include "engine/base/index.h"

namespace ndc::parallel {

/// The items that one of several owners gets in a block-cyclic distribution.
class Partition {
 public:
  Partition(Index count, Index block, Index owners, Index owner)
      : count_(count), block_(block), owners_(owners), owner_(owner) {}

  /// Chooses a block that is a multiple of `unit`. Long blocks make long reads, and several for
  /// each owner even out parts of an array that differ in cost.
  static Partition balanced(Index count, Index unit, Index owners, Index owner) {
    constexpr Index blocks_per_owner = 16;
    const Index units = std::max<Index>(count / unit / owners / blocks_per_owner, 1);
    return {count, units * unit, owners, owner};
  }

  Index size() const {
    const Index cycle = block_ * owners_;
    return count_ / cycle * block_ + std::clamp<Index>(count_ % cycle - owner_ * block_, 0, block_);
  }

  /// The number among all items of this partition's item `own`.
  Index operator[](Index own) const {
    return (own / block_ * owners_ + owner_) * block_ + own % block_;
  }

  int owner_of(Index item) const { return static_cast<int>(item / block_ % owners_); }

 private:
  Index count_;
  Index block_;
  Index owners_;
  Index owner_;
};

}  // namespace ndc::parallel
