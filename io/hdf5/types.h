#pragma once

#include "engine/core/encoding.h"
#include "io/hdf5/library.h"

// HDF5 is never asked to convert numbers: it clamps where NumPy wraps, and misrounds float16.
// Elements move as the bytes that the file holds. The Lock must be held for both functions.

namespace ndc::hdf5 {

/// Throws, naming `address` and the kind of element, for a type that is none of the dtypes.
Encoding encoding_of(hid_t type, const std::string& address);

/// The type that h5py writes for a dtype.
Handle file_type(DType dtype);

}  // namespace ndc::hdf5
