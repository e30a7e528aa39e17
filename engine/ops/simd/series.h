#pragma once

#include "engine/ops/simd/elements.h"

namespace ndc::ops::NDC_ISA {

/// Adding it leaves a whole number in the low bits.
inline constexpr double rounder = 0x1.8p52;

/// Slow kernels go by steps of so many elements, in a few short loops. The processor overlaps more
/// iterations of those than of one long chain of dependent instructions.
inline constexpr Index series_step = 64;

/// What one of those loops hands to the next.
template <class T>
struct alignas(64) Temporaries : std::array<T, series_step> {};

/// The operand may be in main memory, and can arrive while earlier steps are computed.
inline void fetch_later_step(const double* x) {
  for (Index i = 0; i < series_step; i += 8) __builtin_prefetch(x + 4 * series_step + i);
}

/// By Horner's rule. The constant term comes first.
template <class... Higher>
[[gnu::always_inline]] inline double polynomial(double x, double constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return __builtin_fma(polynomial(x, higher...), x, constant);
  }
}

}  // namespace ndc::ops::NDC_ISA
