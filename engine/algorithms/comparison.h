#pragma once

#include "engine/ops/scalars.h"
#include "engine/storage/source.h"

namespace ndc::algorithms {

/// Two elements agree if they are equal, or both NaN, or finite and within either of these bounds.
struct Tolerance {
  double absolute = 0;
  double relative = 0;  ///< To the reference. It adds to `absolute`.
  Index ulps = 0;       ///< Steps of the coarser float dtype. It does not apply to two integers.
};

struct Mismatch {
  Index count = 0;

  /// The element that is furthest past the tolerance, or without one is furthest off; the first of
  /// equals.
  Shape position = {};
  Number reference = false;
  Number other = false;
  double distance = 0;
};

/// The shapes must be equal. The dtypes need not be, and nothing is rounded on the way.
Mismatch compare(const SourcePtr& reference, const SourcePtr& other, const Tolerance& tolerance);

}  // namespace ndc::algorithms
