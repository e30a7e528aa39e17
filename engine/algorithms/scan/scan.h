#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// `ufunc.accumulate`. Sums of float16 and float32 run in float64, so that they do not drift.
NodePtr accumulate(const Ufunc& ufunc, const NodePtr& array, int axis, std::optional<DType> dtype);

/// The last slice of accumulate(), with length 1 on the axis, which may not be empty.
NodePtr fold_in_order(const Ufunc& ufunc, const NodePtr& array, int axis,
                      std::optional<DType> dtype);

/// The dtype in which `reduce`, `accumulate` and `reduceat` work.
DType folded_dtype(const Ufunc& ufunc, DType dtype, std::optional<DType> requested);

}  // namespace ndc::algorithms
