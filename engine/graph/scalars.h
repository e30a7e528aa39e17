#pragma once

#include "engine/graph/node.h"

// Single elements are computed at once, since planning one would cost far more than that.

namespace ndc::graph {

/// A 0-d array with a copy of the element.
NodePtr scalar_leaf(DType dtype, const std::byte* element);

/// All the elements, in the order of the source's layout, if the array is a leaf in memory.
const std::byte* resident_elements(const Node& array);

/// The same for the element at a position, which must be in bounds.
const std::byte* resident_element(const Node& array, std::span<const Index> position);

/// Runs the map's kernel on one element of each operand.
NodePtr scalar_result(const op::Map& map, const Loop& loop, const std::byte* const* operands);

}  // namespace ndc::graph
