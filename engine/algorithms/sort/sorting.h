#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

// All of these work along the last axis, of any length. NaN is the largest value.

/// Of the two zeros, the negative one comes first.
NodePtr sorted(const NodePtr& array);
/// The two zeros keep their order, and so do NaNs.
NodePtr stably_sorted(const NodePtr& array);

/// The positions that would sort the array. Equal elements keep their order.
NodePtr sorting_positions(const NodePtr& array);

/// Each of `ranks`, which are in range, gets the element that sorting would put there, with no
/// larger one before it and no smaller one after.
NodePtr partitioned(const NodePtr& array, const std::vector<Index>& ranks);
NodePtr partitioning_positions(const NodePtr& array, const std::vector<Index>& ranks);

/// `sorted(array)[ranks]`, where each row may have its own `ranks`: int64, and in range.
NodePtr at_ranks(const NodePtr& array, const NodePtr& ranks);

/// The `count` largest elements, largest first, and their positions. The earlier of equal ones
/// wins.
std::vector<NodePtr> largest(const NodePtr& array, Index count);

/// Sorts by the last key, then the one before it, and so on. There is at least one.
NodePtr lexical_positions(const std::vector<NodePtr>& keys);

}  // namespace ndc::algorithms
