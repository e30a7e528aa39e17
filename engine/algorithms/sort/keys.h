#pragma once

#include "engine/graph/node.h"
#include "engine/types/element_types.h"

// Real numbers and times are sorted as keys: unsigned integers that are in NumPy's order, with NaN
// last.

namespace ndc::algorithms {

using Keys = Types<std::uint16_t, std::uint32_t, std::uint64_t>;

/// Each element can be had back from its key, bit for bit.
NodePtr reversible_keys(const NodePtr& array);

/// Both zeros have one key, and so do all NaNs. Text has such keys too.
NodePtr ranking_keys(const NodePtr& array);

/// Undoes reversible_keys(). `out` may be `keys` if the two dtypes have one size.
void restore_from_keys(DType dtype, const std::byte* keys, std::byte* out, Index count);

}  // namespace ndc::algorithms
