#pragma once

#include <optional>
#include <vector>

#include "engine/graph/elementwise.h"
#include "engine/graph/node.h"

// NumPy's reductions, with NumPy's result dtypes. Floats are accumulated in float64 and rounded
// once, at the end.

namespace ndc::graph {

struct ReduceOptions {
  std::optional<std::vector<Index>> axes = {};  ///< All of them by default.
  bool keepdims = false;
  std::optional<DType> dtype = {};  ///< For sum, prod, mean, var and std.
  double ddof = 0;                  ///< For var and std.
  NodePtr where = nullptr;  ///< Bools that broadcast to the array, and choose what is reduced.
  std::optional<Operand> initial =
      {};                    ///< A scalar that joins in, for all but means and positions.
  NodePtr centre = nullptr;  ///< For var and std, in place of the mean.
  /// For var and std: with no degree of freedom (dof) they are NaN, as in `nanvar`, and not
  /// infinite.
  bool is_nan_without_dof = false;
};

inline ReduceOptions along(Index axis, bool keepdims = false) {
  return {.axes = Shape{axis}, .keepdims = keepdims};
}

/// The axes that the options mean for an array of `ndim`, ascending.
Axes reduced_axes(int ndim, const ReduceOptions& options);

/// What a reduction of that shape gives.
Shape reduced_shape(const Shape& shape, const ReduceOptions& options);

/// Sums and products of small integers widen.
DType accumulated_dtype(DType dtype);

/// The loop in which a ufunc folds elements of `dtype`, which takes what it gives.
const Loop& folding_loop(const Ufunc& ufunc, DType dtype, std::optional<DType> requested);

/// For a ufunc whose identity is not `ordered`.
NodePtr reduce_regrouped(const Ufunc& ufunc, const NodePtr& array, const ReduceOptions& options);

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

}  // namespace ndc::graph
