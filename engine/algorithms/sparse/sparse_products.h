#pragma once

#include "engine/algorithms/sparse/sparse_array.h"

// `@`, as NumPy has it for vectors, matrices and stacks of them. As in SciPy, an element that is
// not stored adds nothing, even beside an infinity or a NaN. The sparse operands must fit in
// memory.

namespace ndc::algorithms {

NodePtr matmul(const SparseArray& left, const NodePtr& right);
NodePtr matmul(const NodePtr& left, const SparseArray& right);

/// Two vectors give shape (1,).
SparseArray matmul(const SparseArray& left, const SparseArray& right);

}  // namespace ndc::algorithms
