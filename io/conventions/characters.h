#pragma once

#include "io/conventions/convention.h"
#include "io/conventions/item_encoding.h"

// Strings as netCDF's char arrays, whose last axis runs along each string.

namespace ndc::io {

/// `dimension_names` gives those of the axes of `bytes`. It is called when the Metadata is read.
Decoded decode_characters(const AttributeReader& attributes, const SourcePtr& bytes,
                          const std::function<Strings()>& dimension_names);

/// An item of text as bytes, with one more axis and the encoding and `_Encoding` of `model`.
/// Writing it throws for a string that is too long.
Item as_characters(Item item, const Metadata& model);

}  // namespace ndc::io
