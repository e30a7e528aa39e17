#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "engine/graph/node.h"
#include "engine/types/scalar.h"

namespace ndc::graph {

struct Slice {
  std::optional<Index> start = {};
  std::optional<Index> stop = {};
  std::optional<Index> step = {};

  /// The positions that Python would select. The step may be negative, and the count 0.
  Interval within(Index length) const;
};
struct NewAxis {};
struct Ellipsis {};

/// One item of a basic index.
using Subscript = std::variant<Index, Slice, NewAxis, Ellipsis>;

/// What a basic index, or another view, takes from an array.
struct Selection {
  struct Part {
    Interval positions;         ///< The step may be negative, and the count 0.
    int axis = AxisMap::fixed;  ///< Of the result. It is `fixed` if the result lacks this axis.
  };

  Shape shape;
  std::vector<Part> parts;  ///< For each axis of the array.

  IndexMap map() const;
};

Selection selection_of(const Shape& shape, std::vector<Subscript> subscripts);

/// A negative position counts from the end.
void require_in_bounds(Int128 position, Index axis, Index length);

/// `array[subscripts]`.
NodePtr subscript(const NodePtr& array, const std::vector<Subscript>& subscripts);

/// What `array` is after `array[subscripts] = value`. The value is cast unsafely and broadcast.
NodePtr with_assigned(const NodePtr& array, const std::vector<Subscript>& subscripts,
                      const NodePtr& value);

/// `array[:, :, .., item]`, with `item` on `axis`.
NodePtr subscript_axis(const NodePtr& array, Index axis, const Subscript& item);

NodePtr slice_along(const NodePtr& array, Index axis, std::optional<Index> start,
                    std::optional<Index> stop = {});
NodePtr reversed_along(const NodePtr& array, Index axis);

/// The first `count` elements of a 1-D array that starts again at its end.
NodePtr cycled(const NodePtr& array, Index count);

/// A value for an assignment to a part of `shape`. Leading axes of length 1 are dropped.
NodePtr fitted_to(const NodePtr& value, const Shape& shape);

}  // namespace ndc::graph
