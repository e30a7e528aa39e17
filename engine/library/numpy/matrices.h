#pragma once

#include "engine/graph/formula.h"
#include "engine/interpreter/calls/builtin.h"

namespace ndc::library {

// What the functions of `linalg` share. As in NumPy they compute in double precision, and round the
// results if every operand was in single.

/// The first parameter: a matrix or a stack of them.
NodePtr matrices_argument(const Arguments& given);
NodePtr square_matrices_argument(const Arguments& given);

/// `result` in the precision of `dtype`, staying real or complex.
NodePtr in_precision_of(DType dtype, const NodePtr& result);

/// The conjugate transpose of the last two axes.
NodePtr adjoint(const NodePtr& matrix);

/// The spacing of floats at 1, in the precision of `dtype`.
double epsilon_of(DType dtype);

/// R of the QR decomposition of a matrix of float64, which streams if it is tall.
NodePtr triangular_factor(const NodePtr& matrix);

struct LeastSquares {
  NodePtr solution;
  NodePtr residuals;  ///< Empty unless the rank is full and there are more rows than columns.
  NodePtr rank;
  NodePtr singular_values;
};

/// `right` is a vector or a matrix. Singular values of up to `cutoff` times the largest count as 0.
LeastSquares least_squares(const NodePtr& matrix, const NodePtr& right, double cutoff);

/// One over each singular value that is above `cutoff` times the largest, and 0 for the others.
NodePtr inverted_above(const NodePtr& singular_values, const Term& cutoff);

}  // namespace ndc::library
