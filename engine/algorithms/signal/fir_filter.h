#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

// These stream `x`, and need the weights in memory. Integers are exact, and floats are summed in
// double precision. Every weight takes part, so a NaN spreads through those that are zero too.

/// The sum of `x[i + j] * weights[j]`, at each `i` where all of those exist. The weights lie along
/// the last axes of `x`, and are neither empty nor longer than those.
NodePtr sliding_products(const NodePtr& x, const NodePtr& weights);

/// Along the last axis, for a `bank` of shape (up, taps): the sum of `x[i * down / up + j] *
/// bank[i * down % up, j]`, for each `i` below `count`. All of those must exist.
NodePtr polyphase_products(const NodePtr& x, const NodePtr& bank, Index down, Index count);

}  // namespace ndc::algorithms
