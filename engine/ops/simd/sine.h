#pragma once

#include "engine/ops/simd/series.h"
#include "engine/ops/simd/sleef.h"

// The sine and cosine of float64, within an ulp. SLEEF's carry twice the precision all the way,
// and take longer.

namespace ndc::ops::NDC_ISA {

/// Up to here, three doubles of pi / 2 leave enough bits in any remainder.
inline constexpr double largest_quick_angle = 0x1p36;

/// The sine of `rest + low` and so many quarter turns. The coefficients are minimax fits, by
/// Remez's algorithm, that leave a relative error under 2**-57 up to an eighth of a turn.
[[gnu::always_inline]] inline double reduced_sine(double rest, double low, std::uint64_t quadrant) {
  const double square = rest * rest;
  const double sine_tail =
      polynomial(square, -0x1.5555555555549p-3, 0x1.111111110f87ap-7, -0x1.a01a019c1199ap-13,
                 0x1.71de3577b6dc9p-19, -0x1.ae5e663abd5eep-26, 0x1.5d93010784d0fp-33);
  const double cosine_tail =
      polynomial(square, 0x1.555555555554bp-5, -0x1.6c16c16c14f8ap-10, 0x1.a01a019c83916p-16,
                 -0x1.27e4f7ea37e58p-22, 0x1.1ee9d752c6eeep-29, -0x1.8fa4660971550p-37);
  const double leading = __builtin_fma(-0.5, square, 1);
  const double sine = rest + __builtin_fma(rest * square, sine_tail, low * leading);
  const double lost = __builtin_fma(-0.5 * rest, rest, 1 - leading);
  const double cosine =
      leading + __builtin_fma(square * square, cosine_tail, __builtin_fma(-rest, low, lost));
  const auto bits = __builtin_bit_cast(std::uint64_t, (quadrant & 1) != 0 ? cosine : sine);
  return __builtin_bit_cast(double, bits ^ (quadrant >> 1 << 63));
}

/// The sine, or with one quarter turn the cosine, of at most `series_step` angles.
template <int QuarterTurns>
[[gnu::always_inline]] inline void quick_sines(const double* x, double* out, Index count) {
  constexpr std::array half_pi{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
  Temporaries<double> rest;
  Temporaries<double> low;
  Temporaries<std::uint64_t> quadrant;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const double angle = std::fabs(x[i]);
    const double shifted = __builtin_fma(angle, 1 / half_pi[0], rounder<double>);
    const double turns = shifted - rounder<double>;
    // Half a turn gives the sine its sign, also at -0.
    quadrant[i] = __builtin_bit_cast(std::uint64_t, shifted) +
                  (QuarterTurns == 1 ? 1 : __builtin_bit_cast(std::uint64_t, x[i]) >> 63 << 1);
    // The first step to the remainder is exact.
    const double rough = __builtin_fma(-turns, half_pi[0], angle);
    const double correction = turns * half_pi[1];
    rest[i] = rough - correction;
    low[i] = __builtin_fma(
        -turns, half_pi[2],
        (rough - rest[i] - correction) - __builtin_fma(turns, half_pi[1], -correction));
  }
#pragma omp simd
  for (Index i = 0; i < count; ++i) out[i] = reduced_sine(rest[i], low[i], quadrant[i]);
}

/// The block form. SLEEF still has float32, huge angles, and processors without fused multiply-add.
template <int QuarterTurns, auto ForFloat, auto ForDouble>
struct ByQuickSine {
  static void apply_block(const float* x, float* out, Index count) {
    apply_to_vectors(loaded<ForFloat>(), out, count, x);
  }

  static void apply_block(const double* x, double* out, Index count) {
#ifdef __FP_FAST_FMA
    Temporaries<double> quick;
    Temporaries<double> others;
    for (; count > 0; count -= series_step, x += series_step, out += series_step) {
      const Index part = count < series_step ? count : series_step;
      fetch_later_step(x);
      std::uint64_t has_huge = 0;
      for (Index i = 0; i < part; ++i) has_huge |= std::fabs(x[i]) > largest_quick_angle ? 1 : 0;
      quick_sines<QuarterTurns>(x, has_huge == 0 ? out : quick.data(), part);
      if (has_huge == 0) continue;
      apply_to_vectors(loaded<ForDouble>(), others.data(), part, x);
      for (Index i = 0; i < part; ++i)
        out[i] = std::fabs(x[i]) > largest_quick_angle ? others[i] : quick[i];
    }
#else
    apply_to_vectors(loaded<ForDouble>(), out, count, x);
#endif
  }
};

}  // namespace ndc::ops::NDC_ISA
