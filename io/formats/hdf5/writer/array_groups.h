#pragma once

#include "io/formats/hdf5/writer/output.h"
#include "io/formats/options.h"
#include "io/formats/writing.h"

namespace ndc::io::hdf5 {

/// Writes a sparse, categorical or nullable array, and returns null for any other. No link leads to
/// the result yet, so dropping it frees it. The Lock may not be held.
ObjectPtr write_array_group(const Output& output, const Item& item, const StoreOptions& options);

}  // namespace ndc::io::hdf5
