#pragma once

#include "engine/ops/simd/elements.h"

namespace ndc::ops::NDC_ISA {

/// Adding it leaves a whole number in the low bits.
inline constexpr double rounder = 0x1.8p52;

/// Slow kernels go by steps of so many elements.
inline constexpr Index series_step = 64;

/// The operand may be in main memory, and can arrive while earlier steps are computed.
inline void fetch_later_step(const double* x) {
  for (Index i = 0; i < series_step; i += 8) __builtin_prefetch(x + 4 * series_step + i);
}

/// The terms of the sine's or cosine's series from the power `First` to `Last`, over x**First.
template <int First, int Last>
[[gnu::always_inline]] inline double taylor_tail(double square) {
  constexpr double coefficient = [] {
    double factorial = 1;
    for (int factor = 2; factor <= First; ++factor) factorial *= factor;
    return (First / 2 % 2 == 0 ? 1 : -1) / factorial;
  }();
  if constexpr (First == Last) {
    return coefficient;
  } else {
    return __builtin_fma(taylor_tail<First + 2, Last>(square), square, coefficient);
  }
}

}  // namespace ndc::ops::NDC_ISA
