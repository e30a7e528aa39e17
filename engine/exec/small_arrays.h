#pragma once

#include "engine/graph/node.h"

namespace ndc::exec {

/// While it lives, ufuncs, reductions and joins of small arrays in memory are computed as their
/// nodes are made. They give the same elements as a plan would, which takes far longer to make.
EagerEvaluation evaluate_small_arrays();

/// Writes such an array, or a view of one. False for any other.
bool write_small_array(const NodePtr& array, Sink& sink);

/// `left @ right` for such arrays of floats with one or two axes that line up. Null for any
/// others.
NodePtr small_product(const NodePtr& left, const NodePtr& right);

}  // namespace ndc::exec
