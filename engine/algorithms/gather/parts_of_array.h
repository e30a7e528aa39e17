#pragma once

#include "engine/algorithms/sort/distribution.h"

namespace ndc {

/// A 1-D array too large for memory, cut into parts that fit, with the picks that fall into each.
/// Making one deals the picks, whose keys are positions in the array.
class PartsOfArray {
 public:
  PartsOfArray(const Source& array, const Records& picks);

  /// `elements` is a copy, which may be changed. The picks keep their order.
  using Visit =
      std::function<void(const Interval& part, std::byte* elements, const Records& picks)>;
  /// On any thread.
  void for_each(const Visit& visit) const;

  /// Takes a value for each pick as they were dealt, and gives them in their original order.
  void collect(const Source& values, const Census::Emit& emit) const {
    census_.collect(buckets_, values, emit);
  }

 private:
  const Source& array_;
  Census census_;
  std::vector<Census::Bucket> buckets_;
  Records dealt_;
};

}  // namespace ndc
