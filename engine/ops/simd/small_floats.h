#pragma once

#include <cstdint>

#include "engine/ops/simd/eigen.h"
#include "engine/types/element_types.h"

// Small floats to and from float32. Rounding is to nearest even, and those of ml_dtypes have its
// bits. They select rather than branch, so that loops over them vectorise.

namespace ndc::ops::NDC_ISA {

inline std::uint32_t bits_of_float(float x) { return __builtin_bit_cast(std::uint32_t, x); }
inline float float_of_bits(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }

inline constexpr std::uint32_t float_sign = 0x80000000;
inline constexpr std::uint32_t float_infinity = 0x7f800000;
inline constexpr std::uint32_t float_nan = 0x7fc00000;

template <class T>
struct Float8Layout {
  static constexpr DTypeInfo info = info_of(dtype_of<T>);
  static constexpr int dropped_bits = 24 - info.digits;
  /// The bits, as a float32, of the least normal number and of the least subnormal one.
  static constexpr std::uint32_t least_normal = (126 + info.min_exponent) << 23;
  static constexpr std::uint32_t least = (127 + info.min_exponent - info.digits) << 23;
  /// What a float32's bits gain from its larger bias.
  static constexpr std::uint32_t rebias = least_normal - (1 << 23);
  /// The codes of a value that is too large, and of NaN.
  static constexpr std::uint32_t overflow = info.has_infinity ? 0x7c : 0x7f;
  static constexpr std::uint32_t nan = info.has_infinity ? 0x7e : 0x7f;
};

template <SmallFloat T>
float widened(T x) {
  const auto code = static_cast<std::uint32_t>(x);
  if constexpr (std::same_as<T, Half>) {
    return static_cast<float>(__builtin_bit_cast(Eigen::half, x));
  } else if constexpr (std::same_as<T, BFloat16>) {
    return float_of_bits(code << 16);
  } else {
    using Layout = Float8Layout<T>;
    const std::uint32_t size = code & 0x7f;
    const std::uint32_t normal = (size << Layout::dropped_bits) + Layout::rebias;
    const std::uint32_t subnormal =
        bits_of_float(static_cast<float>(static_cast<int>(size)) * float_of_bits(Layout::least));
    const bool is_infinite = Layout::info.has_infinity && size == Layout::overflow;
    const std::uint32_t special = is_infinite ? float_infinity : float_nan;
    const std::uint32_t finite = normal < Layout::least_normal ? subnormal : normal;
    return float_of_bits((size >= Layout::overflow ? special : finite) | (code & 0x80) << 24);
  }
}

template <SmallFloat T>
T narrowed(float x) {
  const std::uint32_t bits = bits_of_float(x);
  const std::uint32_t size = bits & ~float_sign;
  if constexpr (std::same_as<T, Half>) {
    return __builtin_bit_cast(Half, Eigen::half(x));
  } else if constexpr (std::same_as<T, BFloat16>) {
    const std::uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
    return static_cast<T>((size > float_infinity ? (bits & float_sign) | float_nan : rounded) >>
                          16);
  } else {
    using Layout = Float8Layout<T>;
    constexpr int dropped = Layout::dropped_bits;
    const std::uint32_t normal =
        (size - Layout::rebias + (1 << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
    // The last place of this float32 is the least subnormal, so that adding it does the rounding.
    constexpr std::uint32_t rounder = Layout::least + (23 << 23);
    const std::uint32_t subnormal =
        bits_of_float(float_of_bits(size) + float_of_bits(rounder)) - rounder;
    const std::uint32_t code = size < Layout::least_normal ? subnormal : normal;
    const std::uint32_t bounded = code < Layout::overflow ? code : Layout::overflow;
    return static_cast<T>((size > float_infinity ? Layout::nan : bounded) | (bits >> 24 & 0x80));
  }
}

}  // namespace ndc::ops::NDC_ISA
