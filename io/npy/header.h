#pragma once

#include <string>

#include "engine/core/file_array.h"

namespace ndc {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// Reads a header of version 1 to 3 from the file's current position. The result lacks only its
/// `file`.
FileExtent read_npy_header(const File& file);

/// All that comes before the elements of a native array in C order.
std::string npy_header(const ArrayType& type);

}  // namespace ndc
