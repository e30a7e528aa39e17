#pragma once

#include "io/formats/format.h"

namespace ndc::io {

/// Also one that is compressed whole with gzip.
bool is_fits(const File& file);

/// A group of its HDUs, or the image itself if the primary HDU is the only one.
Member open_fits(const FilePtr& file, const ReadOptions& options);

std::unique_ptr<Edit> edit_fits(const Format& format, Replacement& replacement,
                                const StoreOptions& options);

bool fits_stores(const ElementEncoding& elements);

}  // namespace ndc::io
