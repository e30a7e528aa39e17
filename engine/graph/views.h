#pragma once

#include <vector>

#include "engine/graph/node.h"

// Rearrangements of elements. None of them copies anything.

namespace ndc::graph {

/// The array of `shape` whose loop reads `array` through `map`.
NodePtr view(const NodePtr& array, Shape shape, IndexMap map);

/// Throws if the array does not broadcast to exactly `shape`.
NodePtr broadcast_to(const NodePtr& array, const Shape& shape);

/// Reverses the axes.
NodePtr transpose(const NodePtr& array);
NodePtr transpose(const NodePtr& array, const std::vector<Index>& axes);

/// `shape`, with any one negative length worked out. Throws unless it has as many elements as
/// `from`.
Shape resolved_shape(const Shape& from, Shape shape);

/// In C order, to the resolved_shape().
NodePtr reshape(const NodePtr& array, Shape shape);

/// Inserts an axis of length 1, which gets the number `axis`.
NodePtr expand_dims(const NodePtr& array, Index axis);

NodePtr flattened(const NodePtr& array);
/// For uses to which the order does not matter: in the one in which the elements are stored.
NodePtr flattened_as_stored(const NodePtr& array);

/// Puts axes of length 1 in front, until there are at least `ndim`.
NodePtr with_ndim(const NodePtr& array, int ndim);

/// A 1-D array as `axis` of one with `ndim` axes.
NodePtr along_axis(const NodePtr& array, int axis, int ndim);

NodePtr swap_axes(const NodePtr& array, Index first, Index second);

/// The other axes keep their order.
NodePtr move_axis(const NodePtr& array, Index from, Index to);

/// Joins `axes` into one, which comes last.
NodePtr merge_last(const NodePtr& array, const Axes& axes);

/// Promotes the parts. Throws unless their shapes differ only along the axis.
NodePtr concatenate(std::vector<NodePtr> parts, Index given_axis);

/// Joins parts of one shape along a new axis.
NodePtr stack(std::vector<NodePtr> parts, Index axis);

/// Stretches each to the shape that they all broadcast to.
std::vector<NodePtr> broadcast_together(std::vector<NodePtr> arrays);

}  // namespace ndc::graph
