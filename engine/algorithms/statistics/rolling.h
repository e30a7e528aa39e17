#pragma once

#include "engine/graph/node.h"
#include "engine/ops/statistic.h"

namespace ndc::algorithms {

// These take float32 or float64, and give the same dtype and shape. What lies beyond the array
// counts as gaps. The cost for each element does not grow with the window, or for a quantile grows
// with its logarithm.

struct RollingWindow {
  int axis = 0;
  Index length = 1;
  Index before = 0;  ///< How many of its elements come before the one that it stands for.
};

NodePtr rolling_statistic(const NodePtr& array, const RollingWindow& window,
                          const Statistic& statistic);

/// By linear interpolation, without NaNs. It is NaN for fewer than `min_count` values.
NodePtr rolling_quantile(const NodePtr& array, const RollingWindow& window, double q,
                         Index min_count);

}  // namespace ndc::algorithms
