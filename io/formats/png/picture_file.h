#pragma once

#include "io/formats/format.h"

namespace ndc::io {

/// Whether PNG holds the values of such an array as they are: as grey or as red, green and blue,
/// with or without opacity.
bool is_png_image(const ArrayType& type);

bool is_png(const File& file);

/// A palette gives its colours, or with `raw` its indices.
Member open_png(const FilePtr& file, const ReadOptions& options);

/// The whole file for an image in memory, for which is_png_image() holds.
std::string png_bytes(const ArrayType& type, const std::byte* pixels);

void write_png(const Replacement& replacement, const Item& item, const StoreOptions& options);

}  // namespace ndc::io
