#pragma once

#include "engine/graph/node.h"
#include "engine/storage/buffer.h"

namespace ndc::graph {

/// Where NumPy would have an array's elements. A view has its own from the start, so it does not
/// change when ndc materialises a copy.
struct Placement {
  Strides strides;          ///< In bytes.
  bool is_in_file = false;  ///< The array is a file's, or a view of one.
  /// What supplies the memory if this array, and not just one made from it, is materialised.
  AllocatorPtr allocator = nullptr;

  bool operator==(const Placement&) const = default;
};

/// By default, that of a leaf's source, and otherwise that of a new array in C order.
Placement placement_of(const Node& array);

/// The same elements with another placement. Whoever else has the node sees no change.
NodePtr placed(NodePtr array, Placement placement);

/// As a new array, whose elements lie in C order, or in `order`.
NodePtr as_new_array(NodePtr array);
NodePtr as_new_array(NodePtr array, const Axes& order);

/// The axes from the largest stride to the smallest.
Axes stride_order(const Node& array);

/// Whether the elements lie in C order, without gaps.
bool is_contiguous(const Node& array);

/// What reshaping gives: a view where strides can describe one, and otherwise a new array.
Placement reshaped_placement(const Node& array, const Shape& shape);

}  // namespace ndc::graph
