#pragma once

#include "engine/interpreter/values/value.h"

// Python's own operators, on strings, tuples, lists and other values that are no arrays.

namespace ndc::interpreter {

/// Whether Python would answer without NumPy.
bool are_plain_to_python(std::string_view symbol, const Value& left, const Value& right);

/// Joins, repeats or compares. Nothing if Python does not define the operator for these.
std::optional<Value> apply_to_plain_values(std::string_view symbol, const Value& left,
                                           const Value& right);

/// `left + right` for two strings or two tuples, in time that follows the length of `right`. False
/// for anything else.
bool concatenate_in_place(Value& left, const Value& right);

/// Throws where Python raises for plain numbers, and does not give `result`, such as an infinity.
void require_python_result(std::string_view symbol, const Number& left, const Number& right,
                           const Number& result);

}  // namespace ndc::interpreter
