#pragma once

#include <cstdint>

#include "engine/interpreter/values/value.h"
#include "parser/tree.h"

namespace ndc::interpreter {

/// A scalar that fits in two registers. The operations below cover the usual cases, with the
/// results of those on Values, and give `none` for any other, such as one that overflows or fails.
struct Unboxed {
  enum class Type : std::uint8_t { none, boolean, integer, real };

  Type type = Type::none;
  bool is_array = false;  ///< It stands for a 0-d array of bool, int64 or float64.
  union {
    std::int64_t whole = 0;
    double real;
  };

  static Unboxed of(bool value, bool is_array = false) {
    return {Type::boolean, is_array, {value ? 1 : 0}};
  }
  static Unboxed of(std::int64_t value, bool is_array = false) {
    return {Type::integer, is_array, {value}};
  }
  static Unboxed of(double value, bool is_array = false) {
    return {Type::real, is_array, {.real = value}};
  }

  bool has_value() const { return type != Type::none; }
  bool is_true() const { return type == Type::real ? real != 0 : whole != 0; }
  double as_real() const { return type == Type::real ? real : static_cast<double>(whole); }
};

Unboxed unboxed(const Number& number);
Unboxed unboxed(const Value& value);
/// An element of an array in memory.
Unboxed unboxed(DType dtype, const std::byte* element);

/// It must have a value.
Value boxed(Unboxed scalar);
void store_boxed(Unboxed scalar, Value& variable);

/// `symbol` may be that of an update, such as `+=`.
Unboxed apply_unboxed(const Syntax& symbol, Unboxed left, Unboxed right);
Unboxed apply_unboxed(const Syntax& symbol, Unboxed operand);

}  // namespace ndc::interpreter
