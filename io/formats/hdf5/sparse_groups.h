#pragma once

#include "io/formats/hdf5/writer/output.h"
#include "io/formats/options.h"
#include "io/item.h"

// Groups that hold one sparse matrix, as AnnData and MATLAB write them. The Lock must be held, but
// for writing.

namespace ndc::hdf5 {

bool is_sparse_group(hid_t group);

/// `parts` is the same group, read raw.
SourcePtr open_sparse_group(hid_t group, const GroupPtr& parts);

/// AnnData's, complete. No link leads to it yet, so dropping it frees it.
ObjectPtr write_sparse_group(const Output& output, const Item& item, const StoreOptions& options);

/// The same for any array that is stored as a group of `parts`.
ObjectPtr write_array_group(const Output& output, const std::string& path, const Group& parts,
                            const Metadata& metadata, const StoreOptions& options);

/// Any group, without conventions if `raw`. One that is sparse or a categorical is an array.
Member open_group(const ObjectPtr& group, const std::string& address, bool raw);

}  // namespace ndc::hdf5
