#pragma once

#include "engine/graph/node.h"

namespace ndc::graph {

/// Each run of `length` elements along `axis`, which gets shorter, along a new last axis. At least
/// one must fit.
NodePtr sliding_windows(const NodePtr& array, int axis, Index length);

/// For a sum or a fold over such windows, the same in a number of steps that follows the logarithm
/// of their length. Sums are then pairwise. Null for any other reduction.
NodePtr as_sliding_reduction(const Node& reduction);

}  // namespace ndc::graph
