#pragma once

#include <cstddef>

#include "engine/storage/source.h"
#include "engine/types/shape.h"

namespace ndc::io {

/// Numbers of up to 8 bytes, one after another.
struct StoredNumbers {
  const std::byte* data;
  Index size;
  bool big_endian;
};

/// A number in a format that no dtype has: an integer in some of its bytes' bits, or a float with
/// other fields, such as bfloat16.
struct BitFormat {
  struct Bits {
    int lowest = 0;
    int count = 0;

    bool operator==(const Bits&) const = default;
  };

  Bits digits;         ///< An integer's, or a float's mantissa.
  Bits exponent = {};  ///< None for an integer.
  int sign_bit = 0;
  int bias = 0;

  /// If not, the highest exponent holds ordinary numbers, and only all ones is NaN.
  bool has_infinity = true;

  /// Laid out as IEEE 754 lays out its floats.
  static constexpr BitFormat real(int exponent_bits, int mantissa_bits, bool has_infinity = true) {
    return {{0, mantissa_bits},
            {mantissa_bits, exponent_bits},
            exponent_bits + mantissa_bits,
            (1 << (exponent_bits - 1)) - 1,
            has_infinity};
  }

  bool operator==(const BitFormat&) const = default;

  /// `dtype` is an integer one, float32 or float64, and holds every such number exactly.
  void decode(const StoredNumbers& stored, Index count, DType dtype, std::byte* out) const;
};

inline constexpr BitFormat bfloat16_format = BitFormat::real(8, 7);
inline constexpr BitFormat float16_format = BitFormat::real(5, 10);

/// The float32 values of an array whose elements have that format.
SourcePtr decoded_floats(const SourcePtr& stored, const BitFormat& format);

}  // namespace ndc::io
