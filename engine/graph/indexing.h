#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "engine/graph/node.h"

namespace ndc {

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

/// `array[subscripts]`.
NodePtr subscript(const NodePtr& array, const std::vector<Subscript>& subscripts);

/// What `array` is after `array[subscripts] = value`. The value is cast unsafely and broadcast.
NodePtr with_assigned(const NodePtr& array, const std::vector<Subscript>& subscripts,
                      const NodePtr& value);

/// `array[:, :, .., item]`, with `item` on `axis`.
NodePtr subscript_axis(const NodePtr& array, int axis, const Subscript& item);

}  // namespace ndc
