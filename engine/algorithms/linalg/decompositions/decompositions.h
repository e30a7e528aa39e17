#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

// Each works on the last two axes, in float64 or complex128, and needs one matrix in memory for
// each thread. Shapes are the caller's to check. Large matrices go to LAPACK, and others to Eigen.

/// Whether each matrix is singular, as far as float64 can tell.
NodePtr singularity(const NodePtr& matrix);

/// Throws when it runs, if a matrix is singular. `right` is a matrix too.
NodePtr solved(const NodePtr& matrix, const NodePtr& right);

/// Throws as solved() does.
NodePtr inverted(const NodePtr& matrix);

/// The diagonal of an LU decomposition, with signs that make its product the determinant.
NodePtr signed_pivots(const NodePtr& matrix);

/// From the lower triangle. Throws when it runs, unless that is positive definite.
NodePtr cholesky_factor(const NodePtr& matrix);

enum class Vectors : std::uint8_t { none, thin, full };

/// R and then, unless there are to be no vectors, Q.
std::vector<NodePtr> qr_factors(const NodePtr& matrix, Vectors vectors);

/// The singular values, descending, and then U and Vh unless there are to be no vectors.
std::vector<NodePtr> singular_factors(const NodePtr& matrix, Vectors vectors);

/// From the lower triangle: the eigenvalues, ascending, and perhaps the eigenvectors, as columns.
std::vector<NodePtr> hermitian_eigensystem(const NodePtr& matrix, bool with_vectors);

/// The same for any square matrix, as complex128 and in no particular order.
std::vector<NodePtr> eigensystem(const NodePtr& matrix, bool with_vectors);

}  // namespace ndc::algorithms
