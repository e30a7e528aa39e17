#pragma once

#include "engine/ops/simd/elements.h"

namespace ndc::ops::NDC_ISA {

using Sortables = Join<Bools, Integers, Floats, MlFloats, Times>;

/// The bits of a T, and the unsigned key that sorts as they do.
template <class T>
struct KeyCoding {
  using Bits = FlagFor<T>;
  using Key = std::conditional_t<sizeof(T) == 1, std::uint16_t, Bits>;

  static constexpr bool is_float = std::floating_point<Computed<T>>;
  static constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  static constexpr Bits offset = std::signed_integral<T> || Time<T> ? sign : 0;
  /// Subtracting it takes NaT from the bottom of the order round to the top.
  static constexpr Bits nats = Time<T> ? 1 : 0;

  /// Also how many NaNs have each sign. Subtracting it takes the negative ones from the bottom of
  /// the order round to the top.
  static constexpr Bits fraction = is_float && info_of(dtype_of<T>).has_infinity
                                       ? (Bits{1} << (info_of(dtype_of<T>).digits - 1)) - 1
                                       : 1;

  static Key key_of(Bits x) {
    if constexpr (is_float) {
      return static_cast<Bits>(((x & sign) != 0 ? ~x : x | sign) - fraction);
    } else {
      return static_cast<Bits>((x ^ offset) - nats);
    }
  }

  static Key shared_key_of(Bits x) {
    constexpr auto infinity = static_cast<Bits>(sign - 1 - fraction);
    const auto size = static_cast<Bits>(x & (sign - 1));
    const Bits usual = size > infinity ? infinity + 1 : size == 0 ? 0 : x;
    return key_of(is_float ? usual : x);
  }

  static Bits bits_of(Key key) {
    if constexpr (is_float) {
      const auto x = static_cast<Bits>(key + fraction);
      return (x & sign) != 0 ? x ^ sign : ~x;
    } else {
      return static_cast<Bits>((key + nats) ^ offset);
    }
  }
};

}  // namespace ndc::ops::NDC_ISA
