#pragma once

#include <string_view>

#include "engine/base/span.h"
#include "engine/interpreter/values/value.h"

// Operators, by their symbols. On arrays each is a ufunc.
namespace ndc::interpreter {

/// A tuple of numbers counts as an array only beside one.
bool acts_as_array(const Value& value);
bool are_ufunc_operands(const Value& left, const Value& right);

/// `-`, `+`, `~` and `not`.
Value apply_unary(std::string_view symbol, const Value& operand);

/// Arithmetic, bitwise and comparison operators, `in` and `is`.
Value apply_binary(std::string_view symbol, const Value& left, const Value& right);

/// What `left` is after `left symbol= right`. An array keeps its dtype and shape.
Value apply_in_place(std::string_view symbol, const Value& left, const Value& right);

}  // namespace ndc::interpreter
