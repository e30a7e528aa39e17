#pragma once

#include "engine/storage/groups/encoding.h"
#include "io/codecs/bit_format.h"

// bfloat16 and float8, which read as float32, and of which a copy is stored as it was.

namespace ndc::io {

struct SmallFloat {
  std::string_view name;  ///< As ml_dtypes has it.
  DType bits_dtype;
  BitFormat format;
};

inline constexpr std::array small_floats{
    SmallFloat{"bfloat16", DType::uint16, bfloat16_format},
    SmallFloat{"float8_e5m2", DType::uint8, BitFormat::real(5, 2)},
    SmallFloat{"float8_e4m3fn", DType::uint8, BitFormat::real(4, 3, false)}};

/// There must be one of that name.
const SmallFloat& small_float_named(std::string_view name);

ElementEncodingPtr encoding_of(const SmallFloat& type);

/// The float32 values of an array of bits, with their encoding.
SourcePtr small_floats_in(const SourcePtr& bits, std::string_view name);

}  // namespace ndc::io
