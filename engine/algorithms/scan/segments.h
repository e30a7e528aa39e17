#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// Folds `array` along an axis, from each of `starts` to just before the same one
/// of `ends`. These are 1-D and int64, and give segments that are in range and not empty. The
/// array has the dtype of the result.
NodePtr fold_segments(const Ufunc& ufunc, const NodePtr& array, int axis, const NodePtr& starts,
                      const NodePtr& ends);

}  // namespace ndc::algorithms
