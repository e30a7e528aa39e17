#pragma once

#include "io/hdf5/library.h"
#include "io/options.h"

namespace ndc::hdf5 {

/// How a new dataset is laid out: contiguous, unless the options call for chunks. The Lock must be
/// held.
struct Creation {
  Handle space;
  Handle properties;
  Shape chunk;  ///< Empty if it is contiguous.

  Creation(const Shape& shape, Index itemsize, const StoreOptions& options);
};

}  // namespace ndc::hdf5
