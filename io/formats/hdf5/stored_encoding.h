#pragma once

#include "io/formats/hdf5/dataset.h"
#include "io/formats/hdf5/writer/output.h"
#include "io/item.h"

// From a dataset to its Encoding, and from that to the type of a copy. The Lock must be held.

namespace ndc::hdf5 {

bool is_netcdf_variable(const Dataset& dataset);

/// The native bytes of the number that the dataset's creator chose for what is not written, or "".
std::string own_fill(const Dataset& dataset);

/// As it is stored, before any convention applies.
Encoding encoding_of(const Dataset& dataset);

/// For an item that is encoded, and whose elements are laid out as `element`. In a netCDF file, an
/// enum or a compound gets a name, without which netCDF does not know it.
Handle stored_type(const Output& output, const Item& item, const Element& element);

}  // namespace ndc::hdf5
