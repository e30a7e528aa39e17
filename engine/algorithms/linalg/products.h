#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

using RealProduct = std::function<NodePtr(const NodePtr&, const NodePtr&)>;

/// Any dtype's sums of `terms` products, from a `product` that knows float32, float64 and uint64.
NodePtr in_any_dtype(std::string_view name, const RealProduct& product, const NodePtr& left,
                     const NodePtr& right, Index terms);

/// Throws unless `@` can sum over an axis of each.
void require_lined_up(const Shape& left, const Shape& right);

/// `left @ right`, streamed in blocks.
NodePtr matmul(const NodePtr& left, const NodePtr& right);

}  // namespace ndc::algorithms
