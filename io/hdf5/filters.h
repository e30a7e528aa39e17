#pragma once

#include <cstddef>
#include <span>

#include "engine/core/shape.h"

namespace ndc::hdf5 {

/// A chunk filter that ndc undoes itself, so that all threads can decode at once.
struct Filter {
  int id;

  /// False unless `data` decodes to exactly as many bytes as `out` has.
  bool (*undo)(std::span<const std::byte> data, std::span<std::byte> out, Index itemsize);
};

/// Null for a filter that is left to the library.
const Filter* find_filter(int id);

}  // namespace ndc::hdf5
