#pragma once

#include "engine/ops/simd/series.h"
#include "engine/ops/simd/sleef.h"

// The exponential, within an ulp. It is inlined, and is faster than SLEEF's.

namespace ndc::ops::NDC_ISA {

template <class T>
struct ExpConstants;

template <>
struct ExpConstants<float> {
  using Bits = std::uint32_t;
  static constexpr std::array ln2{0x1.62e43p-1F, -0x1.05c61p-29F};
  /// Past these the result is 0 or infinity.
  static constexpr float lowest = -104;
  static constexpr float highest = 89;

  [[gnu::always_inline]] static float even_terms(float square) {
    return polynomial(square, 1. / 2, 1. / 24, 1. / 720);
  }
  [[gnu::always_inline]] static float odd_terms(float square) {
    return polynomial(square, 1. / 6, 1. / 120, 1. / 5040);
  }
};

template <>
struct ExpConstants<double> {
  using Bits = std::uint64_t;
  static constexpr std::array ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  static constexpr double lowest = -746;
  static constexpr double highest = 710;

  [[gnu::always_inline]] static double even_terms(double square) {
    return polynomial(square, 1. / 2, 1. / 24, 1. / 720, 1. / 40320, 1. / 3628800, 1. / 479001600);
  }
  [[gnu::always_inline]] static double odd_terms(double square) {
    return polynomial(square, 1. / 6, 1. / 120, 1. / 5040, 1. / 362880, 1. / 39916800,
                      1. / 6227020800);
  }
};

/// For at most `series_step` elements.
template <class T>
[[gnu::always_inline]] inline void quick_exps(const T* x, T* out, Index count) {
  using Constants = ExpConstants<T>;
  using Bits = typename Constants::Bits;
  constexpr std::array ln2 = Constants::ln2;
  constexpr T bias = std::numeric_limits<T>::max_exponent - 1;
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  constexpr T shift = rounder<T> + 2 * bias;
  Temporaries<T> shifted;
  Temporaries<T> high;
  Temporaries<T> low;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    // NaN passes through.
    T power = x[i] < Constants::lowest ? Constants::lowest : x[i];
    power = power > Constants::highest ? Constants::highest : power;
    shifted[i] = fused_multiply_add(power, 1 / ln2[0], shift);
    const T doublings = shifted[i] - shift;
    high[i] = fused_multiply_add(-doublings, ln2[0], power);
    low[i] = doublings * -ln2[1];
  }
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const T rest = high[i] + low[i];
    const T square = rest * rest;
    const T terms =
        fused_multiply_add(Constants::odd_terms(square), rest, Constants::even_terms(square));
    high[i] += fused_multiply_add(square, terms, low[i]);
  }
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    // At the ends of the range the power of two is no T, but two factors of it are.
    const T doublings = shifted[i] - shift;
    const Bits first =
        __builtin_bit_cast(Bits, fused_multiply_add(doublings, 0.5, rounder<T> + bias))
        << fraction_bits;
    const Bits second = (__builtin_bit_cast(Bits, shifted[i]) << fraction_bits) - first;
    out[i] = (1 + high[i]) * __builtin_bit_cast(T, first) * __builtin_bit_cast(T, second);
  }
}

/// The block form. `Otherwise` is for processors without fused multiply-add.
template <class Otherwise>
struct ByQuickExp {
  template <std::floating_point T>
  static void apply_block(const T* x, T* out, Index count) {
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
