#pragma once

#include "engine/algorithms/sparse/sparse_array.h"

// Products of matrices of one dtype: uint64, or a float one, which gives float64. Eigen keeps a
// pointer for each row, so no axis should be far longer than the values are many.

namespace ndc::algorithms {

NodePtr real_product(const SparseArray& left, const NodePtr& right);

/// It is computed now. Its positions follow from those of the operands alone.
SparseArray real_product(const SparseArray& left, const SparseArray& right);

}  // namespace ndc::algorithms
