#pragma once

#include "engine/ops/simd/series.h"
#include "engine/ops/simd/sleef.h"

// The exponential of float64, within an ulp. It is inlined, and is faster than SLEEF's.

namespace ndc::ops::NDC_ISA {

/// For at most `series_step` elements.
[[gnu::always_inline]] inline void quick_exps(const double* x, double* out, Index count) {
  constexpr std::array ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  constexpr double bias = 1023;
  Temporaries<double> shifted;
  Temporaries<double> high;
  Temporaries<double> low;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    // Past these the result is 0 or infinity. NaN passes through.
    double power = x[i] < -746 ? -746 : x[i];
    power = power > 710 ? 710 : power;
    shifted[i] = __builtin_fma(power, 1 / ln2[0], rounder + 2 * bias);
    const double doublings = shifted[i] - (rounder + 2 * bias);
    high[i] = __builtin_fma(-doublings, ln2[0], power);
    low[i] = doublings * -ln2[1];
  }
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const double rest = high[i] + low[i];
    const double square = rest * rest;
    const double even =
        polynomial(square, 1. / 2, 1. / 24, 1. / 720, 1. / 40320, 1. / 3628800, 1. / 479001600);
    const double odd = polynomial(square, 1. / 6, 1. / 120, 1. / 5040, 1. / 362880, 1. / 39916800,
                                  1. / 6227020800);
    high[i] += __builtin_fma(square, __builtin_fma(odd, rest, even), low[i]);
  }
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    // At the ends of the range the power of two is no float64, but two factors of it are.
    const double doublings = shifted[i] - (rounder + 2 * bias);
    const auto first =
        __builtin_bit_cast(std::uint64_t, __builtin_fma(doublings, 0.5, rounder + bias)) << 52;
    const auto second = (__builtin_bit_cast(std::uint64_t, shifted[i]) << 52) - first;
    out[i] = (1 + high[i]) * __builtin_bit_cast(double, first) * __builtin_bit_cast(double, second);
  }
}

/// The block form. `Otherwise` has float32, and processors without fused multiply-add.
template <class Otherwise>
struct ByQuickExp {
  static void apply_block(const float* x, float* out, Index count) {
    Otherwise::apply_block(x, out, count);
  }

  static void apply_block(const double* x, double* out, Index count) {
#ifdef __FP_FAST_FMA
    for (; count > 0; count -= series_step, x += series_step, out += series_step) {
      fetch_later_step(x);
      quick_exps(x, out, count < series_step ? count : series_step);
    }
#else
    Otherwise::apply_block(x, out, count);
#endif
  }
};

}  // namespace ndc::ops::NDC_ISA
