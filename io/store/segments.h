#pragma once

#include "engine/storage/file_array.h"

namespace ndc::io {

/// An array in C order that lies in a file as segments of `length` elements each, such as netCDF's
/// records or TIFF's pages. `offset_of` gives where each begins, and the extent's own is ignored.
SourcePtr segmented_source(FileExtent extent, Index length, std::function<Index(Index)> offset_of);

}  // namespace ndc::io
