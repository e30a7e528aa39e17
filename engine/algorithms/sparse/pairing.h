#pragma once

#include "engine/algorithms/sparse/sparse_array.h"

// What element-wise operations need: one set of positions, and each operand's elements at them.

namespace ndc::algorithms {

/// An array of their one shape with the positions of both, and values that mean nothing.
SparseArray with_positions_of_both(const SparseArray& first, const SparseArray& second);

/// The elements at the positions of `pattern`, to whose shape the array broadcasts.
NodePtr elements_at(const SparseArray& array, const SparseArray& pattern);
NodePtr elements_at(const NodePtr& array, const SparseArray& pattern);

}  // namespace ndc::algorithms
