#pragma once

#include "io/formats/hdf5/library.h"
#include "io/formats/options.h"
#include "io/item.h"

namespace ndc::hdf5 {

/// How a new dataset is laid out: as the options say, or else as the item was stored, or else
/// contiguous. The Lock must be held.
struct Creation {
  Handle space;
  Handle properties;
  Shape chunk;  ///< Empty if it is contiguous.

  Creation(const Item& item, Index itemsize, const StoreOptions& options, bool is_netcdf);
};

}  // namespace ndc::hdf5
