#include "engine/graph/faults.h"

#include <cmath>

#include "engine/base/warnings.h"
#include "engine/ops/ufunc.h"

namespace ndc::graph {
namespace {

/// A dtype with room for sums and differences of `dtype`'s values.
DType roomier(DType dtype) {
  return find_dtype(DTypeKind::signed_integer, 2 * itemsize(dtype)).value_or(DType::float64);
}

Error describe_loss(Fault fault, std::string_view operation, DType result) {
  if (fault == Fault::nan_to_integer) {
    return Error("a NaN became {}", result)
        .hint("replace it first, as in nan_to_num(x).astype({})", result);
  }
  if (fault == Fault::overflowed_to_infinity) {
    return Error("a value is too large for {}, and became {}", result,
                 info_of(result).has_infinity ? "infinite" : "NaN")
        .hint("clip the values to finfo({}).max, or use a wider dtype", result);
  }
  if (fault == Fault::lost_imaginary_part) {
    return Error("a complex number became {} and lost its imaginary part", result)
        .hint("take x.real or abs(x) first");
  }
  const std::string range = formatted("{} holds {} to {}", result, integer_text(lowest(result)),
                                      integer_text(highest(result)));
  if (operation == cast_ufunc().info.name) {
    return Error("a value wrapped around on becoming {}", result)
        .hint("{}; clip the values, or use a wider dtype, as in astype({})", range,
              roomier(result));
  }
  return Error("{} wrapped around in {}", operation, result)
      .hint("{}; widen an operand first, as in x.astype({})", range, roomier(result));
}

}  // namespace

void warn_if_infinite_as(const Number& number, DType dtype) {
  if (!is_inexact(dtype) || real_part_of(dtype) == DType::float64) return;
  const auto largest_part = [](const Number& value) {
    const auto* complex = std::get_if<ComplexNumber>(&value);
    return complex != nullptr ? std::max(std::abs(complex->real), std::abs(complex->imag))
                              : std::abs(real_value(value));
  };
  constexpr double fits_any_float = 448;
  const double size = largest_part(number);
  if (size > fits_any_float && (std::isfinite(size) || !info_of(dtype).has_infinity) &&
      !std::isfinite(largest_part(rounded_to(number, dtype))))
    report_fault(Fault::overflowed_to_infinity, cast_ufunc().info.name, dtype, CurrentSpan::get());
}

void report_fault(Fault fault, std::string_view operation, DType result, const Span& span) {
  if (fault == Fault::none) return;
  if (fault == Fault::negative_integer_power) {
    throw Error("an integer array cannot be raised to a negative integer power")
        .at(span)
        .hint("make one of them a float, as in x ** -1.0");
  }
  if (fault == Fault::time_overflow)
    throw Error("the result of {} is out of the range of {}", operation, result)
        .at(span)
        .hint("convert the operands to a longer unit with astype");
  // A cast on saving has the place of the expression that it follows.
  const auto kind =
      2 * static_cast<std::size_t>(fault) + (operation == cast_ufunc().info.name ? 1 : 0);
  warn(
      span, [&] { return describe_loss(fault, operation, result); }, kind);
}

}  // namespace ndc::graph
