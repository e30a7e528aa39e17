#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// NumPy's `take_along_axis`, for int64 positions that are in range and not negative.
NodePtr gather_along(const NodePtr& array, int axis, const NodePtr& positions);

}  // namespace ndc::algorithms
