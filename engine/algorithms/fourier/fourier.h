#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// The forward or the inverse discrete Fourier transform, times `scale`.
struct Transform {
  bool is_inverse = false;
  double scale = 1;
  /// Whether short rows are transformed as they are read, for a result that is read only once.
  bool is_lazy = false;
};

/// The first length from there on whose factors are 2, 3 and 5.
Index next_fast_length(Index least);

// These work along the last axis, in single precision if the array has no more, and take n log n
// steps for every length n.

NodePtr fourier_transform(const NodePtr& array, Transform transform);

/// Of a real array: the frequencies that are not negative.
NodePtr half_spectrum(const NodePtr& array, Transform transform);

/// From those: the real array of that length.
NodePtr from_half_spectrum(const NodePtr& half, Index length, Transform transform);

/// Adds the negative frequencies along `axes[0]`, which then has that length, to the transform of a
/// real array along all the `axes`.
NodePtr with_negative_frequencies(const NodePtr& half, const Axes& axes, Index length);

}  // namespace ndc::algorithms
