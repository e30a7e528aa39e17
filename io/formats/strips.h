#pragma once

#include "io/codecs/codec_pipeline.h"
#include "io/formats/writing.h"

namespace ndc::io {

/// An array as compressed strips of whole rows, the way TIFF and FITS store images.
struct Strips {
  Index rows = 1;  ///< In each. It divides the height, so that none is padded.
  std::vector<std::pair<Index, Index>> places = {};  ///< The offset and size of each, in C order.
  Index end = 0;                                     ///< Of the last in the file.
};

/// Encodes them on all threads, into the file from `offset` on. Rows lie along `row_axis`, which is
/// negative if the array is one row.
Strips write_strips(const Item::Numbers& numbers, int row_axis, const CodecPipeline& codecs,
                    const FilePtr& file, Index offset);

}  // namespace ndc::io
