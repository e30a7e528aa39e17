#pragma once

#include "engine/storage/file_dtype.h"
#include "io/codecs/codec.h"

// The codecs that check or transform numbers, as numcodecs defines them.

namespace ndc::io {

std::size_t check_crc32c(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t append_crc32c(Bytes data, std::span<std::byte> out, CodecParameters parameters);

/// The parameters of the next two codecs. Both dtypes are integers, float32 or float64.
struct NumberFilter {
  FileDType stored;
  FileDType decoded;
  double scale = 1;
  double offset = 0;

  std::vector<unsigned> parameters() const;
};

/// Sums the differences between neighbours.
std::size_t undo_delta(Bytes data, std::span<std::byte> out, CodecParameters parameters);

/// Divides by the scale, adds the offset, and casts.
std::size_t undo_rescaling(Bytes data, std::span<std::byte> out, CodecParameters parameters);

/// Converts between dtypes that are integers, float32 or float64. Integers wrap, and a float that
/// does not fit an integer dtype becomes 0.
void cast_numbers(DType from, const std::byte* numbers, Index count, DType to, std::byte* out);

}  // namespace ndc::io
