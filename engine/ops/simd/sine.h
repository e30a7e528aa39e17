#pragma once

#include "engine/ops/simd/series.h"
#include "engine/ops/simd/sleef.h"

// The sine and cosine of float64, within an ulp. SLEEF's carry twice the precision all the way,
// and take longer.

namespace ndc::ops::NDC_ISA {

/// Up to here, three doubles of pi / 2 leave enough bits in any remainder.
inline constexpr double largest_quick_angle = 0x1p36;

/// The sine of `x` and so many more quarter turns.
template <int QuarterTurns>
[[gnu::always_inline]] inline double quick_sine(double x) {
  constexpr std::array half_pi{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
  const double shifted = __builtin_fma(x, 1 / half_pi[0], rounder);
  const double turns = shifted - rounder;
  const auto quadrant = __builtin_bit_cast(std::uint64_t, shifted) + QuarterTurns;

  // The remainder is `rest + low`. The first step to it is exact.
  const double rough = __builtin_fma(-turns, half_pi[0], x);
  const double correction = turns * half_pi[1];
  const double rest = rough - correction;
  const double low =
      __builtin_fma(-turns, half_pi[2],
                    (rough - rest - correction) - __builtin_fma(turns, half_pi[1], -correction));

  const double square = rest * rest;
  const double leading = __builtin_fma(-0.5, square, 1);
  const double sine =
      rest + __builtin_fma(rest * square, taylor_tail<3, 17>(square), low * leading);
  const double lost = __builtin_fma(-0.5 * rest, rest, 1 - leading);
  const double cosine = leading + __builtin_fma(square * square, taylor_tail<4, 16>(square),
                                                __builtin_fma(-rest, low, lost));

  const auto bits = __builtin_bit_cast(std::uint64_t, (quadrant & 1) != 0 ? cosine : sine);
  const auto result = __builtin_bit_cast(double, bits ^ (quadrant >> 1 << 63));
  return QuarterTurns == 0 && x == 0 ? x : result;
}

/// The block form. SLEEF still has float32, huge angles, and processors without fused multiply-add.
template <int QuarterTurns, auto ForFloat, auto ForDouble>
struct ByQuickSine {
  static void apply_block(const float* x, float* out, Index count) {
    apply_to_vectors(loaded<ForFloat>(), out, count, x);
  }

  static void apply_block(const double* x, double* out, Index count) {
#ifdef __FP_FAST_FMA
    constexpr Index step = series_step;
    std::array<double, step> others;
    for (; count > 0; count -= step, x += step, out += step) {
      const Index part = count < step ? count : step;
      fetch_later_step(x);
      std::uint64_t has_huge = 0;
      for (Index i = 0; i < part; ++i) has_huge |= std::fabs(x[i]) > largest_quick_angle ? 1 : 0;
      if (has_huge == 0) {
#pragma omp simd
        for (Index i = 0; i < part; ++i) out[i] = quick_sine<QuarterTurns>(x[i]);
        continue;
      }
      apply_to_vectors(loaded<ForDouble>(), others.data(), part, x);
#pragma omp simd
      for (Index i = 0; i < part; ++i) {
        const double quick = quick_sine<QuarterTurns>(x[i]);
        out[i] = std::fabs(x[i]) > largest_quick_angle ? others[i] : quick;
      }
    }
#else
    apply_to_vectors(loaded<ForDouble>(), out, count, x);
#endif
  }
};

}  // namespace ndc::ops::NDC_ISA
