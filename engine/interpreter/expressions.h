#pragma once

#include "engine/exec/materialize.h"
#include "engine/interpreter/exceptions.h"
#include "engine/interpreter/scope.h"
#include "parser/tree.h"

namespace ndc::interpreter {

/// The value of an expression. Arrays stay lazy unless a branch or an index depends on them. A call
/// may rebind variables, as `out=a` does.
Value evaluate(const Syntax& expression, Scope& scope);

/// Every new value passes through here, which keeps all graphs shallow.
template <class Step>
Value produce(const Span& span, Step step) {
  return with_span(span, [&] {
    Value value = step();
    if (const auto* array = value.as<NodePtr>()) exec::limit_growth(*array);
    if (is_in_try()) exec::compute_fallible_arrays();
    return value;
  });
}

/// What is between the brackets of a subscript. Keywords make a dict.
Value evaluate_index(const Syntax& index, Scope& scope);

/// The items that a comprehension gives, up to the first for which `is_last`, if set, holds.
std::vector<Value> comprehension_items(const Syntax& comprehension, Scope& scope,
                                       bool (*is_last)(const Value&) = nullptr);

/// The group after a `**`.
Value evaluate_mapping(const Syntax& double_starred, Scope& scope);

/// Adds an item's value, or all its values if it is starred.
void append_item(const Syntax& item, Scope& scope, std::vector<Value>& items);

/// Whether a condition holds. An Error points at it.
bool truth_of(const Syntax& condition, Scope& scope);

/// As evaluate() for a name, where it is not yet known which part of the value will be read.
Value variable_value(const Syntax& name, Scope& scope);

}  // namespace ndc::interpreter
