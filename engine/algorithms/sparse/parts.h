#pragma once

#include "engine/algorithms/sparse/sparse_array.h"
#include "engine/storage/groups/structure.h"

namespace ndc::algorithms {

/// Throws if the parts are damaged in any way. Those of the result are leaves.
SparseArray sparse_from_parts(const Shape& shape, const SparseParts& parts);

/// As `rows`, for a matrix, or else as `coordinates`. Indices are int32 if all fit, as in SciPy.
SparseParts parts_of(const SparseArray& array, SparseParts::Scheme scheme);

}  // namespace ndc::algorithms
