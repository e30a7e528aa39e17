#pragma once

#include <functional>
#include <string>

#include "engine/storage/file_array.h"
#include "io/codecs/element.h"

namespace ndc::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

struct NpyHeader {
  Element element;
  Shape shape;
  bool fortran_order = false;
  Index size = 0;  ///< Of all that comes before the elements.

  /// Reads version 1 to 3. `next` gives the bytes that follow the signature, so many at a time or
  /// fewer at the end.
  static NpyHeader read(const std::function<std::string(Index)>& next, const std::string& address);

  /// How the elements lie in a file where this header begins at `offset`.
  FileExtent extent(const FilePtr& file, Index offset, const std::string& address) const;

  /// The numbers, text or table in a source that reads the extent().
  Member open(const SourcePtr& stored) const;
};

/// All that comes before the elements of a little-endian array in C order.
std::string npy_header(const Element& element, const Shape& shape);

}  // namespace ndc::io
