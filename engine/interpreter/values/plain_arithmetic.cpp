#include "engine/interpreter/values/plain_arithmetic.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/base/error.h"
#include "engine/ops/resolve.h"

namespace ndc::interpreter {
namespace {

bool is_whole(const Number& number) {
  return std::holds_alternative<Int128>(number) || std::holds_alternative<bool>(number);
}

/// Runs the ufunc's own kernel on one element.
Number by_kernel(const Ufunc& ufunc, std::initializer_list<Number> operands) {
  std::array<OperandType, max_operands> types{};
  std::transform(operands.begin(), operands.end(), types.begin(), [](const Number& operand) {
    return OperandType{default_dtype(operand), true};
  });
  const Loop& loop = resolve_loop(ufunc, std::span(types).first(operands.size()));

  alignas(max_itemsize) std::array<std::array<std::byte, max_itemsize>, max_operands + 1> slots{};
  std::array<const std::byte*, max_operands> inputs{};
  for (std::size_t index = 0; index < operands.size(); ++index) {
    store_number(std::data(operands)[index], loop.inputs[index], slots[index].data());
    inputs[index] = slots[index].data();
  }
  loop.kernel(inputs.data(), slots.back().data(), 1);
  return load_number(loop.output, slots.back().data());
}

void refuse_overflow(bool overflowed) {
  if (!overflowed) return;
  throw Error("the result does not fit in 128 bits")
      .hint("use a float, as in 2.0 ** 200")
      .uncatchable();
}

Int128 checked_sum(Int128 left, Int128 right) {
  refuse_overflow(__builtin_add_overflow(left, right, &left));
  return left;
}

Int128 checked_difference(Int128 left, Int128 right) {
  refuse_overflow(__builtin_sub_overflow(left, right, &left));
  return left;
}

Int128 checked_product(Int128 left, Int128 right) {
  refuse_overflow(__builtin_mul_overflow(left, right, &left));
  return left;
}

Int128 checked_power(Int128 base, Int128 exponent) {
  Int128 result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0) result = checked_product(result, base);
    if (exponent > 1) base = checked_product(base, base);
  }
  return result;
}

Int128 floored_remainder(Int128 left, Int128 right) {
  const Int128 remainder = right == 0 || right == -1 ? 0 : left % right;
  return remainder != 0 && (remainder < 0) != (right < 0) ? remainder + right : remainder;
}

Int128 floored_quotient(Int128 left, Int128 right) {
  if (right == 0 || right == -1) return checked_product(left, right);
  return left / right - (floored_remainder(left, right) != left % right ? 1 : 0);
}

Int128 shifted(Int128 value, Int128 places, bool leftward) {
  if (places < 0) throw Error("a plain integer cannot be shifted by a negative count");
  const int count = static_cast<int>(std::min<Int128>(places, 127));
  if (!leftward) return value >> count;
  refuse_overflow(value != 0 && (places > count || ((value << count) >> count) != value));
  return value << count;
}

/// Rounds once, where dividing two doubles would round three times. Neither may be 0.
double true_quotient(Int128 left, Int128 right) {
  __extension__ using Unsigned = unsigned __int128;
  const auto size = [](Int128 value) { return value < 0 ? -Unsigned(value) : Unsigned(value); };
  const Unsigned divisor = size(right);
  Unsigned quotient = size(left) / divisor;
  Unsigned remainder = size(left) % divisor;
  int exponent = 0;
  for (; quotient < Unsigned{1} << 55; --exponent) {
    quotient = 2 * quotient + 2 * remainder / divisor;
    remainder = 2 * remainder % divisor;
  }
  // The last bit lies below those that decide the rounding, and records that more follows.
  const double result = std::ldexp(static_cast<double>(quotient | (remainder != 0)), exponent);
  return (left < 0) != (right < 0) ? -result : result;
}

std::optional<Int128> exact_integer_result(std::string_view name, Int128 left, Int128 right) {
  if (name == "add") return checked_sum(left, right);
  if (name == "subtract") return checked_difference(left, right);
  if (name == "multiply") return checked_product(left, right);
  if (name == "floor_divide") return floored_quotient(left, right);
  if (name == "remainder") return floored_remainder(left, right);
  if (name == "power" && right >= 0) return checked_power(left, right);
  if (name == "left_shift" || name == "right_shift") {
    return shifted(left, right, name == "left_shift");
  }
  if (name == "bitwise_and") return left & right;
  if (name == "bitwise_or") return left | right;
  if (name == "bitwise_xor") return left ^ right;
  return std::nullopt;
}

/// Rounding to float64 keeps order but merges neighbours, so a tie is decided by comparing
/// integers.
Number compare(const Ufunc& ufunc, const Number& left, const Number& right) {
  const double rounded = real_value(left);
  if (rounded != real_value(right) || !(is_whole(left) || is_whole(right)) ||
      (!(is_whole(left) && is_whole(right)) && std::fabs(rounded) >= 0x1p127)) {
    return by_kernel(ufunc, {rounded, real_value(right)});
  }
  const Int128 first = integer_value(left);
  const Int128 second = integer_value(right);
  return by_kernel(ufunc, {first > second, first < second});
}

/// Python's own `pow` is the C library's, which is more exact than the vector one.
Number real_power(const Ufunc& power, double base, double exponent) {
  const double result = std::pow(base, exponent);
  if (!std::isnan(result) || std::isnan(base) || std::isnan(exponent)) return result;
  return by_kernel(power, {ComplexNumber{base, 0}, exponent});
}

}  // namespace

Number apply_plain(const Ufunc& ufunc, const Number& operand) {
  if (!is_whole(operand)) return by_kernel(ufunc, {operand});
  const Int128 value = integer_value(operand);
  if (ufunc.info.name == "negative" || (ufunc.info.name == "absolute" && value < 0))
    return checked_difference(0, value);
  return ufunc.info.name == "invert" ? ~value : value;
}

Number apply_plain(const Ufunc& ufunc, const Number& left, const Number& right) {
  const std::string_view name = ufunc.info.name;
  if (std::holds_alternative<ComplexNumber>(left) || std::holds_alternative<ComplexNumber>(right)) {
    return by_kernel(ufunc, {left, right});
  }
  if (ufunc.info.promotion == Promotion::comparison) return compare(ufunc, left, right);
  if (is_whole(left) && is_whole(right)) {
    const bool both_bools =
        std::holds_alternative<bool>(left) && std::holds_alternative<bool>(right);
    if (both_bools && name.starts_with("bitwise")) return by_kernel(ufunc, {left, right});
    if (const auto exact = exact_integer_result(name, integer_value(left), integer_value(right))) {
      return *exact;
    }
    if (name == "divide" && is_nonzero(left) && is_nonzero(right)) {
      return true_quotient(integer_value(left), integer_value(right));
    }
  }
  // IEEE 754 leaves a kernel no other answer for these.
  if (name == "add") return real_value(left) + real_value(right);
  if (name == "subtract") return real_value(left) - real_value(right);
  if (name == "multiply") return real_value(left) * real_value(right);
  if (name == "divide") return real_value(left) / real_value(right);
  if (name == "power") return real_power(ufunc, real_value(left), real_value(right));
  return by_kernel(ufunc, {real_value(left), real_value(right)});
}

}  // namespace ndc::interpreter
