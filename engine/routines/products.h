#pragma once

#include "engine/graph/node.h"

namespace ndc {

/// `left @ right`, streamed in blocks.
NodePtr matmul(const NodePtr& left, const NodePtr& right);

/// For 1-D arrays: the sum of `x[i + j] * weights[j]`, at each `i` where all of those exist. The
/// weights must fit in memory.
NodePtr sliding_products(const NodePtr& x, const NodePtr& weights);

}  // namespace ndc
