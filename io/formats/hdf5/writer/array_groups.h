#pragma once

#include "io/formats/hdf5/writer/output.h"
#include "io/formats/options.h"
#include "io/formats/writing.h"

// Arrays that are stored as groups. No link leads to the result yet, so dropping it frees it. The
// Lock may not be held.

namespace ndc::io::hdf5 {

ObjectPtr write_sparse_group(const Output& output, const Item& item, const StoreOptions& options);

/// For any array that is stored as a group of `parts`.
ObjectPtr write_array_group(const Output& output, const std::string& path, const Group& parts,
                            const Metadata& metadata, const StoreOptions& options);

}  // namespace ndc::io::hdf5
