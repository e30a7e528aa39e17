#pragma once

#include <string>
#include <variant>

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

/// The real part, rounded to float64.
double real_value(const Number& number);

/// The whole part, as Python's `int` gives it. Throws for NaN, infinity and complex numbers.
Int128 integer_value(const Number& number);

bool is_nonzero(const Number& number);

std::string integer_text(Int128 value);

}  // namespace ndc
