#pragma once

#include "engine/algorithms/sparse/sparse_array.h"
#include "engine/graph/indexing.h"

// Rearrangements of a sparse array's elements.

namespace ndc::algorithms {

/// The selection's shape has at least one axis.
SparseArray select(const SparseArray& array, const Selection& selection);

SparseArray transpose(const SparseArray& array, const Axes& order);

/// `shape` has the same number of elements, and at least one axis.
SparseArray reshape(const SparseArray& array, const Shape& shape);

/// The array must broadcast to `shape`.
SparseArray broadcast_to(const SparseArray& array, const Shape& shape);

/// The slices along an axis at `indices`, which are 1-D, int64 and in range.
SparseArray take(const SparseArray& array, int axis, const NodePtr& indices);

/// Throws unless their shapes differ only along the axis.
SparseArray concatenate(const std::vector<SparseArray>& parts, Index axis);

}  // namespace ndc::algorithms
