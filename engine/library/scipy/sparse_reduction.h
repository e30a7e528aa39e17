#pragma once

#include "engine/algorithms/sparse/sparse_reductions.h"
#include "engine/interpreter/calls/array_kind.h"

namespace ndc::library {

/// One reduction of a sparse array, as the rule in a function's row sees it.
struct SparseReduction {
  const SparseLanes& lanes;
  const Arguments& given;
  DType dtype;  ///< Of the result.

  NodePtr sum() const;
  /// Folds each lane with a ufunc to which any number of zeros are the same as one.
  NodePtr combined(std::string_view ufunc) const;
  NodePtr count_nonzero() const;
};

/// Gives a value for each lane that stores any, or null to decline.
using SparseRule = NodePtr (*)(const SparseReduction&);

/// Declines the arguments `where`, `initial` and `mean`.
std::optional<Value> reduce_sparse(const Request& request, SparseRule rule, bool skips_nan);

/// The Traits::sparse of a reduction.
template <SparseRule Rule, bool SkipsNan = false>
std::optional<Value> reduce_sparse_by(const Request& request) {
  return reduce_sparse(request, Rule, SkipsNan);
}

}  // namespace ndc::library
