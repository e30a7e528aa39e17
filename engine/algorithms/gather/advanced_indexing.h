#pragma once

#include "engine/algorithms/gather/gather.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/indexing.h"

namespace ndc::algorithms {

// NumPy's whole indexing. Positions are checked at once, so that a bad one is reported at its
// place.

/// One item of an index: a basic one, or an array of integers or bools.
using Selector = std::variant<Subscript, NodePtr>;

/// `array[selectors]`.
NodePtr indexed(const NodePtr& array, const std::vector<Selector>& selectors);

/// What `array` is after `array[selectors] = value`.
NodePtr with_indexed(const NodePtr& array, const std::vector<Selector>& selectors,
                     const NodePtr& value);

/// What `array` is after `ufunc.at(array, selectors, values)`.
NodePtr with_applied_at(const Ufunc& ufunc, const NodePtr& array,
                        const std::vector<Selector>& selectors,
                        const std::optional<Operand>& values);

/// Integers as Indices needs them for an axis of `length`, where negative ones count from the end.
NodePtr checked_positions(const NodePtr& positions, int axis, Index length);

/// The lowest and highest elements of an array that is not empty, found in one pass.
std::pair<Number, Number> extremes_of(const NodePtr& array);

/// The indices of `take_along_axis`, for positions that have been checked.
Indices indices_along(const Shape& shape, int axis, const NodePtr& positions);

}  // namespace ndc::algorithms
