#pragma once

#include "io/conventions/item_encoding.h"

// An .npz file as `scipy.sparse.save_npz` writes it: the parts of one sparse array, and nothing
// else.

namespace ndc::io {

bool is_scipy_sparse(const Group& archive);

/// The sparse array if it is such a file, and otherwise the archive itself.
Member with_sparse_assembled(const GroupPtr& archive);

/// The members of such a file.
std::vector<Item> scipy_members(const Item& sparse);

}  // namespace ndc::io
