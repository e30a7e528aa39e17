#pragma once

#include "engine/graph/node.h"

namespace ndc::graph {

/// Adds `before` and `after` zeros along the axis.
NodePtr zero_padded(const NodePtr& array, int axis, Index before, Index after);

}  // namespace ndc::graph
