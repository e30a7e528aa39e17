#pragma once

#include "io/codecs/element.h"
#include "io/formats/hdf5/library.h"

// HDF5 is never asked to convert numbers: it clamps where NumPy wraps, and misrounds float16.
// Elements move as the bytes that the file holds. The Lock must be held for these functions.

namespace ndc::io::hdf5 {

Element element_of(hid_t type);

/// A compound as its fields, even if element_of() takes those for the parts of a complex number.
Element record_of(hid_t compound);

using EnumLabels = std::vector<std::pair<std::string, std::int64_t>>;

EnumLabels enum_labels(hid_t type);
Handle enum_type(DType dtype, const EnumLabels& labels);

/// Of up to 32 bits.
Handle float_type(const BitFormat& format);

/// The type that h5py writes for a dtype.
Handle file_type(DType dtype);

/// For what packed_element() gives.
Handle file_type(const Element& element);

}  // namespace ndc::io::hdf5
