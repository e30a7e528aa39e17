#pragma once

#include "io/formats/hdf5/conventions.h"
#include "io/item.h"

// Strings as netCDF's char arrays, whose last axis runs along each string.

namespace ndc::hdf5 {

/// As xarray decides it: not if the last dimension has coordinates, or serves other variables in
/// another way. The Lock must be held.
bool holds_strings_as_characters(const Dataset& dataset);

/// The Lock must be held.
Decoded decode_characters(const DatasetPtr& dataset);

/// An item of text as bytes, with one more axis and the encoding and `_Encoding` of `model`.
/// Writing it throws for a string that is too long.
Item as_characters(Item item, const Metadata& model);

}  // namespace ndc::hdf5
