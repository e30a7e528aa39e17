#pragma once

#include <optional>
#include <string>

#include "engine/ops/scalars.h"

namespace ndc::ops {

struct NumberStyle {
  /// Digits after the point. Without it, the fewest that read back exactly.
  std::optional<int> precision = {};

  /// Whether `precision` is only an upper bound.
  bool trim = false;

  /// From this size on, a float has an exponent.
  double exponent_from = 1e16;
};

/// The size from which NumPy gives a scalar an exponent: a short float has no more digits before
/// its point than it holds.
double numpy_exponent_from(DType dtype);

/// The number as Python prints it: `True`, `3`, `2.0`, `1e-05`, `(1+2j)`. `dtype` is the one that
/// it came from, and must read back as.
std::string number_text(const Number& number, DType dtype, const NumberStyle& style = {});

}  // namespace ndc::ops
