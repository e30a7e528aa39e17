#pragma once

#include <cstddef>

#include "engine/types/shape.h"

namespace ndc {

/// How a file holds the elements of a dtype.
struct FileDType {
  DType dtype = DType::float64;
  bool big_endian = false;

  /// Turns stored elements into native ones, in place.
  void decode(std::byte* data, Index count) const;

  /// Whether decode() would leave them as they are.
  bool is_native(const std::byte* data, Index count) const;
};

}  // namespace ndc
