#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// Elements that arrays of positions select along some axes, as in `a[:, rows, columns]`.
struct Indices {
  Axes axes;
  /// For each axis. They are int64, in range and not negative, and broadcast together.
  std::vector<NodePtr> positions;
  /// Where the positions' axes go among the array's other axes.
  int place = 0;
  /// Whether neighbouring indices lie near one another, so that the array can be streamed.
  bool are_local = false;

  /// The shape of the selected elements of an array of `shape`.
  Shape result_shape(const Shape& shape) const;
};

/// Where each selected element lies, in C order, in an array of `shape`.
NodePtr flat_positions(const Shape& shape, const Indices& indices);

NodePtr gather(const NodePtr& array, const Indices& indices);

/// `array[positions]`, for positions that are as Indices needs them.
inline NodePtr gather_rows(const NodePtr& array, const NodePtr& positions) {
  return gather(array, {{0}, {positions}});
}

/// `array[:, :, .., positions]`, for positions that are as Indices needs them and mostly in order.
NodePtr gather_nearby(const NodePtr& array, int axis, const NodePtr& positions);

}  // namespace ndc::algorithms
