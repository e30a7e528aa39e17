#pragma once

#include <bit>
#include <cstdint>

#include "engine/interpreter/values/value.h"
#include "parser/tree.h"

namespace ndc::interpreter {

/// A scalar that fits in two registers. The operations below cover the usual cases, with the
/// results of those on Values, and give `none` for any other, such as one that overflows or fails.
class Unboxed {
 public:
  enum class Type : std::uint8_t { none, boolean, integer, real };

  Unboxed() = default;
  /// With `is_array`, it stands for a 0-d array of bool, int64 or float64.
  Unboxed(Type type, std::int64_t bits, bool is_array)
      : bits_(bits), tag_(2 * static_cast<std::uint64_t>(type) + (is_array ? 1 : 0)) {}

  static Unboxed of(bool value, bool is_array = false) {
    return {Type::boolean, value ? 1 : 0, is_array};
  }
  static Unboxed of(std::int64_t value, bool is_array = false) {
    return {Type::integer, value, is_array};
  }
  static Unboxed of(double value, bool is_array = false) {
    return {Type::real, std::bit_cast<std::int64_t>(value), is_array};
  }

  Type type() const { return static_cast<Type>(tag_ / 2); }
  bool is_array() const { return tag_ % 2 != 0; }
  bool is_plain_integer() const { return tag_ == 2 * static_cast<std::uint64_t>(Type::integer); }
  bool has_value() const { return tag_ != 0; }
  /// The value of an integer or a bool, or the bits of a float.
  std::int64_t whole() const { return bits_; }
  double as_real() const {
    return type() == Type::real ? std::bit_cast<double>(bits_) : static_cast<double>(bits_);
  }
  bool is_true() const { return type() == Type::real ? as_real() != 0 : bits_ != 0; }

 private:
  std::int64_t bits_ = 0;
  std::uint64_t tag_ = 0;  ///< A whole word, as narrower fields would be passed through memory.
};

[[gnu::always_inline]] inline Unboxed unboxed(const Number& number) {
  if (const auto* whole = std::get_if<Int128>(&number)) {
    const auto narrow = static_cast<std::int64_t>(*whole);
    return narrow == *whole ? Unboxed::of(narrow) : Unboxed();
  }
  if (const auto* real = std::get_if<double>(&number)) return Unboxed::of(*real);
  const auto* truth = std::get_if<bool>(&number);
  return truth != nullptr ? Unboxed::of(*truth) : Unboxed();
}

Unboxed unboxed_array(const Value& value);

[[gnu::always_inline]] inline Unboxed unboxed(const Value& value) {
  const auto* number = value.as<Number>();
  return number != nullptr ? unboxed(*number) : unboxed_array(value);
}

/// An element of an array in memory.
Unboxed unboxed(DType dtype, const std::byte* element);

/// It must have a value.
Value boxed(Unboxed scalar);
void store_boxed(Unboxed scalar, Value& variable);

/// `symbol` may be that of an update, such as `+=`.
Unboxed apply_unboxed(const Syntax& symbol, Unboxed left, Unboxed right);
Unboxed apply_unboxed(const Syntax& symbol, Unboxed operand);

}  // namespace ndc::interpreter
