#pragma once

#include "engine/ops/simd/elements.h"

namespace ndc::ops::NDC_ISA {

/// Adding it leaves a whole number in the low bits.
template <std::floating_point T>
inline constexpr T rounder = std::same_as<T, float> ? 0x1.8p23 : 0x1.8p52;

/// Slow kernels go by steps of so many elements, in a few short loops. The processor overlaps more
/// iterations of those than of one long chain of dependent instructions.
inline constexpr Index series_step = 64;

/// What one of those loops hands to the next.
template <class T>
struct alignas(64) Temporaries : std::array<T, series_step> {};

/// The operand may be in main memory, and can arrive while earlier steps are computed.
template <class T>
void fetch_later_step(const T* x) {
  constexpr Index line = 64 / sizeof(T);
  for (Index i = 0; i < series_step; i += line) __builtin_prefetch(x + 32 * line + i);
}

template <std::floating_point T>
[[gnu::always_inline]] inline T fused_multiply_add(T x, std::type_identity_t<T> y,
                                                   std::type_identity_t<T> z) {
  if constexpr (std::same_as<T, float>) {
    return __builtin_fmaf(x, y, z);
  } else {
    return __builtin_fma(x, y, z);
  }
}

/// By Horner's rule. The constant term comes first.
template <class T, class... Higher>
[[gnu::always_inline]] inline T polynomial(T x, double constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return static_cast<T>(constant);
  } else {
    return fused_multiply_add(polynomial(x, higher...), x, static_cast<T>(constant));
  }
}

}  // namespace ndc::ops::NDC_ISA
