#pragma once

#include "io/formats/hdf5/types.h"
#include "io/formats/hdf5/writer/output.h"
#include "io/formats/options.h"
#include "io/formats/writing.h"

namespace ndc::io::hdf5 {

/// How a new dataset is laid out: as the options say, or else as the item was stored, or else
/// contiguous. The Lock must be held.
struct DatasetCreation {
  Handle space;
  Handle properties;
  Shape chunk;  ///< Empty if it is contiguous.

  DatasetCreation(const Item& item, Index itemsize, const StoreOptions& options, bool is_netcdf);
};

/// The type for an item that is encoded, and whose elements are laid out as `element`. The Lock
/// must be held. In a netCDF file, an enum or a compound gets a name, without which netCDF does not
/// know it.
Handle stored_type(const Output& output, const Item& item, const Element& element);

}  // namespace ndc::io::hdf5
