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
/// other fields.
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

  /// `dtype` is an integer one, float32 or float64, and holds every such number exactly. For
  /// wide_float8_format it is float8_e4m3fn.
  void decode(const StoredNumbers& stored, Index count, DType dtype, std::byte* out) const;
};

/// That of a dtype of floats.
constexpr BitFormat format_of(DType dtype) {
  const DTypeInfo& info = info_of(dtype);
  return BitFormat::real(static_cast<int>(8 * itemsize(dtype)) - info.digits, info.digits - 1,
                         info.has_infinity);
}

/// A float8_e4m3fn with another bit of exponent, in two bytes. HDF5 takes the highest exponent of
/// any float for infinity, so in one byte it would misread all from 256 up.
inline constexpr BitFormat wide_float8_format{{0, 3}, {3, 5}, 15, 7};

void widen_float8(const std::byte* codes, Index count, std::byte* out);

/// The float32 values of an array of small floats.
SourcePtr decoded_floats(const SourcePtr& stored);

}  // namespace ndc::io
