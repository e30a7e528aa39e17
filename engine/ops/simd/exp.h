#pragma once

#include "engine/ops/simd/series.h"
#include "engine/ops/simd/sleef.h"

// The exponential of float64, within an ulp. It is inlined, and takes 60% of SLEEF's time.

namespace ndc::ops::NDC_ISA {

[[gnu::always_inline]] inline double quick_exp(double x) {
  constexpr std::array ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  constexpr double bias = 1023;
  // Past these the result is 0 or infinity. NaN passes through.
  x = x < -746 ? -746 : x;
  x = x > 710 ? 710 : x;
  const double shifted = __builtin_fma(x, 1 / ln2[0], rounder + 2 * bias);
  const double doublings = shifted - (rounder + 2 * bias);

  const double exact = __builtin_fma(-doublings, ln2[0], x);
  const double low = doublings * -ln2[1];
  const double rest = exact + low;
  // With a negative square, the series of the sine and cosine have terms of one sign.
  const double square = -rest * rest;
  const double tail = __builtin_fma(taylor_tail<3, 13>(square), rest, taylor_tail<2, 12>(square));
  const double unscaled = 1 + (exact + __builtin_fma(square, tail, low));

  // At the ends of the range the power of two is no float64, but two factors of it are.
  const auto first =
      __builtin_bit_cast(std::uint64_t, __builtin_fma(doublings, 0.5, rounder + bias)) << 52;
  const auto second = (__builtin_bit_cast(std::uint64_t, shifted) << 52) - first;
  return unscaled * __builtin_bit_cast(double, first) * __builtin_bit_cast(double, second);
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
      const Index part = count < series_step ? count : series_step;
      fetch_later_step(x);
#pragma omp simd
      for (Index i = 0; i < part; ++i) out[i] = quick_exp(x[i]);
    }
#else
    Otherwise::apply_block(x, out, count);
#endif
  }
};

}  // namespace ndc::ops::NDC_ISA
