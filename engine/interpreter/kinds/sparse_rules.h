#pragma once

#include "engine/interpreter/kinds/sparse.h"

// What sparse arrays answer under each Method. Each gives nothing to decline.

namespace ndc {

/// `call` and `call_on_first`.
std::optional<Value> sparse_elementwise(const Request& request);

/// `compare_each` and `compare_whole`.
std::optional<Value> sparse_comparison(const Request& request);

std::optional<Value> sparse_reduction(const Request& request);

/// `subscript` and `pick`.
std::optional<Value> sparse_part(const Request& request);

/// A plain scalar if the selection has no axes.
Value sparse_selected(const Value& array, const Selection& selection);

/// Zeros of the array's dtype, of that shape, for finding what the plain function would give.
NodePtr zeros_as(const Value& array, const Shape& shape);

}  // namespace ndc
