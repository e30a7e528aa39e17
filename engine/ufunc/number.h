#pragma once

#include <cstddef>
#include <string>
#include <variant>

#include "engine/core/dtype.h"

namespace ndc {

__extension__ using Int128 = __int128;

/// Laid out as complex128. <complex> would slow the build of every file that sees a Number.
struct ComplexNumber {
  double real = 0;
  double imag = 0;

  bool operator==(const ComplexNumber&) const = default;
};

/// A plain number, as in Python. It is weak: it takes its dtype from the arrays that it meets.
using Number = std::variant<bool, Int128, double, ComplexNumber>;

/// The dtype that a number has on its own.
DType default_dtype(const Number& number);

/// The ends of an integer dtype's range.
Int128 lowest(DType dtype);
Int128 highest(DType dtype);

/// Whether an integer dtype can hold `value`.
bool fits(Int128 value, DType dtype);

/// The real part, rounded to float64.
double real_value(const Number& number);

/// The whole part, as Python's `int` gives it. Throws for NaN, infinity and complex numbers.
Int128 integer_value(const Number& number);

bool is_nonzero(const Number& number);

/// Converts as NumPy converts a Python number: it throws rather than wrap or drop an imaginary
/// part.
void store_number(const Number& number, DType dtype, std::byte* out);

/// Exact for every dtype.
Number load_number(DType dtype, const std::byte* data);

/// The value that `number` has once it is stored as `dtype`.
Number rounded_to(const Number& number, DType dtype);

std::string integer_text(Int128 value);

}  // namespace ndc
