#pragma once

#include <vector>

#include "engine/graph/node.h"

// Rearrangements of elements. None of them copies anything.

namespace ndc {

/// The array of `shape` whose loop reads `array` through `map`.
NodePtr view(const NodePtr& array, Shape shape, IndexMap map);

/// Throws if the array does not broadcast to exactly `shape`.
NodePtr broadcast_to(const NodePtr& array, const Shape& shape);

/// Reverses the axes.
NodePtr transpose(const NodePtr& array);
NodePtr transpose(const NodePtr& array, const std::vector<Index>& axes);

/// In C order. One length may be negative, to be worked out from the others.
NodePtr reshape(const NodePtr& array, Shape shape);

/// Inserts an axis of length 1, which gets the number `axis`.
NodePtr expand_dims(const NodePtr& array, Index axis);

/// The parts must have one dtype, and shapes that differ only along `axis`.
NodePtr concatenate(std::vector<NodePtr> parts, int axis);

}  // namespace ndc
