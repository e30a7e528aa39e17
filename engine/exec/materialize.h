#pragma once

#include "engine/graph/node.h"

// When an array that could stay lazy is materialised instead, so that laziness costs neither time
// nor memory. No choice here depends on the threads or the budget.

namespace ndc::exec {

/// Anything larger streams, unless its graph is too heavy.
bool is_moderate(const Node& array);

bool is_materialized(const Node& array);

/// How often computing the node computes the other. Ufuncs that fuse share what they read.
Index reads_of(const NodePtr& node, const NodePtr& other);

/// With only headers to go by, the elements are given up instead.
void materialize(const NodePtr& array);

/// Computes the arrays that can fail on their elements, so that they do so now or never.
void compute_fallible_arrays();

/// Materialises the array if its graph has grown so large that planning, or using it again, would
/// cost more than storing it. Calling this on every new value bounds the depth of all graphs.
void limit_growth(const NodePtr& array);

/// For an array that has by now been computed, or decompressed, several times over.
void materialize_if_reused(const NodePtr& array);

/// For an array whose graph keeps a much larger one alive, as `mean(u)` would keep each step's `u`,
/// or reads a file that may close.
void materialize_if_smaller(const NodePtr& array);

/// Whether `next` is a step from `previous`, as in `u = u + dt * f(u)`, that is worth taking now.
bool is_step_from(const NodePtr& previous, const NodePtr& next);

/// Takes such a step, in place if it can, or defers it.
void take_step(const NodePtr& next);

}  // namespace ndc::exec
