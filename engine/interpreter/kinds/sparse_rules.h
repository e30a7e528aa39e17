#pragma once

#include "engine/interpreter/kinds/sparse.h"

// What sparse arrays answer under each Method. Each gives nothing to decline. The rules that are
// particular to one function are in its Traits.

namespace ndc::interpreter {

/// `call` and `call_on_first`.
std::optional<Value> sparse_elementwise(const Request& request);

/// `compare_each` and `compare_whole`.
std::optional<Value> sparse_comparison(const Request& request);

/// The call for a subject without elements, which costs nothing as a plain array.
Value on_empty_subject(const Request& request);

/// `subscript` and `take`.
std::optional<Value> sparse_part(const Request& request);

/// A plain scalar if the selection has no axes.
Value sparse_selected(const Value& array, const Selection& selection);

/// Zeros of the array's dtype, in that shape.
NodePtr zeros_as(const Value& array, const Shape& shape);

}  // namespace ndc::interpreter
