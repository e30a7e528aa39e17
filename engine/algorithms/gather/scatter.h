#pragma once

#include "engine/algorithms/gather/gather.h"
#include "engine/graph/elementwise.h"

namespace ndc::algorithms {

// Each of these changes the selected elements one after another, in C order of the indices.
// `values` broadcast to the selected shape.

/// The last value for an element wins.
NodePtr scatter_assigned(const NodePtr& array, const Indices& indices, const NodePtr& values);

/// `ufunc.at`. A unary ufunc has no `values`.
NodePtr scatter_combined(const Ufunc& ufunc, const NodePtr& array, const Indices& indices,
                         const std::optional<Operand>& values);

/// Totals that start from zero, as 64-bit integers, float64 or complex128. Floats lose no accuracy
/// with their number.
NodePtr scatter_summed(const Shape& shape, const Indices& indices, const NodePtr& values);

}  // namespace ndc::algorithms
