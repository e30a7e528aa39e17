#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

// The shapes of these depend on the elements of the mask, so it is counted at once.

/// The elements of `array` at which `mask`, of the same size, is not zero, in C order.
NodePtr selected(const NodePtr& array, const NodePtr& mask);

NodePtr flat_nonzero(const NodePtr& mask);

/// For each axis, the positions of the elements that are not zero.
std::vector<NodePtr> nonzero(const NodePtr& mask);

/// For each axis of `shape`, where flat positions in C order lie along it.
std::vector<NodePtr> unraveled(NodePtr positions, const Shape& shape);

}  // namespace ndc::algorithms
