#pragma once

#include "engine/algorithms/sort/radix_partition.h"

namespace ndc::algorithms {

/// A 1-D array too large for memory, cut into parts that fit, with the indices that fall into each.
/// Making one radix-partitions the indices, whose keys are positions in the array.
class PartitionedArray {
 public:
  PartitionedArray(const Source& array, const Records& indices, const Settings& settings);

  /// `elements` is a copy, which may be changed. The indices keep their order.
  using Visit =
      std::function<void(const Interval& part, std::byte* elements, const Records& indices)>;
  /// On any thread.
  void for_each(const Visit& visit) const;

  /// Takes a value for each index in partitioned order, and gives them in their original order.
  void collect(const Source& values, const KeyHistogram::Emit& emit) const {
    histogram_.collect(buckets_, values, emit);
  }

 private:
  const Settings& settings_;
  const Source& array_;
  KeyHistogram histogram_;
  std::vector<KeyHistogram::Bucket> buckets_;
  Records partitioned_;
};

}  // namespace ndc::algorithms
