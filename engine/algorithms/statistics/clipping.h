#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// Sigma clipping: values that lie too far from the centre are dropped, and the centre and the
/// spread are taken again from the rest, until none is dropped.
struct Clipping {
  double below;  ///< How far a value may lie under the centre, in spreads.
  double above;
  Index most_rounds;
  bool centres_on_mean = false;  ///< If not, on the median.
  bool spreads_by_mad = false;   ///< If not, by the standard deviation.
};

/// The median absolute deviation of the standard normal distribution.
inline constexpr double normal_mad = 0.6744897501960817;

/// The lower and the upper bound of the last round, as float64 along the last axis, from one pass
/// over rows of float32 or float64. Only finite values count. A row must be short enough to sort on
/// one thread.
NodePtr clipping_bounds(const NodePtr& rows, const Clipping& clipping);

}  // namespace ndc::algorithms
