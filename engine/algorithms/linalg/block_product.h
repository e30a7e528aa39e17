#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// The product of stacks of matrices of float32, float64 or uint64, a pair of blocks at a time.
NodePtr block_product(const NodePtr& left, const NodePtr& right);

/// Whether one matrix is the other's transpose, and half of the work is worth more than mirroring.
bool suits_symmetric_product(const NodePtr& left, const NodePtr& right);

/// For such matrices. It has the bits of block_product().
NodePtr symmetric_product(const NodePtr& left, const NodePtr& right);

}  // namespace ndc::algorithms
