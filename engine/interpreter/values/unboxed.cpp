#include "engine/interpreter/values/unboxed.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/graph/scalars.h"

namespace ndc::interpreter {
namespace {

enum class Operator : std::uint8_t {
  unresolved,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  remainder,
  power,
  left_shift,
  right_shift,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  other,
};

[[gnu::noinline]] void resolve_operator(const Syntax& symbol) {
  constexpr std::array spellings =
      std::to_array<std::string_view>({"", "+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&",
                                       "|", "^", "<", "<=", ">", ">=", "==", "!="});
  const std::string_view text = symbol.text();
  const auto* found = std::ranges::find(spellings, text);
  if (found == spellings.end() && text.ends_with('='))
    found = std::ranges::find(spellings, text.substr(0, text.size() - 1));
  symbol.cache.key = found - spellings.begin();
}

[[gnu::always_inline]] inline Operator operator_of(const Syntax& symbol) {
  if (symbol.cache.key == 0) resolve_operator(symbol);
  return static_cast<Operator>(symbol.cache.key);
}

bool is_exact_as_real(Unboxed scalar) {
  constexpr std::int64_t limit = std::int64_t{1} << 53;
  return scalar.type() == Unboxed::Type::real ||
         (scalar.whole() >= -limit && scalar.whole() <= limit);
}

template <class T>
[[gnu::always_inline]] inline Unboxed compared(Operator operation, T x, T y, bool is_array) {
  switch (operation) {
    case Operator::less: return Unboxed::of(x < y, is_array);
    case Operator::less_equal: return Unboxed::of(x <= y, is_array);
    case Operator::greater: return Unboxed::of(x > y, is_array);
    case Operator::greater_equal: return Unboxed::of(x >= y, is_array);
    case Operator::equal: return Unboxed::of(x == y, is_array);
    case Operator::not_equal: return Unboxed::of(x != y, is_array);
    default: return {};
  }
}

[[gnu::always_inline]] inline Unboxed on_reals(Operator operation, Unboxed left, Unboxed right,
                                               bool is_array) {
  const double x = left.as_real();
  const double y = right.as_real();
  switch (operation) {
    case Operator::add: return Unboxed::of(x + y, is_array);
    case Operator::subtract: return Unboxed::of(x - y, is_array);
    case Operator::multiply: return Unboxed::of(x * y, is_array);
    default: break;
  }
  if (!is_exact_as_real(left) || !is_exact_as_real(right)) return {};
  if (operation == Operator::divide)
    return y != 0 || is_array ? Unboxed::of(x / y, is_array) : Unboxed();
  if (operation != Operator::power) return compared(operation, x, y, is_array);
  if (is_array) return y == 2 && !right.is_array() ? Unboxed::of(x * x, true) : Unboxed();
  const double power = std::pow(x, y);
  return std::isfinite(power) ? Unboxed::of(power) : Unboxed();
}

[[gnu::always_inline]] inline Unboxed on_integers(Operator operation, Unboxed left, Unboxed right,
                                                  bool is_array) {
  const std::int64_t x = left.whole();
  const std::int64_t y = right.whole();
  std::int64_t result = 1;
  bool declines = false;
  switch (operation) {
    case Operator::add: declines = __builtin_add_overflow(x, y, &result); break;
    case Operator::subtract: declines = __builtin_sub_overflow(x, y, &result); break;
    case Operator::multiply: declines = __builtin_mul_overflow(x, y, &result); break;
    case Operator::divide: return on_reals(operation, left, right, is_array);
    case Operator::floor_divide:
      return y > 0 ? Unboxed::of(x / y - (x % y < 0 ? 1 : 0), is_array) : Unboxed();
    case Operator::remainder:
      return y > 0 ? Unboxed::of(x % y + (x % y < 0 ? y : 0), is_array) : Unboxed();
    case Operator::power:
      declines = y < 0 || y > 62;
      for (std::int64_t done = 0; done < y && !declines; ++done)
        declines = __builtin_mul_overflow(result, x, &result);
      break;
    case Operator::left_shift:
      declines = y < 0 || y > 62 || __builtin_mul_overflow(x, std::int64_t{1} << y, &result);
      break;
    case Operator::right_shift: return y < 0 || y > 62 ? Unboxed() : Unboxed::of(x >> y, is_array);
    case Operator::bitwise_and: result = x & y; break;
    case Operator::bitwise_or: result = x | y; break;
    case Operator::bitwise_xor: result = x ^ y; break;
    default: return compared(operation, x, y, is_array);
  }
  return declines ? Unboxed() : Unboxed::of(result, is_array);
}

Number number_of(Unboxed scalar) {
  if (scalar.type() == Unboxed::Type::real) return scalar.as_real();
  return scalar.type() == Unboxed::Type::boolean ? Number(scalar.whole() != 0)
                                                 : Number(Int128{scalar.whole()});
}

/// Out of line, so that the usual store needs no stack frame.
[[gnu::noinline]] void replace_with_boxed(Unboxed scalar, Value& variable) {
  variable = boxed(scalar);
}

}  // namespace

Unboxed unboxed(DType dtype, const std::byte* element) {
  if (element == nullptr) return {};
  if (dtype == DType::boolean) return Unboxed::of(*element != std::byte{}, true);
  if (dtype != DType::int64 && dtype != DType::float64) return {};
  std::int64_t bits = 0;
  std::memcpy(&bits, element, sizeof bits);
  return {dtype == DType::int64 ? Unboxed::Type::integer : Unboxed::Type::real, bits, true};
}

Unboxed unboxed_array(const Value& value) {
  const auto* array = value.as<NodePtr>();
  if (array == nullptr || (*array)->ndim() > 0 || value.kind() || value.alias()) return {};
  return unboxed((*array)->dtype(), resident_elements(**array));
}

Value boxed(Unboxed scalar) {
  if (!scalar.is_array()) return number_of(scalar);
  const std::int64_t bits = scalar.whole();
  const bool truth = bits != 0;
  if (scalar.type() == Unboxed::Type::boolean)
    return scalar_leaf(DType::boolean, reinterpret_cast<const std::byte*>(&truth));
  return scalar_leaf(scalar.type() == Unboxed::Type::real ? DType::float64 : DType::int64,
                     reinterpret_cast<const std::byte*>(&bits));
}

void store_boxed(Unboxed scalar, Value& variable) {
  Number* const number = variable.as_changeable<Number>();
  if (number == nullptr || scalar.is_array() || variable.metadata_origin()) {
    replace_with_boxed(scalar, variable);
  } else if (scalar.type() == Unboxed::Type::real) {
    *number = scalar.as_real();
  } else if (scalar.type() == Unboxed::Type::integer) {
    *number = Int128{scalar.whole()};
  } else {
    *number = scalar.whole() != 0;
  }
}

Unboxed apply_unboxed(const Syntax& symbol, Unboxed left, Unboxed right) {
  const Operator operation = operator_of(symbol);
  if (left.is_plain_integer() && right.is_plain_integer())
    return on_integers(operation, left, right, false);
  const bool is_array = left.is_array() || right.is_array();
  if (left.type() <= Unboxed::Type::boolean || right.type() <= Unboxed::Type::boolean) {
    // A count, as in `n += a < b`, is the only arithmetic in which all bools are 0 and 1.
    const bool counts = left.has_value() && right.has_value() && left.type() != right.type();
    if (!counts || operation > Operator::multiply) return {};
  }
  return left.type() == Unboxed::Type::real || right.type() == Unboxed::Type::real
             ? on_reals(operation, left, right, is_array)
             : on_integers(operation, left, right, is_array);
}

Unboxed apply_unboxed(const Syntax& symbol, Unboxed operand) {
  if (!operand.has_value()) return {};
  if (operator_of(symbol) != Operator::subtract)
    return symbol.text() == "not" ? Unboxed::of(!operand.is_true()) : Unboxed();
  if (operand.type() == Unboxed::Type::real)
    return Unboxed::of(-operand.as_real(), operand.is_array());
  return operand.type() == Unboxed::Type::integer
             ? on_integers(Operator::subtract, Unboxed::of(std::int64_t{0}), operand,
                           operand.is_array())
             : Unboxed();
}

}  // namespace ndc::interpreter
