#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// The product of stacks of matrices of float32, float64 or uint64, a pair of blocks at a time.
/// They were cast from `dtype`, and the caller casts the result to it.
NodePtr block_product(const NodePtr& left, const NodePtr& right, DType dtype);

/// Whether one matrix is the other's transpose, and half of the work is worth more than mirroring.
bool suits_symmetric_product(const NodePtr& left, const NodePtr& right);

/// For such matrices. It has the bits of block_product().
NodePtr symmetric_product(const NodePtr& left, const NodePtr& right, DType dtype);

}  // namespace ndc::algorithms
