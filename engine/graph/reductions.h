#pragma once

#include <optional>
#include <vector>

#include "engine/graph/node.h"

// NumPy's reductions, with NumPy's result dtypes. Floats are accumulated in float64 and rounded
// once, at the end.

namespace ndc {

struct ReduceOptions {
  std::optional<std::vector<Index>> axes = {};  ///< All of them by default.
  bool keepdims = false;
  std::optional<DType> dtype = {};  ///< For sum, prod, mean, var and std.
  double ddof = 0;                  ///< For var and std.
};

NodePtr reduce_sum(const NodePtr& array, const ReduceOptions& options);
NodePtr reduce_prod(const NodePtr& array, const ReduceOptions& options);
NodePtr reduce_min(const NodePtr& array, const ReduceOptions& options);
NodePtr reduce_max(const NodePtr& array, const ReduceOptions& options);
NodePtr reduce_all(const NodePtr& array, const ReduceOptions& options);
NodePtr reduce_any(const NodePtr& array, const ReduceOptions& options);
NodePtr reduce_mean(const NodePtr& array, const ReduceOptions& options);
NodePtr reduce_var(const NodePtr& array, const ReduceOptions& options);
NodePtr reduce_std(const NodePtr& array, const ReduceOptions& options);

/// Over several axes, positions count through them in C order.
NodePtr reduce_argmin(const NodePtr& array, const ReduceOptions& options);
NodePtr reduce_argmax(const NodePtr& array, const ReduceOptions& options);

/// `left @ right`, as a fused sum of products.
NodePtr matmul(const NodePtr& left, const NodePtr& right);

}  // namespace ndc
