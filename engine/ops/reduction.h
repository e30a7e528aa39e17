#pragma once

#include "engine/ops/ufunc.h"

namespace ndc::ops {

/// Up to this length, an output's bits do not depend on which other outputs are computed with it.
inline constexpr Index longest_short_fold = 64;

/// A reduction whose partial results can be merged. Its elements are never small floats, and only
/// a fold takes times or text.
struct Reduction {
  enum class Kind : std::uint8_t {
    /// Floats lose no accuracy with length, and an integer total that does not fit is a Fault.
    sum,
    /// Of float64 or complex128. Partial products neither overflow nor underflow.
    product,
    /// Of float32 or float64: the sum of squared distances from the mean.
    squared_deviations,
    argmin,
    argmax,
    /// With `ufunc`, whose operands may be regrouped and reordered.
    fold,
  };

  Kind kind = Kind::sum;
  const Ufunc* ufunc = nullptr;

  std::string_view name() const;
  /// If so, it must meet the elements of a tile in C order.
  bool needs_positions() const { return kind == Kind::argmin || kind == Kind::argmax; }
  DType result_dtype(DType elements) const;
  /// The size of the partial result for one output.
  Index state_bytes(DType elements) const;
};

}  // namespace ndc::ops
