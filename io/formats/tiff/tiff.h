#pragma once

#include "io/formats/format.h"

namespace ndc::io {

bool is_tiff(const File& file);

/// The first series of images, as tifffile gives it. Any others are its parts `1`, `2` and so on.
Member open_tiff(const FilePtr& file, const ReadOptions& options);

void write_tiff(const Replacement& replacement, const Item& item, const StoreOptions& options);
std::optional<Appender> append_to_tiff(const Replacement& replacement, const Item& item,
                                       const StoreOptions& options);

}  // namespace ndc::io
